import { Pipeline, type PipelineParts } from '../kernel/pipeline/pipeline.ts';
import { ADVERTISING_TOPICS, OWN_TOPICS } from '../kernel/publish/event-types.ts';
import { Signal, TocsinEvent, type EventInit, type Finding, type Match, type Notify } from '../../sdk/internal.ts';
import { Engine } from '../../engine/detection/engine.ts';
import { readNote } from '../../engine/detection/match-note.ts';
import type { Position } from '../kernel/log/event-log.ts';
import { FirstRuns } from './first-runs.ts';
import type { Run } from '../../engine/detection/run.ts';
import type { Feed } from './feed.ts';
import type { Member } from './member.ts';
import { writeFrame } from './nats/frame.ts';
import { PATIENCE } from './nats/nats.ts';
import type { Entry } from './nats/stream.ts';
import { Unpacker, pack, unpackOutputs, type Output } from './packing.ts';
import { FINDING, isPartition, placeAfter, type Place } from './records.ts';
import { sharedAbort, until } from './until.ts';

/** With this many writes that the store has not sent, the steward reads no further. */
const MAX_UNSAVED = 50_000;

/** What the rest of the node does about an entry. */
export interface Listeners {
  /** After its events. The next entry waits for a returned promise. */
  entry(entry: Entry): Promise<void> | void;
  advertised(event: TocsinEvent): void;
  cleared(subscription: string, key: string | null): void;
  runOf(subscription: string): Run | undefined;
  /** The engines of this node's partitions. */
  engines(): Engine[];
}

const now = (leave: () => void): void => leave();

/**
 * The way of an event on a node of a cluster. What is published goes to the stream, and what the stream brings, events and
 * matches alike, goes to this node's receivers. Its own engine detects nothing: it only knows the subscriptions.
 */
export class ClusterPipeline extends Pipeline {
  feed!: Feed;
  listeners!: Listeners;
  /** How far it has delivered. */
  place: Place;
  /** How many events were published at this node. */
  published = 0;
  readonly unpacker: Unpacker;
  private readonly watcher: Engine;
  private readonly moved = new Signal();
  private settled: number;
  private readonly ending = sharedAbort();

  constructor(
    parts: PipelineParts,
    private readonly member: Member,
    private readonly isSteward: boolean,
    from: Place,
  ) {
    super({ ...parts, owns: () => () => false });
    const { services, tables, identity, limits, origin } = parts;
    this.place = from;
    this.settled = from.position;
    this.unpacker = new Unpacker(origin);
    const never = (): never => {
      throw new Error('A pattern that is only watched publishes nothing.');
    };
    this.watcher = new Engine({
      ...{ services, tables, storeId: identity.id, caps: limits, createEvent: never, onMatch: never },
      onFault: (run, error) => queueMicrotask(() => this.fault.emit({ run, error })),
    });
  }

  override get watching(): Engine {
    return this.watcher;
  }

  override get engines(): Engine[] {
    return [this.engine, this.watcher, ...this.listeners.engines()];
  }

  override position(): Position {
    return { sequence: this.place.sequence, time: this.place.time };
  }

  override publish(init: EventInit, source: string, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    this.refuseIfUnsafe();
    this.published++;
    const event = pack(init, init.source ?? source, init.id ?? this.member.nextEventId());
    told?.(new TocsinEvent({ ...init, id: event.id }, 0, this.now(), source, this.parts.origin));
    return this.feed.add(event);
  }

  override async adopt(_run: Run, finding: Finding): Promise<void> {
    this.refuseIfUnsafe();
    await this.member.stream.append(FINDING, writeFrame({ finding, count: 1 }), AbortSignal.timeout(PATIENCE));
  }

  /** Without the stream no event reaches anybody, so all are refused. */
  override refuseIfUnsafe(): void {
    const { failure } = this.feed;
    if (failure) throw failure;
  }

  /** Resolves once the entry at this position has been delivered, or never will be here. */
  read(position: number): Promise<boolean> {
    return until(this.moved, () => this.settled >= position, this.ending.signal);
  }

  /** Delivers until it is stopped. */
  async run(): Promise<void> {
    const { store } = this.parts;
    let saved = store.writes;
    for await (const entry of this.member.tail.after(this.place.position, this.ending.signal)) {
      this.take(entry);
      await this.listeners.entry(entry);
      this.settled = entry.position;
      this.moved.emit();
      if (store.writes - saved < MAX_UNSAVED) continue;
      saved = store.writes;
      await store.saved().catch(() => undefined);
    }
  }

  stop(): void {
    this.ending.abort();
  }

  override dispose(): void {
    this.stop();
    this.watcher.dispose();
    super.dispose();
  }

  protected override createRewinds(): FirstRuns {
    return new FirstRuns(
      () => this.position(),
      () => this.parts.tables?.revision ?? 0,
    );
  }

  private take(entry: Entry): void {
    let { sequence } = this.place;
    const place = (this.place = placeAfter(this.place, entry));
    this.watcher.advance(place.time);
    for (const event of this.unpacker.events(entry, place)) {
      if (event.topic.startsWith(OWN_TOPICS) && ADVERTISING_TOPICS.includes(event.topic))
        this.listeners.advertised(event);
      else this.arrived(event);
    }
    for (const output of isPartition(entry.subject) ? unpackOutputs(entry) : []) {
      if ('cleared' in output) this.listeners.cleared(output.subscription, output.cleared);
      if ('heldBack' in output && this.isSteward) this.heldBack(output);
      if ('match' in output)
        this.found(output, new TocsinEvent(output.match, ++sequence, place.time, '', this.parts.origin));
    }
  }

  private arrived(event: TocsinEvent): void {
    this.record(event);
    if (event.expires <= event.arrival) return;
    if (event.retained) this.parts.retained.set(event);
    this.deliverAll(event);
    this.watcher.accept(event);
  }

  private heldBack(output: Extract<Output, { heldBack: Match }>): void {
    const { heldBack: match, subscription, revision, place, since } = output;
    const notify = this.notifyOf(subscription, revision, place, match.topic);
    if (notify)
      this.parts.notify.heldBack(subscription, { key: match.key, notify, since, match: (id) => ({ ...match, id }) });
  }

  private found({ subscription, notify: index }: Extract<Output, { notify: number }>, event: TocsinEvent): void {
    this.arrived(event);
    const notify = this.notifyOf(subscription, readNote(event)?.revision, index, event.topic);
    if (notify) this.parts.notify.notify({ match: event.data as Match, event, notify, whenSafe: now }, !this.isSteward);
  }

  private notifyOf(
    subscription: string,
    revision: number | undefined,
    index: number,
    topic: string,
  ): Notify | undefined {
    const run = this.listeners.runOf(subscription);
    const all = run?.subscription.notify ?? [];
    // It may have been edited while the match was on its way.
    const isSame = (notify: Notify): boolean => notify.topic === topic;
    return revision === run?.revision ? all[index] : ([all[index] ?? []].flat().find(isSame) ?? all.find(isSame));
  }
}
