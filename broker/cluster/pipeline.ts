import { Engine } from '../../engine/detection/engine.ts';
import type { Run } from '../../engine/detection/run.ts';
import { Signal, disposable, messageOf } from '../../sdk/internal.ts';
import type { Disposable, EventRecord, Finding } from '../../sdk/internal.ts';
import type { PipelineParts } from '../kernel/pipeline/pipeline.ts';
import { isAdvertisement } from '../kernel/publish/event-types.ts';
import { isAlarmValue } from '../kernel/publish/retained.ts';
import type { SubscriptionManager } from '../kernel/subscribe/manager.ts';
import type { Follower } from './follower.ts';
import { FirstRuns } from './history/first-runs.ts';
import type { NodeLog } from './history/node-log.ts';
import { writeFrame } from './nats/frame.ts';
import { PATIENCE } from './nats/nats.ts';
import type { Entry } from './nats/stream.ts';
import type { Unpacked } from './packing.ts';
import { FINDING, isVoid, placeAfter, type Place } from './records.ts';
import { AlarmValues } from './shards/alarm-values.ts';
import { News } from './shipping/news.ts';
import { StreamPipeline, notificationOf, type Ways } from './stream-pipeline.ts';
import { Unpacker, type Choice } from './unpacker.ts';
import { sharedAbort, until } from './until.ts';

/** The rest of the node, as far as its pipeline needs it. */
export interface Listeners {
  /** After the entry's events. Followers, and the next entry, wait for a returned promise. */
  entry(entry: Entry): Promise<void> | void;
  subscriptions(): SubscriptionManager;
  isErased: NodeLog['isErased'];
  /** The engines of this node's partitions. */
  engines(): Engine[];
  /** Tries until it has them, or the signal aborts. */
  valuesInShards(signal: AbortSignal): Promise<EventRecord[]>;
}

/** A node's own pipeline. It serves the clients for whom nothing is kept, and leads the node's followers through the stream. */
export class NodePipeline extends StreamPipeline {
  readonly unpacker: Unpacker;
  readonly news: News;
  /** The entry up to here is delivered, and all that it changes is in place. */
  settled: number;
  private readonly watcher: Engine;
  private readonly alarmValues: AlarmValues;
  private readonly moved = new Signal();
  /** Each with whether it is in step. */
  private readonly followers = new Map<Follower, boolean>();
  private joined = 0;
  /** The position of this node's last entry that was void. */
  private voided = 0;
  private readonly ending = sharedAbort();

