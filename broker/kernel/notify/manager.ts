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

export interface Notifiers extends Pick<ServiceRegistry, 'fail'> {
  running(kind: 'notifier'): readonly Running<'notifier'>[];
}

/** Hands each match to the notifier of its mode, and to whoever sends it to people. */
export class NotifyManager {
  private readonly opened = new Map<string, Opened[]>();

  constructor(
    private readonly services: Notifiers,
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

  /** A node of a cluster tells those who `listen` there apart from those who `keep` the match, which only the steward does. */
  notify(notification: Notification, only?: 'listen' | 'keep'): void {
    const { match, notify } = notification;
    for (const opened of this.opened.get(match.subscription) ?? []) {
      if (!concerns(notify, opened) || only === (opened.manifest.mode?.seesAll ? 'keep' : 'listen')) continue;
      try {
        opened.outlet.notify(notification);
      } catch (error) {
        this.services.fail(opened.id, error);
      }
    }
    if (!only) for (const each of this.listeners) each.matched?.(notification);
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
