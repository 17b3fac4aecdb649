import { readNote } from '../../../../engine/detection/match-note.ts';
import { formatTime, joinProvenance } from '../../../../sdk/internal.ts';
import type {
  Action,
  ActionMoment,
  Disposable,
  Match,
  Metric,
  Notification,
  Notify,
  Provenance,
} from '../../../../sdk/internal.ts';
import { gauge } from '../../../kernel/control/metrics.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { fillAction, isShared, type Heading } from '../../../kernel/notify/action-text.ts';
import { Collection } from '../../../kernel/store/collection.ts';
import { provenanceOfEntry } from '../../../kernel/subscribe/manager.ts';
import { briefOf, nameOf } from '../alarms/alarm.ts';
import type { Alarms } from '../alarms/alarms.ts';
import type { Endpoints } from './endpoints.ts';
import { Runner, type RunnerParts } from './runner.ts';
import { AT_ONCE, Trails, isLoop, stepOf, type Trail } from './trails.ts';

const BEATS_PER_SWEEP = 60;

type Parts = RunnerParts & Pick<Kernel, 'subscriptions'>;

/** Actions of one `<notify>`, with all that they need. So they can undo a match even after an edit or a deletion. */
interface Duty {
  /** The place of the `<notify>` among the subscription's. */
  index: number;
  actions: Action[];
  heading: Heading;
  match: Match;
  owner: string;
  provenance: Provenance;
  trail: Trail;
  time: number;
}

/** Says when a `<publish>` or a `<call>` is due, and writes it in the turn of its cause. */
export class Actions {
  readonly runner: Runner;
  private readonly trails = new Trails();
  private tap: Disposable | undefined;
  private listening: Disposable | undefined;
  /** What is still to be done at an alarm's end or answer, by its name. */
  private readonly owed: Collection<Duty[]>;

  constructor(
    private readonly kernel: Parts,
    private readonly alarms: Alarms,
    readonly endpoints: Endpoints,
  ) {
    this.runner = new Runner(kernel, endpoints, alarms);
    this.owed = new Collection(kernel.store, { name: 'owed-actions', noun: 'alarm with actions', max: Infinity });
  }

  async load(): Promise<void> {
    await Promise.all([this.owed.load(), this.runner.log.load()]);
  }

