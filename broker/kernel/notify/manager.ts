import type { HeldBack } from '../../../engine/detection/match-maker.ts';
import type {
  Match,
  Notification,
  Notifier,
  Notify,
  Outlet,
  Running,
  ServiceRegistry,
  Subscription,
} from '../../../sdk/internal.ts';

interface Opened extends Running<'notifier'> {
  readonly outlet: Outlet;
}

/** A notifier gets the matches of a `<notify>` that has its mode, or one of its tags. */
function concerns({ mode, extras }: Notify, { id, manifest }: Running<'notifier'>): boolean {
  return manifest.mode?.seesAll || manifest.name === mode || extras.some(({ service }) => service === id);
}

/** Whoever raises alarms, and carries out a subscription's `<send>`. Each is told in the match's own turn. */
export interface MatchListener {
  matched?(notification: Notification): void;
  /** A `<limit>` has held a match back. */
  heldBack?(subscription: string, held: HeldBack): void;
  /** Comes just before `cleared`, where the engine is at hand, for a `<notify>` that acts on the end. */
  ended?(match: Match, notify: Notify, cause: number): void;
  /** What a subscription reported under a key has ended. */
  cleared?(subscription: string, key: string | null): void;
}

/** Hands each match to the notifier of its mode, and to whoever sends it to people. */
export class NotifyManager {
  private readonly opened = new Map<string, Opened[]>();

  constructor(
    private readonly services: ServiceRegistry,
    private readonly listeners: readonly MatchListener[],
  ) {}

  outletsOf(id: string): Outlet[] {
    return (this.opened.get(id) ?? []).map(({ outlet }) => outlet);
  }

  /** Opens and closes a subscription's outlets to fit it and the running notifiers. Without `subscription`, it is gone. */
  follow(id: string, subscription: Subscription | undefined): void {
    const wants = (notifier: Running<'notifier'>): boolean =>
      subscription?.notify.some((notify) => concerns(notify, notifier)) ?? false;
    const running = this.services.running('notifier');
    const kept = new Map<Notifier, Opened>();
    for (const opened of this.opened.get(id) ?? []) {
      if (wants(opened) && running.some(({ instance }) => instance === opened.instance))
        kept.set(opened.instance, opened);
      else {
        // A notifier that only stopped will want its matches back.
        if (!wants(opened)) opened.outlet.destroy?.();
        opened.outlet.dispose();
      }
    }
    const outlets = running
      .filter(wants)
      .map((notifier) => kept.get(notifier.instance) ?? { ...notifier, outlet: notifier.instance.open(id) });
    if (outlets.length) this.opened.set(id, outlets);
    else this.opened.delete(id);
  }

  /** `liveOnly` is for a node that is not the steward: only those who listen there are told, and nothing is queued or sent. */
  notify(notification: Notification, liveOnly = false): void {
    const { match, notify } = notification;
    for (const opened of this.opened.get(match.subscription) ?? []) {
      try {
        if (liveOnly ? opened.manifest.mode?.seesAll : concerns(notify, opened)) opened.outlet.notify(notification);
      } catch (error) {
        this.services.fail(opened.id, error);
      }
    }
    if (!liveOnly) for (const each of this.listeners) each.matched?.(notification);
  }

  heldBack(subscription: string, held: HeldBack): void {
    for (const each of this.listeners) each.heldBack?.(subscription, held);
  }

  ended(match: Match, notify: Notify, cause: number): void {
    for (const each of this.listeners) each.ended?.(match, notify, cause);
  }

  cleared(subscription: string, key: string | null): void {
    for (const each of this.listeners) each.cleared?.(subscription, key);
  }
}
