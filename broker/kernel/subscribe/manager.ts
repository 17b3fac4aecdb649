import { carryOver } from '../../../engine/detection/carry-over.ts';
import type { Leaf, Prepared } from '../../../engine/detection/compile.ts';
import type { Engine } from '../../../engine/detection/engine.ts';
import { Graph, topicsReadBy } from '../../../engine/detection/graph.ts';
import { ServiceFault } from '../../../engine/detection/operator-node.ts';
import { keepsAlarms, raisedTestOf } from '../../../engine/detection/raised.ts';
import { refuse } from '../../../engine/detection/refuse.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot, saveSnapshot, type Snapshot } from '../../../engine/detection/snapshot.ts';
import {
  FROM_ANY_TOPIC,
  InputError,
  NotFoundError,
  Signal,
  UnavailableError,
  checkSubscription,
  closest,
  isXml,
  messageOf,
  printXml,
  provenanceOf,
  quote,
  type Problem,
  type Provenance,
  type Reader,
  type ServiceChange,
  type ServiceRegistry,
  type Subscription,
  type TocsinEvent,
  type Vocabulary,
} from '../../../sdk/internal.ts';
import type { StoredSubscription, SubscriptionKeeper } from './keeper.ts';

export interface Entry {
  stored: StoredSubscription;
  /** Absent only if the tags that it uses are unknown. */
  subscription?: Subscription;
  /** It keeps its run, and so its state, while it is paused or suspended. */
  run?: Run;
  /** State from the store that no run has taken yet. */
  snapshot?: Snapshot;
  /** `subscription` was checked against tags that have since changed. */
  stale?: boolean;
  /** Why it is suspended. */
  reason?: string;
  /** When it was last switched off. It has seen the retained values from before then. */
  stoppedAt?: number;
}

/** What it reads. One whose text cannot be checked may read anything. */
export function provenanceOfEntry({
  run,
  snapshot,
  subscription,
}: Pick<Entry, 'run' | 'snapshot' | 'subscription'>): Provenance {
  if (run) return run.provenance;
  return subscription ? (snapshot?.head.provenance ?? provenanceOf(topicsReadBy(subscription))) : FROM_ANY_TOPIC;
}

function asIfAllRan(vocabulary: Vocabulary): Vocabulary {
  const lists = Object.entries(vocabulary) as [string, object[]][];
  return Object.fromEntries(
    lists.map(([name, words]) => [name, words.map((word) => ({ ...word, stopped: false }))]),
  ) as never;
}

export interface SubscriptionSources {
  nextRevision(): number;
  lastSequence(): number;
  /** May throw to refuse a subscription, or to suspend a stored one. */
  admit(subscription: Subscription, owner: string): void;
  /** The rights that a subscription reads with. */
  readerOf(stored: StoredSubscription): Reader;
  retained(topic: string): TocsinEvent[];
}

/** The stored subscriptions: which of them run, and what becomes of their state when they or the services change. */
export class SubscriptionManager {
  /** Emitted with the id of one that was stored, removed, or has changed its state. */
  readonly changed = new Signal<string>();
  /** Emitted with a stored subscription when another text takes its place. */
  readonly superseded = new Signal<StoredSubscription>();
  /** Emitted with the id of one whose alarms nothing follows any more: it was deleted, or changed too much. */
  readonly dropped = new Signal<string>();
  /** Emitted with the id of one that was stored with a state from the past. */
  readonly warmed = new Signal<string>();
  /** Until the log has been replayed, no retained value is read. */
  private isOpen = false;
  private readonly entries = new Map<string, Entry>();
  /** Those that came back from the store with no state. */
  private readonly blank = new Set<Entry>();
  private readonly graph = new Graph<Run>((run) => this.regraded(run));