  /** Only for the writer of the store. */
  follow(): void {
    const { subscriptions, pipeline, store } = this.kernel;
    const { runner } = this;
    subscriptions.changed.listen((id) => this.watchTrails(id));
    subscriptions.dropped.listen((id) => {
      for (const [first] of [...this.owed.values()])
        if (first!.match.subscription === id) this.cleared(id, first!.match.key);
    });
    this.alarms.changed.listen(({ alarm, what, isGone }) => {
      const name = nameOf(alarm.subscription, alarm.key);
      if (what === 'acknowledged')
        for (const duty of this.owed.find(name) ?? []) this.act({ ...duty, trail: [] }, 'acknowledged');
      if (isGone) this.forget(name, 'acknowledged');
    });
    this.listening = this.endpoints.stored.changed.listen(() => runner.log.hurry());
    pipeline.stepped.listen(() => {
      runner.echoes.forget();
      runner.log.hurry();
    });
    pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && !store.failure && void runner.sweep());
  }

  open(): void {
    for (const { stored } of this.kernel.subscriptions.all()) this.watchTrails(stored.id);
    this.runner.log.open();
  }

  /** Begins no more. Resolves when those that are under way have their answers. */
  finish(): Promise<void> {
    return this.runner.log.lanes.close();
  }

  close(): Promise<void> {
    this.tap?.dispose();
    this.listening?.dispose();
    return this.runner.close();
  }

  metrics(): Metric[] {
    const { waiting, lanes } = this.runner.log;
    return [
      gauge('actions_waiting', 'Actions that are not yet done', waiting),
      gauge('actions_under_way', 'Actions that are being tried', lanes.underWay),
    ];
  }

  matched({ match, notify, event }: Notification): void {
    if (!notify.actions.length || match.cleared) return;
    this.begin(match, notify, event.provenance!, this.trails.of(readNote(event)?.cause, this.kernel.pipeline.now()));
  }

  /** What an earlier match of that `<notify>` has left to do is about this one now. */
  heldBack(match: Match, place: number, provenance: Provenance): void {
    this.amend(nameOf(match.subscription, match.key), (duty) =>
      duty.index === place
        ? { ...duty, match: briefOf(match), provenance: joinProvenance(duty.provenance, provenance) }
        : duty,
    );
  }

  /** A match that a limit held back, whose alarm has outlasted that. */
  released(match: Match, notify: Notify, provenance: Provenance, isAcknowledged: boolean): void {
    const duty = notify.actions.length ? this.begin(match, notify, provenance, []) : undefined;
    if (duty && isAcknowledged) this.act(duty, 'acknowledged');
  }

  /** What is owed keeps its text, and follows its `<notify>` to its new place, severity and title. */
  edited(id: string, places: (number | undefined)[], notifies: readonly Notify[]): void {
    for (const { key } of this.alarms.of(id))
      this.amend(nameOf(id, key), (duty) => {
        const index = places[duty.index] ?? -1;
        const { severity, title } = notifies[index] ?? duty.heading;
        return { ...duty, index, heading: { ...duty.heading, severity, title } };
      });
  }

  private begin(match: Match, notify: Notify, provenance: Provenance, trail: Trail): Duty | undefined {
    const { subscriptions, pipeline, limits } = this.kernel;
    const entry = subscriptions.find(match.subscription);
    if (!entry?.subscription) return undefined;
    const { actions, severity, title, shares } = notify;
    const time = pipeline.now();
    const duty: Duty = {
      ...{ actions, match, time, heading: { severity, title, shares }, owner: entry.stored.owner },
      index: entry.subscription.notify.indexOf(notify),
      provenance,
      trail,
    };
    const name = nameOf(match.subscription, match.key);
    const hasAlarm = this.alarms.find(match.subscription, match.key) !== undefined;
    const later = actions.filter(({ on }) => on === 'cleared' || (on === 'acknowledged' && hasAlarm));
    const others = this.owed.find(name);
    // The bound is kept here alone, so that whatever was begun is also undone.
    if (
      this.runner.log.waiting >= limits.maxActions ||
      (later.length && !others && this.owed.size >= limits.maxActions)
    )
      return void this.runner.drop(actions.length);
    const own = { ...duty, actions: later, match: briefOf(match) };
    if (later.length) this.owed.put(name, [...(others ?? []).filter(({ index }) => index !== duty.index), own]);
    this.act(duty, 'match');
    return duty;
  }

  /** The end, with the event that brought it. */
  ended(match: Match, notify: Notify, cause: number): void {
    const entry = this.kernel.subscriptions.find(match.subscription);
    const index = entry?.subscription?.notify.indexOf(notify);
    const name = nameOf(match.subscription, match.key);
    const duty = this.owed.find(name)?.find((each) => each.index === index);
    if (!entry || !duty) return;
    const provenance = joinProvenance(duty.provenance, provenanceOfEntry(entry));
    const heading = { ...duty.heading, shares: duty.heading.shares && notify.shares };
    this.act(
      { ...duty, match, provenance, heading, trail: this.trails.of(cause, this.kernel.pipeline.now()) },
      'cleared',
    );
    this.forget(name, 'cleared', index);
  }

  /** The end, however it came. What is still owed has only the match that began it. */
  cleared(id: string, key: string | null): void {
    const name = nameOf(id, key);
    const now = this.kernel.pipeline.now();
    for (const duty of this.owed.find(name) ?? []) {
      const match = { ...duty.match, time: formatTime(now), cleared: true as const };
      this.act({ ...duty, match, trail: now - duty.time < AT_ONCE ? duty.trail : [] }, 'cleared');
    }
    this.forget(name, 'cleared');
  }

  private act({ actions, heading, match, owner, provenance, trail }: Duty, moment: ActionMoment): void {
    const { identity, pipeline } = this.kernel;
    const { subscription, key } = match;
    for (const written of actions.filter(({ on }) => on === moment)) {
      const lane = nameOf(subscription, key);
      const step = stepOf(identity.id, lane);
      const isEcho = this.runner.echoes.isEcho(lane, pipeline.now());
      const { fault, ...action } = fillAction(written, heading, match);
      const isCut = isEcho || (action.kind === 'publish' && isLoop(trail, step));
      const answer = isCut ? 'It was caused by a long chain of actions, each set off by the one before.' : fault;
      this.runner.add({
        ...{ subscription, provenance, time: pipeline.now() },
        state: isCut ? 'cut' : fault ? 'failed' : 'waiting',
        note: { key, owner, action, answer, trail: [...trail, step], isShared: isShared(written, heading) },
      });
    }
  }

  private amend(name: string, change: (duty: Duty) => Duty): void {
    const duties = this.owed.find(name);
    if (duties) this.owed.put(name, duties.map(change));
  }

  private forget(name: string, moment: ActionMoment, index?: number): void {
    const duties = this.owed.find(name);
    if (!duties) return;
    const left = duties
      .map((duty) =>
        index !== undefined && duty.index !== index
          ? duty
          : { ...duty, actions: duty.actions.filter(({ on }) => on !== moment) },
      )
      .filter(({ actions }) => actions.length);
    if (left.length) this.owed.put(name, left);
    else this.owed.delete(name);
  }

  /** A broker without actions spends nothing on their loops. */
  private watchTrails(id: string): void {
    const { subscriptions, pipeline } = this.kernel;
    if (subscriptions.find(id)?.subscription?.notify.some(({ actions }) => actions.length))
      this.tap ??= pipeline.tap.listen((event) => this.trails.see(event));
  }
}
