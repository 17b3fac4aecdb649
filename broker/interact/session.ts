import type { Core } from '../core.ts';
import { ADVERTISING_TOPICS, OWN_TOPICS, sourceAs } from '../publish/event-types.ts';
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
  type Consumer,
  type Consumption,
  type Disposable,
  type EventInit,
  type Expression,
  type Interest,
  type Labelled,
  type Payload,
  type Session,
  type SessionInfo,
  type TocsinEvent,
} from '../sdk/index.ts';
import type { Rights } from './rights.ts';
import { SessionInterest } from './session-interest.ts';

export function checkTopicFilter(topic: string): void {
  const fault = topicFilterFault(topic);
  if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
}

const withoutGaps = (event: EventInit): object =>
  Object.fromEntries(Object.entries(event).filter(([, value]) => value !== undefined));

/** Where rights, limits and declared types are enforced. Every protocol comes through here, so all are treated alike. */
export class BrokerSession implements Session {
  published = 0;
  droppedCount = 0;
  /** What it has subscribed to, each with its topic. */
  readonly interests = new Map<Disposable, string>();
  private readonly rights: Rights;
  private visit: Disposable | undefined;

  constructor(
    readonly info: SessionInfo,
    private readonly core: Core,
    private readonly closed?: () => void,
  ) {
    this.rights = core.gate.rightsOf(info.principal?.name);
    if (info.simulated) core.pipeline.traffic.markSimulated(info.source);
  }

  publish(event: EventInit): Promise<void> | undefined {
    this.admit(event);
    return this.send(event);
  }

  publishPayload(payload: Payload, defaults: Partial<EventInit> = {}): { ids: string[]; saved?: Promise<void> } {
    let events: EventInit[];
    try {
      events = this.core.adapters.unpack(payload).map((event) => ({ ...defaults, ...withoutGaps(event) }) as EventInit);
    } catch (error) {
      throw this.rejected({ ...defaults, ...payload }, error);
    }
    for (const event of events) this.vet(event);
    const ids: string[] = [];
    let saved: Promise<void> | undefined;
    for (const event of events) saved = this.send(event, ({ id }) => ids.push(id)) ?? saved;
    return { ids, saved };
  }

  enqueue(event: EventInit): Promise<void> | undefined {
    const { pointToPoint, pipeline, store } = this.core;
    this.vet(event, 'enqueue');
    this.published++;
    return pointToPoint.queueFor(event.topic).add(pipeline.createEvent(event, this.info.source)) && event.qos !== 0
      ? store.saved()
      : undefined;
  }

  vet(event: EventInit, way: 'publish' | 'enqueue' = 'publish', ahead?: Ahead): void {
    const { pointToPoint, pipeline, store } = this.core;
    this.admit(event);
    if (way === 'enqueue') pointToPoint.vet(event, ahead);
    else if (store.failure) pipeline.refuseIfUnsafe(pipeline.createEvent(event, this.info.source));
  }

  reject(payload: Payload, reason: string): void {
    this.core.rejections.add(payload, this.info.source, reason);
  }

  subscribe(interest: Interest): Disposable {
    const { topic } = interest;
    checkTopicFilter(topic);
    this.admitInterest(topic);
    if (interest.condition) this.vetCondition(interest.condition);
    return this.hold(topic, this.core.pipeline.receivers.add(new SessionInterest(interest, this)));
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
    const consumption = this.core.pointToPoint.queueFor(topic).consume({
      isReady: () => consumer.isReady() && this.rights.mayReadTopic(topic),
      wants: consumer.wants?.bind(consumer),
      deliver: (delivery) => consumer.deliver(delivery),
    });
    return { ...this.hold(topic, consumption), wake: () => consumption.wake() };
  }

  retained(topic: string): TocsinEvent[] {
    return this.readable(this.core.retained.on(topic));
  }

  lastValues(topic: string): TocsinEvent[] {
    const { pipeline, retained } = this.core;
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

  connect(client: Client): Disposable {
    this.visit?.dispose();
    return (this.visit = this.core.clients.add(client, this, this.core.clock.now()));
  }

  dropped(count: number): void {
    this.droppedCount += count;
    this.core.slowDrops.add(count);
  }

  dispose(): void {
    for (const interest of [...this.interests.keys()]) interest.dispose();
    this.visit?.dispose();
    this.closed?.();
  }

  private readable(events: TocsinEvent[]): TocsinEvent[] {
    const now = this.core.pipeline.now();
    return events
      .flatMap((event) => (event.expires > now && this.rights.see(event)) || [])
      .sort((a, b) => a.sequence - b.sequence);
  }

  private admitInterest(topic: string): void {
    const { maxInterests } = this.core.limits;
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

  private admit(event: EventInit): void {
    const { core, rights, info } = this;
    const { topic } = event;
    try {
      core.pipeline.check.check(event);
      if (info.principal && topic.startsWith(OWN_TOPICS)) {
        if (!ADVERTISING_TOPICS.includes(topic))
          throw new ForbiddenError(`Topics under ${OWN_TOPICS} are the broker's own. Use another.`);
      } else if (!rights.publish.has(topic)) throw rights.refusal('publish on', topic);
      core.types.check(event, event.source ?? info.source, rights.user);
      if (event.retained) core.retained.vet(event);
    } catch (error) {
      throw this.rejected(event, error);
    }
    if (info.simulated && event.source) core.pipeline.traffic.markSimulated(event.source);
  }

  private send(event: EventInit, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    const { core, info } = this;
    if (event.topic.startsWith(OWN_TOPICS) && ADVERTISING_TOPICS.includes(event.topic)) {
      const { data, source } = core.pipeline.createEvent(event, info.source);
      if (isRecord(data) && typeof data.topic === 'string' && !this.rights.subscribe.hasAllOf(data.topic))
        event = { ...event, source: sourceAs(source, this.rights.user) };
      try {
        core.types.obey(core.pipeline.createEvent(event, info.source), (topic) => this.mayAdvertise(topic));
      } catch (error) {
        throw this.rejected(event, error);
      }
      // Only the steward stores it, and learns of it from the stream.
      return core.cluster?.isSteward === false ? core.pipeline.publish(event, info.source) : core.store.saved();
    }
    const saved = core.pipeline.publish(event, info.source, told);
    this.published++;
    return saved;
  }

  private mayAdvertise(topic: string): void {
    if (!this.rights.publish.hasAllOf(topic)) throw this.rights.refusal('publish on', topic);
  }

  private rejected(event: EventInit, error: unknown): unknown {
    if (!(error instanceof UnavailableError))
      this.core.rejections.add(event, event.source ?? this.info.source, messageOf(error));
    return error;
  }
}