  constructor(
    parts: PipelineParts,
    ways: Ways,
    private readonly listeners: Listeners,
    from: Place,
  ) {
    super(parts, ways, ways.member.id, from);
    const { services, tables, identity, limits, origin } = parts;
    const { member } = ways;
    this.settled = from.position;
    this.unpacker = new Unpacker(origin, member.parcels, member.signal);
    this.news = new News(member, this.traffic, origin, (position) => this.read(position), listeners.isErased);
    this.alarmValues = new AlarmValues(parts.retained, origin, {
      want: (filter) => void ways.wants.add(member.id, filter),
      ask: () => listeners.valuesInShards(this.ending.signal),
    });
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

  override async adopt(_run: Run, finding: Finding): Promise<void> {
    this.refuseIfUnsafe();
    await this.ways.member.stream.append(FINDING, writeFrame({ finding, count: 1 }), AbortSignal.timeout(PATIENCE));
  }

  override withRetained(topics: readonly string[], use: () => void): void {
    const providing = this.alarmValues.provide(topics);
    if (providing) this.useAfter(providing, use);
    else use();
  }

  override withLastValues(topic: string, use: () => void): void {
    this.useAfter(Promise.all([this.news.gather(topic, this.place.position), this.alarmValues.provide([topic])]), use);
  }

  override hearAll(): Disposable {
    const special = [...this.engine.router.targets].flatMap(({ topic }) => (topic.startsWith('$') ? topic : []));
    const receivers = [...new Set(['#', ...special])].map((topic) =>
      this.receivers.add({ topic, receive: () => undefined }),
    );
    return disposable(() => receivers.forEach((each) => each.dispose()));
  }

  async read(position: number): Promise<boolean> {
    return (await until(this.moved, () => this.settled >= position, this.ending.signal)) && position !== this.voided;
  }

  /** Delivers until it is stopped. */
  async run(): Promise<void> {
    const { signal } = this.ending;
    const { unpacker, followers } = this;
    const choose: Choice = (shipment, entry) => [
      ...new Set([this, ...followers.keys()].flatMap((reader) => reader.choose(shipment, entry))),
    ];
    const foresee = (entry: Entry): void => unpacker.foresee(entry, choose);
    for await (const entry of this.ways.member.tail.after(this.place.position, signal, foresee)) {
      const place = placeAfter(this.place, entry);
      let { joined } = this;
      const unpacked = await unpacker.open(entry, place, choose);
      if (signal.aborted) return;
      this.take(entry, place, unpacked);
      await this.listeners.entry(entry);
      for (let waits; (waits = this.congestions()).length || joined !== this.joined;) {
        // One that has just caught up may need other parcels.
        ({ joined } = this);
        await Promise.all([...waits, unpacker.open(entry, place, choose)]);
      }
      for (const [follower, isInStep] of followers) if (isInStep) this.lead(follower, entry, place, unpacked);
      this.settled = entry.position;
      this.moved.emit();
    }
  }

  /** Resolves once the follower is in step, or the signal has aborted. From then on it gets every entry until the signal does. */
  async follow(follower: Follower, signal: AbortSignal): Promise<void> {
    const { unpacker, followers } = this;
    const join = (): boolean => {
      const isInStep = follower.place.position >= this.settled;
      followers.set(follower, isInStep);
      if (isInStep) this.joined++;
      return isInStep;
    };
    if (signal.aborted) return;
    signal.addEventListener('abort', () => followers.delete(follower));
    const foresee = (entry: Entry): void => unpacker.foresee(entry, follower.choose);
    for await (const entry of join() ? [] : this.ways.member.tail.after(follower.place.position, signal, foresee)) {
      const place = placeAfter(follower.place, entry);
      const unpacked = await unpacker.open(entry, place, follower.choose);
      for (let wait; (wait = follower.congestion());) await wait;
      if (signal.aborted) return;
      this.lead(follower, entry, place, unpacked);
      if (join()) break;
    }
    await until(this.moved, () => this.settled >= follower.place.position, signal);
  }

  stop(): void {
    this.ending.abort();
  }

  override dispose(): void {
    this.stop();
    this.watcher.dispose();
    super.dispose();
  }

  /** Its own events are in its memory, and it keeps them all in its history. */
  readonly choose: Choice = ({ knew, parcels }, { head }) => {
    const { member, wants } = this.ways;
    const { id } = member;
    return head.from !== id && wants.isCovered(knew[id]) ? parcels.filter(({ to }) => to === id) : parcels;
  };

  protected override createRewinds(): FirstRuns {
    return new FirstRuns(
      () => this.position(),
      () => this.parts.tables?.revision ?? 0,
    );
  }

  private useAfter(wait: Promise<unknown>, use: () => void): void {
    wait
      .then(() => this.ending.signal.aborted || use())
      .catch((error: unknown) => this.parts.log.error(`A receiver of last values failed: ${messageOf(error)}`));
  }

  private congestions(): Promise<unknown>[] {
    return [...this.followers].flatMap(([follower, isInStep]) => (isInStep && follower.congestion()) || []);
  }

  private lead(follower: Follower, entry: Entry, place: Place, unpacked: Unpacked): void {
    this.ways.wants.turns = entry.head.turns;
    // Its last holder may have been ahead of this node.
    if (entry.position > follower.place.position) follower.take(entry, place, unpacked);
  }

  private take(entry: Entry, place: Place, { events, letters }: Unpacked): void {
    const { member, wants } = this.ways;
    const { notify, retained } = this.parts;
    const isOwn = entry.head.from === member.id;
    [this.place, wants.turns] = [place, entry.head.turns];
    if (isOwn && isVoid(entry, place)) this.voided = place.position;
    this.watcher.advance(place.time);
    for (let row = 0; row < events.length; row++) {
      const event = events[row];
      if (!event || isAdvertisement(event.topic)) continue;
      if (!this.listeners.isErased(event)) {
        // It is counted where it was published or detected.
        const flow = this.record(event, Number(isOwn));
        if (isOwn) this.news.counted(flow);
      }
      if (event.expires > event.arrival) {
        if (event.retained) (isAlarmValue(event.topic) ? this.alarmValues : retained).follow(event);
        // What is durable is the steward's, which follows.
        if (this.receivers.targets.size) this.hand(event, false);
        this.watcher.accept(event);
      }
      const letter = letters[row]?.letter;
      if (!letter || !('notify' in letter) || !wants.has(letter.subscription)) continue;
      const notification = notificationOf(this.listeners.subscriptions(), letter, event);
      if (notification) notify.notify(notification, 'listen');
    }
  }
}
