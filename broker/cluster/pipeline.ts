import { Pipeline, type PipelineParts } from '../kernel/pipeline/pipeline.ts';
import { OWN_TOPICS, isAdvertisement } from '../kernel/publish/event-types.ts';
import {
  Signal,
  TocsinEvent,
  disposable,
  messageOf,
  type Disposable,
  type EventInit,
  type Finding,
  type Match,
  type Notify,
} from '../../sdk/internal.ts';
import { Engine } from '../../engine/detection/engine.ts';
import { readNote } from '../../engine/detection/match-note.ts';
import type { Position } from '../kernel/log/event-log.ts';
import type { Run } from '../../engine/detection/run.ts';
import { FirstRuns } from './history/first-runs.ts';
import type { Member } from './member.ts';
import { writeFrame } from './nats/frame.ts';
import { PATIENCE } from './nats/nats.ts';
import type { Entry } from './nats/stream.ts';
import { pack, unpackOutputs, type Output, type Unpacked } from './packing.ts';
import { FINDING, isPartition, isVoid, placeAfter, type Place } from './records.ts';
import type { Feed } from './shipping/feed.ts';
import { News } from './shipping/news.ts';
import { Unpacker, type Choice } from './unpacker.ts';
import { Wants } from './shipping/wants.ts';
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
 * The way of an event on a node of a cluster. What is published goes to the stream, and what the stream brings for this node,
 * events and matches alike, goes to its receivers. Its own engine detects nothing: it only knows the subscriptions.
 */
export class ClusterPipeline extends Pipeline {
  feed!: Feed;
  listeners!: Listeners;
  /** How far it has delivered. */
  place: Place;
  /** How many events were published at this node. */
  published = 0;
  readonly unpacker: Unpacker;
  readonly wants: Wants;
  readonly news: News;
  private readonly watcher: Engine;
  private readonly moved = new Signal();
  /** The entry up to here is delivered, and all that it changes is in place. */
  settled: number;
  /** The position of this node's last entry that was void. */
  private voided = 0;
  private outputAt: number | undefined;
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
    this.unpacker = new Unpacker(origin, member.parcels, member.signal);
    this.wants = new Wants(member, this, isSteward);
    this.news = new News(member, this.traffic, origin, (position) => this.read(position));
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

  override detectedAt(): number {
    return this.outputAt ?? this.now();
  }

  override position(): Position {
    return { sequence: this.place.sequence, time: this.place.time };
  }

  override publish(init: EventInit, source: string, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    // The broker's own events, such as that of the alarm for it, use what room is left.
    if (!init.topic.startsWith(OWN_TOPICS) && this.member.space.failure) throw this.member.space.failure;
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

  override withLastValues(topic: string, use: () => void): void {
    this.news
      .gather(topic, this.place.position)
      .then(() => this.ending.signal.aborted || use())
      .catch((error: unknown) => this.parts.log.error(`A receiver of ${topic} failed: ${messageOf(error)}`));
  }

  override hearAll(): Disposable {
    const special = [...this.engine.router.targets].flatMap(({ topic }) => (topic.startsWith('$') ? topic : []));
    const receivers = [...new Set(['#', ...special])].map((topic) =>
      this.receivers.add({ topic, receive: () => undefined }),
    );
    return disposable(() => receivers.forEach((each) => each.dispose()));
  }

  /** Resolves once the entry at this position has been delivered. False if it never will be here, or is void. */
  async read(position: number): Promise<boolean> {
    return (await until(this.moved, () => this.settled >= position, this.ending.signal)) && position !== this.voided;
  }

  /** Delivers until it is stopped. */
  async run(): Promise<void> {
    const { store } = this.parts;
    const { signal } = this.ending;
    const foresee = (entry: Entry): void => this.unpacker.foresee(entry, this.choose);
    let saved = store.writes;
    for await (const entry of this.member.tail.after(this.place.position, signal, foresee)) {
      const place = placeAfter(this.place, entry);
      const unpacked = await this.unpacker.open(entry, place, this.choose);
      if (signal.aborted) return;
      this.take(entry, place, unpacked);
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

  /** Its own events are in its memory, and it keeps them all in its history. */
  private readonly choose: Choice = ({ knew, parcels }, { head }) => {
    const { id } = this.member;
    return head.from !== id && this.wants.isCovered(knew[id]) ? parcels.filter(({ to }) => to === id) : parcels;
  };

  private take(entry: Entry, place: Place, { events }: Unpacked): void {
    let { sequence } = this.place;
    const isOwn = entry.head.from === this.member.id;
    this.place = place;
    if (isOwn && isVoid(entry, place)) this.voided = place.position;
    this.watcher.advance(place.time);
    for (const event of events) {
      if (!event) continue;
      if (isAdvertisement(event.topic)) this.listeners.advertised(event);
      else this.arrived(event, isOwn);
    }
    for (const output of isPartition(entry.subject) ? unpackOutputs(entry) : []) {
      this.outputAt = output.at;
      if ('cleared' in output) this.listeners.cleared(output.subscription, output.cleared);
      if ('heldBack' in output && this.isSteward) this.heldBack(output);
      if ('match' in output)
        this.found(output, new TocsinEvent(output.match, ++sequence, place.time, '', this.parts.origin));
    }
    this.outputAt = undefined;
  }

  /** @param counts An event is counted where it was published, and a match at every node. */
  private arrived(event: TocsinEvent, counts: boolean, isTold = counts): void {
    const flow = this.record(event, Number(counts));
    if (isTold) this.news.counted(flow);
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
    this.arrived(event, true, false);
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
