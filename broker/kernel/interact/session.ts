import {
  ForbiddenError,
  InputError,
  LimitError,
  QUEUE_PREFIX,
  UnavailableError,
  disposable,
  isRecord,
  messageOf,
  quote,
  topicFault,
  topicFilterFault,
  topicMatches,
  type Ahead,
  type Client,
  type Clock,
  type Consumer,
  type Consumption,
  type Counter,
  type Disposable,
  type EventInit,
  type Expression,
  type Interest,
  type Labelled,
  type Payload,
  type Published,
  type Rejection,
  type Session,
  type SessionInfo,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { PointToPoint } from '../notify/point-to-point.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import type { Adapters } from '../publish/adapters.ts';
import { OWN_TOPICS, isAdvertisement, sourceAs, type EventTypes } from '../publish/event-types.ts';
import type { Rejections } from '../publish/rejections.ts';
import type { Retained } from '../publish/retained.ts';
import { SessionInterest } from '../publish/session-interest.ts';
import type { ClusterNode } from '../services/cluster-node.ts';
import type { BrokerLimits } from '../services/limits.ts';
import type { EventLog } from '../log/event-log.ts';
import type { Store } from '../store/store.ts';
import type { Authenticator } from './authenticator.ts';
import type { Clients } from './clients.ts';
import { cloudEventFrom, cloudEventsIn } from './cloud-events.ts';
import type { PublishTimer } from './publish-timer.ts';
import { allSaved, type Retries } from './retries.ts';
import type { Rights } from './rights.ts';

export function checkTopicFilter(topic: string): void {
  const fault = topicFilterFault(topic);
  if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
}

const withoutGaps = (event: EventInit): object =>
  Object.fromEntries(Object.entries(event).filter(([, value]) => value !== undefined));

export interface SessionParts {
  readonly authenticator: Authenticator;
  readonly pipeline: Pipeline;
  readonly adapters: Adapters;
  readonly types: EventTypes;
  readonly retained: Retained;
  readonly rejections: Rejections;
  readonly retries: Retries;
  readonly pointToPoint: PointToPoint;
  readonly clients: Clients<BrokerSession>;
  readonly store: Store;
  readonly events: Pick<EventLog, 'isBehind'>;
  readonly clock: Clock;
  readonly limits: Pick<BrokerLimits, 'maxInterests'>;
  readonly slowDrops: Counter;
  readonly publishTimer: PublishTimer;
  readonly cluster: ClusterNode | undefined;
}

/** Where rights, limits and declared types are enforced. Every protocol comes through here, so all are treated alike. */
export class BrokerSession implements Session {
  published = 0;
  droppedCount = 0;
  /** What it has subscribed to, each with its topic. */
  readonly interests = new Map<Disposable, string>();
  private readonly rights: Rights;
  private visit: Disposable | undefined;
  private isDisposed = false;

  constructor(
    readonly info: SessionInfo,
    private readonly parts: SessionParts,
    private readonly closed?: () => void,
  ) {
    this.rights = parts.authenticator.rightsOf(info.principal?.name);
    if (info.simulated) parts.pipeline.traffic.markSimulated(info.source);
  }

  get isBehind(): boolean {
    return this.parts.events.isBehind;
  }

  publish(event: EventInit): Promise<void> | undefined {
    this.admit(event, 'publish');
    const found = cloudEventsIn(event);
    return found
      ? this.parts.retries.cloudEvents(this.info, event, found, (rest) => this.send(rest))
      : this.send(event);
  }

  publishPayload(payload: Payload, defaults: Partial<EventInit> = {}, idempotencyKey?: string): Published {
    if (idempotencyKey === undefined) return this.unpackAndSend(payload, defaults);
    const publish = (): Published => this.unpackAndSend(payload, defaults);
    return this.parts.retries.request(this.info, idempotencyKey, payload, defaults, publish);
  }

  enqueue(event: EventInit): Promise<void> | undefined {
    this.vet(event, 'enqueue');
    const found = cloudEventsIn(event);
    if (!found) return this.sendToQueue(event);
    return this.parts.retries.cloudEvents(this.info, event, found, (rest) => this.sendToQueue(rest), event.topic);
  }

  vet(event: EventInit, way: 'publish' | 'enqueue' = 'publish', ahead?: Ahead): void {
    const { pointToPoint, pipeline, store, cluster } = this.parts;
    this.admit(event, way);
    if (cluster?.fullness) throw cluster.fullness;
    if (way === 'enqueue') (pipeline.remote ?? pointToPoint).vet(event, ahead);
    else if (store.failure) pipeline.refuseIfUnsafe(pipeline.createEvent(event, this.info.source));
  }

  reject(payload: Payload, reason: string): void {
    this.parts.rejections.add(payload, this.info.source, reason);
  }

  subscribe(interest: Interest): Disposable {
    const { topic } = interest;
    checkTopicFilter(topic);
    this.admitInterest(topic);
    if (interest.condition) this.vetCondition(interest.condition);
    return this.hold(topic, this.parts.pipeline.receivers.add(new SessionInterest(interest, this)));
  }

  mayRead(event: Labelled): boolean {
    return this.rights.mayRead(event);
  }

  isFor(event: Labelled): boolean {
    const { rights } = this;
    return rights.mayRead(event) && !(event.sharing === 'redacted' && rights.covers(event.provenance!));
  }

  vetCondition(condition: Expression): void {
    // Clients are operators by default, and selecting by a table is for those that are trusted with every topic.
    if (!this.rights.readsAll) this.rights.refuseLookups(condition);
  }

  mayKnowOf(filter: string): 'condition' | 'filter' | 'nothing' {
    const { subscribe, publish } = this.rights;
    if (subscribe.hasAllOf(filter)) return 'condition';
    return subscribe.hasSomeOf(filter) || publish.hasSomeOf(filter) ? 'filter' : 'nothing';
  }

  consume(queue: string, consumer: Consumer): Consumption {
    const topic = QUEUE_PREFIX + queue;
    const fault = topicFault(queue);
    if (fault) throw new InputError(`The queue's name ${quote(queue)} ${fault}.`);
    this.admitInterest(topic);
    if (!this.rights.mayReadTopic(topic)) throw this.rights.refusal('read', topic);
    const { pipeline, pointToPoint } = this.parts;
    const admitted: Consumer = {
      isReady: () => consumer.isReady() && this.rights.mayReadTopic(topic),
      wants: consumer.wants?.bind(consumer),
      deliver: (delivery) => consumer.deliver(delivery),
    };
    const consumption = pipeline.remote?.consume(topic, admitted) ?? pointToPoint.queueFor(topic).consume(admitted);
    return { ...this.hold(topic, consumption), wake: () => consumption.wake() };
  }

  retained(topic: string): TocsinEvent[] {
    return this.readable(this.parts.retained.on(topic));
  }

  lastValues(topic: string): TocsinEvent[] {
    const { pipeline, retained } = this.parts;
    const lasts = pipeline.traffic
      .flows()
      .flatMap((flow) => (flow.last && topicMatches(topic, flow.topic) && this.rights.maySee(flow) ? flow.last : []));
    const all = [...retained.on(topic), ...lasts].sort((a, b) => a.sequence - b.sequence);
    // An empty retained event only takes a value away.
    return this.readable(
      [...new Map(all.map((event) => [event.topic, event])).values()].filter(
        ({ retained, body }) => !retained || body.length,
      ),
    );
  }

  sendRetained(topic: string, take: (event: TocsinEvent) => void): Disposable {
    return this.sendValues(
      (use) => this.parts.pipeline.withRetained([topic], use),
      () => this.retained(topic),
      take,
    );
  }

  sendLastValues(topic: string, take: (event: TocsinEvent) => void): Disposable {
    return this.sendValues(
      (use) => this.parts.pipeline.withLastValues(topic, use),
      () => this.lastValues(topic),
      take,
    );
  }

  connect(client: Client): Disposable {
    this.visit?.dispose();
    return (this.visit = this.parts.clients.add(client, this, this.parts.clock.now()));
  }

  dropped(count: number): void {
    this.droppedCount += count;
    this.parts.slowDrops.add(count);
  }

  dispose(): void {
    this.isDisposed = true;
    for (const interest of [...this.interests.keys()]) interest.dispose();
    this.visit?.dispose();
    this.closed?.();
  }

  private sendValues(
    whenHere: (use: () => void) => void,
    values: () => TocsinEvent[],
    take: (event: TocsinEvent) => void,
  ): Disposable {
    const { pipeline } = this.parts;
    const { sequence } = pipeline.position();
    let isWanted = true;
    whenHere(() => {
      if (!isWanted || this.isDisposed) return;
      // A later event reaches the subscriber as it comes, and nothing older may follow it.
      const flows = pipeline.position().sequence === sequence ? [] : pipeline.traffic.flows();
      const later = flows.filter((flow) => flow.sequence > sequence && this.rights.maySee(flow));
      const passed = new Set(later.map((flow) => flow.topic));
      // In a cluster, a value may be known here before the subscriber's place in the stream has come to it.
      for (const event of values()) if (event.sequence <= sequence && !passed.has(event.topic)) take(event);
    });
    return disposable(() => (isWanted = false));
  }

  private readable(events: TocsinEvent[]): TocsinEvent[] {
    const now = this.parts.pipeline.now();
    return events
      .flatMap((event) => (event.expires > now && this.rights.see(event)) || [])
      .sort((a, b) => a.sequence - b.sequence);
  }

  private admitInterest(topic: string): void {
    const { maxInterests } = this.parts.limits;
    if (!this.rights.subscribe.hasSomeOf(topic)) throw this.rights.refusal('read', topic);
    if (this.interests.size >= maxInterests)
      throw new LimitError(`A client can subscribe ${maxInterests} times at most. Unsubscribe from some.`);
  }

  private hold(topic: string, inner: Disposable): Disposable {
    const held: Disposable = disposable(() => {
      this.interests.delete(held);
      inner.dispose();
    });
    this.interests.set(held, topic);
    return held;
  }

  private admit(event: EventInit, way: Rejection['way']): void {
    const { parts, rights, info } = this;
    const { topic } = event;
    try {
      parts.pipeline.check.check(event);
      if (info.principal && topic.startsWith(OWN_TOPICS)) {
        if (!isAdvertisement(topic))
          throw new ForbiddenError(`Topics under ${OWN_TOPICS} are the broker's own. Use another.`);
      } else if (!rights.publish.has(topic)) throw rights.refusal('publish on', topic);
      parts.types.check(event, event.source ?? info.source, rights.user);
      if (event.retained) parts.retained.vet(event);
    } catch (error) {
      throw this.rejected(event, error, way);
    }
    if (info.simulated && event.source) parts.pipeline.traffic.markSimulated(event.source);
  }

  private unpackAndSend(payload: Payload, defaults: Partial<EventInit>): Published {
    const { adapters, retries } = this.parts;
    let events: EventInit[];
    try {
      events = adapters.unpack(payload).map((event) => ({ ...defaults, ...withoutGaps(event) }) as EventInit);
    } catch (error) {
      throw this.rejected({ ...defaults, ...payload }, error);
    }
    for (const event of events) this.vet(event);
    const ids: string[] = [];
    const waits = new Set<Promise<void> | undefined>();
    for (const event of events) {
      const found = cloudEventFrom(payload, event);
      if (found) {
        ids.push(event.id!);
        waits.add(retries.cloudEvents(this.info, event, found, () => this.send(event)));
      } else waits.add(this.send(event, ({ id }) => ids.push(id)));
    }
    return { ids, saved: allSaved(waits) };
  }

  private sendToQueue(event: EventInit): Promise<void> | undefined {
    const { pointToPoint, pipeline, store } = this.parts;
    this.published++;
    if (pipeline.remote) return pipeline.remote.enqueue(event, this.info.source);
    return pointToPoint.queueFor(event.topic).add(pipeline.createEvent(event, this.info.source)) && event.qos !== 0
      ? store.saved()
      : undefined;
  }

  private send(event: EventInit, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    const { parts, info } = this;
    if (isAdvertisement(event.topic)) {
      const { data, source } = parts.pipeline.createEvent(event, info.source);
      if (isRecord(data) && typeof data.topic === 'string' && !this.rights.subscribe.hasAllOf(data.topic))
        event = { ...event, source: sourceAs(source, this.rights.user) };
      try {
        parts.types.obey(parts.pipeline.createEvent(event, info.source), (topic) => this.mayAdvertise(topic));
      } catch (error) {
        throw this.rejected(event, error);
      }
      // Only the steward stores it, and learns of it from the stream.
      return parts.cluster?.isSteward === false ? parts.pipeline.publish(event, info.source) : parts.store.saved();
    }
    const timed = parts.publishTimer.start();
    const saved = parts.pipeline.publish(event, info.source, told);
    timed?.(saved);
    this.published++;
    return saved;
  }

  private mayAdvertise(topic: string): void {
    if (!this.rights.publish.hasAllOf(topic)) throw this.rights.refusal('publish on', topic);
  }

  private rejected(event: EventInit, error: unknown, way?: Rejection['way']): unknown {
    if (!(error instanceof UnavailableError))
      this.parts.rejections.add(event, event.source ?? this.info.source, messageOf(error), way);
    return error;
  }
}
