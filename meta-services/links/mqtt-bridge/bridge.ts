import { randomBytes } from 'node:crypto';
import type { IConnackPacket, IPublishPacket, MqttClient } from 'mqtt';
import {
  Forwarder,
  Line,
  RecurringFault,
  UnavailableError,
  messageOf,
  topicMatches,
  type BrokerContext,
  type Counter,
  type Dialling,
  type Disposable,
  type LinkPeer,
  type Refusal,
  type Sending,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { openConnection, refusalOf } from './connection.ts';
import { Echoes, Passage } from './loops.ts';
import { eventOf, isCarriable, propertiesOf } from './mapping.ts';
import { SESSIONS, nameOf, readUrl, splitShare, type Kept, type Remote } from './settings.ts';

const SOURCE = 'mqtt-bridge:';
const WINDOW = 200;

const covers = (filter: string, topic: string): boolean => topicMatches(splitShare(filter).filter, topic);
const isOld = (client: MqttClient): boolean => client.options.protocolVersion !== 5;

/** What the bridges of one service share. */
export interface Bridges {
  /** By name. */
  readonly sessions: Map<string, Kept>;
  readonly open: Set<Bridge>;
}

/** One other broker. Either side's message is acknowledged only when it is safe on the other. */
export class Bridge {
  private readonly name: string;
  private readonly host: string;
  private readonly source: string;
  private readonly session: Session;
  private readonly outgoing: Forwarder | undefined;
  private readonly line: Line;
  private readonly echoes: Echoes;
  private readonly looped: Counter;
  /** As the other broker knows them. */
  private readonly filters: string[];
  /** Those that were taken out of the settings, of which a session may still hold messages. */
  private readonly former: string[];
  private kept: Kept;
  private received = 0;
  /** The filters that this connection subscribed to, which brings their retained values. */
  private fresh: string[] = [];
  /** How often each topic's retained value has come since. */
  private readonly heard = new Map<string, number>();

  constructor(
    private readonly context: BrokerContext,
    private readonly remote: Remote,
    private readonly all: Bridges,
  ) {
    const name = (this.name = nameOf(remote));
    this.host = readUrl(remote.url).host;
    this.source = SOURCE + name;
    this.kept = all.sessions.get(name) ?? { clientId: `tocsin${randomBytes(8).toString('hex')}`, filters: [] };
    this.filters = remote.in.map(splitShare).map(({ share, filter }) => share + remote.remotePrefix + filter);
    this.former = this.kept.filters.filter((filter) => !this.filters.includes(filter));
    this.echoes = new Echoes(context.clock);
    this.looped = context.counter('looped', 'Messages left out because they had come back to this broker');
    this.session = context.broker.openSession({ source: this.source });
    const refusals = new RecurringFault(
      context.log,
      context.counter('refused_events', 'Events that the other broker would not take'),
      name,
    );
    this.outgoing = remote.out.length ? new Forwarder(context, { kind: 'mqtt-bridge', name, refusals }) : undefined;
    let last: TocsinEvent | undefined;
    for (const filter of remote.out) {
      // What came in never goes back; and what two filters cover goes once.
      const receive = (event: TocsinEvent): void => {
        if (event.source !== this.source && event !== last) this.offer((last = event));
      };
      this.session.subscribe({ topic: remote.localPrefix + filter, durable: true, receive });
    }
    this.line = new Line(context, name, (dialling) => this.dial(dialling));
    all.open.add(this);
    context.own({ dispose: () => void all.open.delete(this) });
  }

  describe(): LinkPeer {
    const { name, remote, line, outgoing, received } = this;
    return {
      ...{ name, kind: 'mqtt', address: readUrl(remote.url).href, state: line.state, error: line.error, received },
      ...(outgoing?.counts ?? { sent: 0, waiting: 0 }),
      carries: [...remote.in.map((filter) => `in: ${filter}`), ...remote.out.map((filter) => `out: ${filter}`)],
    };
  }

  private remoteTopicOf({ topic }: TocsinEvent): string {
    return this.remote.remotePrefix + topic.slice(this.remote.localPrefix.length);
  }

  private passageOf(event: TocsinEvent): Passage {
    const topics = { local: event.topic, remote: this.remoteTopicOf(event) };
    return new Passage(this.context.broker.mesh.id, topics, event.body, event.headers);
  }

  private offer(event: TocsinEvent): void {
    // One that another bridge has just brought in has this broker's marks by right.
    if (Passage.isMarked(event) && !event.source.startsWith(SOURCE) && this.passageOf(event).hasCrossedBefore)
      this.looped.add();
    else this.outgoing!.add(event);
  }

  private dial({ up, down }: Dialling): Disposable {
    let [sending, open] = [undefined as Sending | undefined, true];
    const connection = openConnection(this.remote, this.remote.clientId ?? this.kept.clientId, {
      opened: (client) => client.on('message', (_topic, _body, packet) => open && this.take(client, packet, down)),
      connected: (client, connack) =>
        void this.subscribe(client, connack).then(() => {
          if (!open) return;
          const window = Math.min(connack.properties?.receiveMaximum ?? WINDOW, WINDOW);
          sending = this.outgoing?.attach({
            window,
            send: (event) => this.send(client, connack, event, down),
            unanswered: down,
          });
          up();
        }, down),
      ended(reason, mayBeMessage) {
        if (mayBeMessage) sending?.hungUp(reason);
        down(reason);
      },
    });
    return { dispose: () => ((open = false), sending?.dispose(), connection.dispose()) };
  }

  private async subscribe(client: MqttClient, { sessionPresent: isKept, properties }: IConnackPacket): Promise<void> {
    const { filters, kept, name } = this;
    // RabbitMQ would grant one all the same, as a filter that covers nothing.
    const shared = properties?.sharedSubscriptionAvailable === false && filters.find((each) => splitShare(each).share);
    if (shared)
      throw new Error(`It has no shared subscriptions. Write ${shared} without its ${splitShare(shared).share}.`);
    // A shared subscription brings no retained values.
    const added = filters.filter((filter) => !isKept || !kept.filters.includes(filter));
    this.fresh = added.filter((filter) => !splitShare(filter).share);
    this.heard.clear();
    if (!isKept) this.echoes.clear();
    const stale = kept.filters.filter((filter) => !filters.includes(filter));
    if (stale.length) await client.unsubscribeAsync(stale);
    for (const filter of added) {
      // Retained values come only with a new subscription. A shared one may not ask for No Local: [MQTT-3.8.3-4].
      const options = isOld(client) ? {} : { nl: !splitShare(filter).share, rap: true, rh: 1 };
      await client.subscribeAsync(filter, { qos: 1, ...options }).catch((error: unknown) => {
        throw new Error(`It refuses the subscription to ${filter}: ${messageOf(error)}`);
      });
    }
    this.all.sessions.set(name, (this.kept = { clientId: kept.clientId, filters }));
    this.context.broker.storage.put(SESSIONS, name, this.kept);
  }

  private take(client: MqttClient, packet: IPublishPacket, down: Dialling['down']): void {
    const { localPrefix, remotePrefix } = this.remote;
    const [remote, body] = [packet.topic, packet.payload as Buffer];
    const isCoveredBy = (filters: string[]): boolean => filters.some((filter) => covers(filter, remote));
    // No filter need cover it: RabbitMQ, for one, answers a filter's dots with slashes.
    if (isCoveredBy(this.former) && !isCoveredBy(this.filters)) return;
    try {
      // The filter site/# also covers site itself.
      const local = localPrefix + remote.slice(remote.startsWith(remotePrefix) ? remotePrefix.length : 0);
      const event = eventOf(packet, local, this.context.clock.now());
      const passage = new Passage(this.context.broker.mesh.id, { local, remote }, body, event.headers);
      if (isOld(client) && this.echoes.take(passage.echo)) return;
      if (passage.hasCrossedBefore) return this.looped.add();
      this.received++;
      if (local.startsWith('$tocsin/'))
        return this.session.reject({ topic: local, body }, "Topics under $tocsin/ are the broker's own.");
      const [held] = packet.retain || isOld(client) ? this.session.retained(local) : [];
      if (this.isReplay(client, packet) && held && Buffer.compare(held.body, body) === 0) return;
      // MQTT 3.1.1 marks a value as retained only when it is sent again, so the copy here would otherwise go stale.
      const retained = packet.retain || held?.source === this.source;
      const saved = this.session.publish({ ...event, headers: passage.markedHeaders, retained });
      if (!saved) return;
      // The library acknowledges at once, or else reads nothing more until told to, which would cost a commit for each
      // message. So what it writes is held back until the disk has the event.
      if (packet.qos > 0) client.stream.cork();
      saved.then(() => packet.qos > 0 && client.stream.uncork(), down);
    } catch (error) {
      // Any other refusal is the event's own fault, and it is among the rejected events.
      if (error instanceof UnavailableError) down(error);
    }
  }

  /** Whether the other broker sent it for a new subscription. A device may well publish the same value again later. */
  private isReplay(client: MqttClient, { topic, retain }: IPublishPacket): boolean {
    if (!retain || isOld(client)) return retain;
    const times = this.heard.get(topic) ?? 0;
    // It comes once for each filter that covers it.
    if (times >= this.fresh.filter((filter) => topicMatches(filter, topic)).length) return false;
    this.heard.set(topic, times + 1);
    return true;
  }

  /** The bridges that a broker of MQTT 3.1.1 will send this topic back to. A share may give it to someone else. */
  private hearersOf(topic: string): Bridge[] {
    return [...this.all.open].filter(
      ({ host, filters }) => host === this.host && filters.some((filter) => topicMatches(filter, topic)),
    );
  }

  private async send(
    client: MqttClient,
    { properties: allowed }: IConnackPacket,
    event: TocsinEvent,
    down: Dialling['down'],
  ): Promise<Refusal | void> {
    const topic = this.remoteTopicOf(event);
    if (!isCarriable(topic)) return `MQTT cannot carry the topic ${JSON.stringify(topic)}.`;
    const passage = this.passageOf(event);
    const properties = isOld(client) ? undefined : propertiesOf(event, passage.markedHeaders, this.context.clock.now());
    const qos = event.qos > 0 && allowed?.maximumQoS !== 0 ? 1 : 0;
    const retain = event.retained && allowed?.retainAvailable !== false;
    const hearers = isOld(client) ? this.hearersOf(topic) : [];
    for (const { echoes } of hearers) echoes.expect(passage.echo);
    try {
      await client.publishAsync(topic, Buffer.from(event.body), { qos, retain, properties });
    } catch (error) {
      for (const { echoes } of hearers) echoes.take(passage.echo);
      const refusal = refusalOf(client, error, topic);
      if (refusal) return refusal;
      down(error);
      throw error;
    }
  }
}