  constructor(
    private readonly engine: Engine,
    private readonly services: ServiceRegistry,
    private readonly keeper: SubscriptionKeeper,
    private readonly sources: SubscriptionSources,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  all(): Entry[] {
    return [...this.entries.values()];
  }

  running(): Entry[] {
    return this.all().filter((entry) => this.isRunning(entry));
  }

  /** For a change that must break nothing. The result finds one that runs now, and has been suspended by then. */
  watchRunning(): () => Entry | undefined {
    const running = this.running();
    return () => running.find((entry) => entry.reason !== undefined && this.find(entry.stored.id) === entry);
  }

  find(id: string): Entry | undefined {
    return this.entries.get(id);
  }

  /** One that is not `visible` is as if it were not there. */
  get(id: string, visible: (entry: Entry) => boolean = () => true): Entry {
    const entry = this.entries.get(id);
    if (entry && visible(entry)) return entry;
    const likely = closest(
      id,
      this.all()
        .filter(visible)
        .map(({ stored }) => stored.id),
    );
    throw new NotFoundError(`There is no subscription ${quote(id)}.${likely ? ` Did you mean ${quote(likely)}?` : ''}`);
  }

  isRunning({ run }: Entry): boolean {
    return run !== undefined && this.engine.isAttached(run);
  }

  /** The ids of the services that it cannot run without. */
  needs(subscription: Subscription): string[] {
    const { services, filter, detector, nodes } = subscription;
    const conditional = nodes.some((node) => node.kind === 'event' && node.condition);
    const active = [
      conditional && !filter && this.services.activeId('filter'),
      nodes.length > 1 && !detector && this.services.activeId('detector'),
    ];
    return [...services, ...active.filter((id) => typeof id === 'string')];
  }

  /** What storing this text would find wrong, and what it would drop of the stored subscription's state. */
  check(
    text: string,
    id: string | undefined,
    mayRead: (entry: Entry) => boolean = () => true,
  ): { problems: Problem[]; drops: string[] } {
    const { prepared, problems } = this.engine.repository.prepare(text, { id });
    const entry = prepared && this.entries.get(prepared.subscription.id);
    return { problems, drops: entry && mayRead(entry) ? this.carry(entry, prepared.subscription).drops : [] };
  }

  /** `change.snapshot` is the state to begin with, in place of what an earlier version holds. */
  put(
    id: string,
    text: string,
    change: { owner: string; paused?: boolean; snapshot?: Snapshot },
  ): { entry: Entry; warnings: Problem[] } {
    const { prepared, problems } = this.engine.repository.prepare(text, { id });
    if (!prepared) refuse(problems);
    const { subscription } = prepared;
    const old = this.entries.get(id);
    const paused = change.paused ?? old?.stored.paused ?? false;
    const stored = {
      id,
      xml: xmlOf(prepared),
      revision: this.sources.nextRevision(),
      saved: this.engine.now,
      created: old ? old.stored.created : this.sources.lastSequence(),
      paused,
      owner: change.owner,
    };
    this.vet(subscription, stored);
    // Made before anything changes, since it may throw.
    const run = this.createRun(
      subscription,
      stored.revision,
      change.snapshot ?? (old && this.carry(old, subscription).snapshot),
    );
    const entry: Entry = old ?? { stored };
    const wasRunning = old !== undefined && this.isRunning(old);
    if (old) this.announceEdit(old, stored, subscription);
    Object.assign(entry, { stored, subscription, stale: false, reason: undefined });
    this.entries.set(id, entry);
    this.keeper.save(stored);
    this.replaceRun(entry, run);
    this.follow(entry, !wasRunning && old !== undefined && !change.snapshot, true);
    if (change.snapshot) this.warmed.emit(id);
    this.keeper.checkpoint();
    return { entry, warnings: problems };
  }

  delete(id: string): void {
    const entry = this.get(id);
    this.replaceRun(entry, undefined);
    this.entries.delete(id);
    this.dropped.emit(id);
    this.keeper.delete(id);
    this.keeper.checkpoint();
    this.changed.emit(id);
  }

  setPaused(id: string, paused: boolean): Entry {
    const entry = this.get(id);
    entry.stored = { ...entry.stored, paused };
    this.keeper.save(entry.stored);
    this.reconcile(entry, true);
    this.keeper.checkpoint();
    return entry;
  }

  /** Follows what another node of the cluster has stored. `checked` saves reading its text again. */
  take(stored: StoredSubscription, checked?: Subscription): void {
    const entry = this.entries.get(stored.id);
    if (!entry)
      return this.reconcile(
        this.entries.set(stored.id, { stored, subscription: checked }).get(stored.id)!,
        false,
        true,
      );
    const isNew = entry.stored.revision !== stored.revision;
    const wasRunning = this.isRunning(entry);
    if (isNew) {
      const subscription = checked ?? this.read(stored).subscription;
      const snapshot = subscription && this.carry(entry, subscription).snapshot;
      this.announceEdit(entry, stored, subscription);
      this.replaceRun(entry, undefined);
      Object.assign(entry, { subscription, snapshot, stale: false });
    }
    entry.stored = stored;
    this.reconcile(entry, !wasRunning, isNew);
  }

  /** Those that read its matches. */
  readersOf({ run }: Entry): Entry[] {
    return run ? this.graph.downstream(run.subscription).map(({ subscription }) => this.get(subscription.id)) : [];
  }

  /** The ids of those whose matches it reads, and of those that read its own. */
  neighbours({ run }: Entry): string[] {
    const around = run ? [...this.graph.upstream(run.subscription), ...this.graph.downstream(run.subscription)] : [];
    return around.map(({ subscription }) => subscription.id);
  }

  /** Takes in what the store held. Those that can run do so at once, from where they were. */
  restore(saved: Pick<Entry, 'stored' | 'subscription' | 'snapshot'>[]): void {
    for (const entry of saved) {
      this.entries.set(entry.stored.id, entry);
      if (!entry.snapshot) this.blank.add(entry);
      this.reconcile(entry, false);
    }
  }

  /** Once what was stored has caught up. Those that came back with nothing begin with the retained values. */
  open(): void {
    this.isOpen = true;
    for (const entry of this.running()) if (this.blank.has(entry)) this.prime(entry, false);
    this.blank.clear();
    this.keeper.checkpoint();
  }

  /** Suspends what has lost a service or a right, and resumes what has it back. `changed` narrows it to those who may care. */
  reconcileAll(changed?: ServiceChange): void {
    for (const entry of this.entries.values()) {
      const { subscription, reason } = entry;
      const uses = changed && subscription && this.needs(subscription).includes(changed.id);
      // A new version may give its tags other attributes, so the text is checked anew.
      if (changed?.what === 'replaced' && subscription?.services.includes(changed.id)) entry.stale = true;
      const unconcerned = changed && reason === undefined && (changed.what === 'activated' || !uses);
      // Every subscription has outlets at the notifiers that see all matches.
      if (!unconcerned) this.reconcile(entry, true);
      else if (changed.id.startsWith('notifier.')) this.changed.emit(entry.stored.id);
    }
    this.keeper.checkpoint();
  }

  /** The engine has detached this run because something threw. Gives the id of the service at fault, if it is known. */
  suspend(run: Run, error: unknown): string | undefined {
    const entry = this.entries.get(run.subscription.id);
    if (entry?.run === run) {
      entry.reason = messageOf(error);
      this.keeper.checkpoint();
      this.changed.emit(entry.stored.id);
    }
    return error instanceof ServiceFault ? error.service : undefined;
  }

  private announceEdit(old: Entry, { id, xml }: StoredSubscription, subscription: Subscription | undefined): void {
    if (old.stored.xml !== xml) this.superseded.emit(old.stored);
    if (old.subscription && subscription && !keepsAlarms(old.subscription, subscription)) this.dropped.emit(id);
  }

  /** Throws unless it may run now. */
  private vet(subscription: Subscription, stored: StoredSubscription): void {
    const running = (id: string): boolean =>
      this.services.running(id.split('.')[0] as never).some((each) => each.id === id);
    const stopped = this.needs(subscription).find((id) => !running(id));
    if (stopped)
      throw new UnavailableError(`It needs the service ${stopped}, which is stopped. Start that service first.`);
    const cycle = this.graph.findCycle(subscription);
    if (cycle) {
      const reader = this.sources.readerOf(stored);
      const named = (id: string): string =>
        id === subscription.id || reader.covers(provenanceOfEntry(this.get(id))) ? id : 'another';
      throw new InputError(
        `These subscriptions would feed each other for ever: ${cycle.map(named).join(' → ')}. Give one another topic.`,
        { line: 1, column: 1 },
      );
    }
    this.sources.admit(subscription, stored.owner);
  }

  private carry(
    { run, snapshot = run && saveSnapshot(run), subscription: from }: Entry,
    to: Subscription,
  ): ReturnType<typeof carryOver> {
    return snapshot && from ? carryOver(snapshot, from, to, run && raisedTestOf(run)) : { drops: [] };
  }

  private createRun(subscription: Subscription, revision: number, snapshot: Snapshot | undefined): Run {
    const run = this.engine.createRun(subscription, revision);
    if (snapshot) loadSnapshot(run, snapshot);
    return run;
  }

  private replaceRun(entry: Entry, run: Run | undefined): void {
    const old = entry.run;
    const hadState = old?.durable ?? entry.snapshot !== undefined;
    Object.assign(entry, { run, snapshot: undefined });
    if (old) {
      this.engine.detach(old);
      this.graph.remove(old);
    }
    if (run) this.graph.add(Object.assign(run, { reader: this.sources.readerOf(entry.stored) }));
    if (run?.durable) this.keeper.keep(run);
    else if (hadState) this.keeper.forget(entry.stored.id);
  }

  private regraded(run: Run): void {
    this.engine.guard(run);
    this.engine.regraded.emit(run);
    if (run.durable) this.keeper.keep(run);
    else if (run.detection.holdings.changed) this.keeper.forget(run.subscription.id);
  }

  private reconcile(entry: Entry, afterGap: boolean, isNew = false): void {
    const wasRunning = this.isRunning(entry);
    try {
      this.refresh(entry);
      entry.reason = undefined;
    } catch (error) {
      entry.reason = messageOf(error);
    }
    this.follow(entry, afterGap && !wasRunning, isNew);
  }

  private read({ id, xml }: StoredSubscription): ReturnType<typeof checkSubscription> {
    return checkSubscription(xml, asIfAllRan(this.services.vocabulary), { id });
  }

  /** Makes its run fit the services that run now, or throws why it cannot. */
  private refresh(entry: Entry): void {
    const { revision } = entry.stored;
    if (!entry.subscription || entry.stale) {
      const { subscription, problems } = this.read(entry.stored);
      const gone = !subscription && entry.subscription?.services.find((each) => !this.services.ids.includes(each));
      if (gone)
        throw new UnavailableError(`It needs the service ${gone}, which has been removed. Load its plug-in again.`);
      entry.subscription = subscription ?? refuse(problems);
      entry.stale = false;
    }
    const { subscription, run } = entry;
    this.vet(subscription, entry.stored);
    if (run?.subscription !== subscription || run.detection.pattern !== this.engine.repository.pattern(subscription)) {
      return this.replaceRun(entry, this.createRun(subscription, revision, run ? saveSnapshot(run) : entry.snapshot));
    }
    run.reader = this.sources.readerOf(entry.stored);
    this.engine.followDetector(run);
  }

  /** Gives the retained values to the nodes that are new, and after a gap gives the others those that came in it. */
  private prime({ run, stoppedAt = -Infinity }: Entry, afterGap: boolean): void {
    const { subscription, detection } = run!;
    // Its state is with the publisher, which would never end one that began here.
    if (subscription.at === 'publisher') return;
    const { primed } = detection.pattern;
    const isNew = ({ index }: Leaf): boolean => detection.occurrences[index] === 0;
    const read = (leaves: Leaf[], since: number): void => {
      const events = new Set(leaves.flatMap(({ source }) => this.sources.retained(source.topic)));
      const unseen = [...events].filter(({ arrival }) => arrival >= since);
      if (unseen.length) this.engine.prime(run!, leaves, unseen);
    };
    const [fresh, kept] = [primed.filter(isNew), primed.filter((leaf) => !isNew(leaf))];
    read(fresh, -Infinity);
    if (afterGap) read(kept, stoppedAt);
  }

  /** Attaches or detaches its run, as its state says. */
  private follow(entry: Entry, afterGap: boolean, isNew = false): void {
    const { run, stored, reason } = entry;
    const wanted = !stored.paused && reason === undefined;
    if (run && !wanted) {
      if (this.isRunning(entry)) entry.stoppedAt = this.engine.now;
      this.engine.detach(run);
    }
    const starts = run !== undefined && wanted && !this.isRunning(entry);
    if (starts && afterGap) this.engine.reattach(run);
    else if (starts) this.engine.attach(run);
    this.changed.emit(stored.id);
    // Only now are its outlets ready for a match.
    if (starts && this.isOpen && (afterGap || isNew)) this.prime(entry, afterGap);
  }
}

function xmlOf({ document: { text, root }, subscription: { id } }: Prepared): string {
  return isXml(text) ? text : printXml({ ...root, attributes: { id, ...root.attributes } });
}
