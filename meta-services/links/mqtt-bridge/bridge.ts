import { randomBytes } from 'node:crypto';
import { connect, type IConnackPacket, type IPublishPacket, type MqttClient } from 'mqtt';
import {
  Forwarder,
  Line,
  RecurringFault,
  UnavailableError,
  messageOf,
  socketFault,
  stringifyJson,
  topicMatches,
  type BrokerContext,
  type Dialling,
  type Disposable,
  type LinkPeer,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { readAuthority } from '../../../sdk/node/internal.ts';
import { eventOf, isCarriable, propertiesOf } from './mapping.ts';
import { isBothWays, nameOf, readUrl, type Remote } from './settings.ts';

const SESSIONS = 'sessions';
const SESSION_SECONDS = 86_400;
const WINDOW = 200;
/** A refusal of the protocol's version, in MQTT 3.1.1 and in MQTT 5. */
const OLD_BROKER = [1, 0x84];
/** The reasons for refusing a message that may pass: an error with no name, and a full quota. */
const PASSING = [0x80, 0x83, 0x97];

/** What the other broker knows this bridge by, and holds for it. */
interface Kept {
  clientId: string;
  filters: string[];
}

/** One other broker. Either side's message is acknowledged only when it is safe on the other. */
export class Bridge {
  private readonly source: string;
  private readonly session: Session;
  private readonly outgoing: Forwarder | undefined;
  private readonly line: Line;
  private readonly filters: string[];
  private version: 4 | 5 = 5;
  private received = 0;
  /** The filters that this connection subscribed to, which brings their retained values. */
  private fresh: string[] = [];
  /** How often each topic's retained value has come since. */
  private readonly heard = new Map<string, number>();

  static async open(context: BrokerContext, remote: Remote): Promise<Bridge> {
    const kept = (await context.broker.storage.list<Kept>(SESSIONS)).get(nameOf(remote));
    const fresh = { clientId: `tocsin${randomBytes(8).toString('hex')}`, filters: [] };
    return new Bridge(context, remote, kept ?? fresh, await readAuthority(remote.ca));
  }

  private constructor(
    private readonly context: BrokerContext,
    private readonly remote: Remote,
    private kept: Kept,
    private readonly ca: Buffer | undefined,
  ) {
    const name = nameOf(remote);
    this.source = `mqtt-bridge:${name}`;
    this.filters = remote.in.map((filter) => remote.remotePrefix + filter);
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
        if (event.source !== this.source && event !== last) this.outgoing!.add((last = event));
      };
      this.session.subscribe({ topic: remote.localPrefix + filter, durable: true, receive });
    }
    this.line = new Line(context, name, (dialling) => this.dial(dialling));
  }

  describe(): LinkPeer {
    const { remote, line, outgoing, received } = this;
    return {
      ...{
        name: nameOf(remote),
        kind: 'mqtt',
        address: readUrl(remote.url).href,
        state: line.state,
        error: line.error,
        received,
      },
      ...(outgoing?.counts ?? { sent: 0, waiting: 0 }),
      carries: [...remote.in.map((filter) => `in: ${filter}`), ...remote.out.map((filter) => `out: ${filter}`)],
    };
  }

  private dial({ up, down }: Dialling): Disposable {
    const { username, password, persistent, clientId = this.kept.clientId } = this.remote;
    const client = connect(readUrl(this.remote.url).href, {
      ...{ username, password, clientId, ca: this.ca, clean: !persistent, protocolVersion: this.version },
      ...{ reconnectPeriod: 0, resubscribe: false, connectTimeout: 10_000, keepalive: 30 },
      properties: { sessionExpiryInterval: persistent ? SESSION_SECONDS : 0, receiveMaximum: 1000 },
    });
    let [sending, open] = [undefined as Disposable | undefined, true];
    client.on('message', (_topic, _payload, packet) => open && this.take(client, packet, down));
    client.on('close', () =>
      down('The connection has closed. If it never opens, see that the address is that of MQTT.'),
    );
    client.on('disconnect', ({ reasonCode }) =>
      down(`The other broker has disconnected, with the reason ${reasonCode}.`),
    );
    client.on('error', (error) => {
      if (this.version === 5 && 'code' in error && OLD_BROKER.includes(Number(error.code))) this.version = 4;
      down(socketFault(error));
    });
    client.on('connect', (connack) => {
      this.subscribe(client, connack.sessionPresent).then(() => {
        if (!open) return;
        const window = Math.min(connack.properties?.receiveMaximum ?? WINDOW, WINDOW);
        sending = this.outgoing?.attach({ window, send: (event) => this.send(client, connack, event, down) });
        up();
      }, down);
    });
    return {
      dispose() {
        open = false;
        sending?.dispose();
        // By force, which drops the acknowledgements that are being held back.
        client.end(true);
      },
    };
  }

  private async subscribe(client: MqttClient, isKept: boolean): Promise<void> {
    const { filters, kept, remote, context } = this;
    if (this.version === 4 && isBothWays(remote))
      throw new Error(
        'It speaks only MQTT 3.1.1, which would send back what it is sent. Let in and out cover different topics.',
      );
    this.fresh = filters.filter((filter) => !isKept || !kept.filters.includes(filter));
    this.heard.clear();
    const stale = kept.filters.filter((filter) => !filters.includes(filter));
    if (stale.length) await client.unsubscribeAsync(stale);
    // Its own messages are not sent back, and retained ones come only with a new subscription.
    const options = this.version === 5 ? ({ qos: 1, nl: true, rap: true, rh: 1 } as const) : ({ qos: 1 } as const);
    for (const filter of this.fresh)
      await client.subscribeAsync(filter, options).catch((error: unknown) => {
        throw new Error(`It refuses the subscription to ${filter}: ${messageOf(error)}`);
      });
    context.broker.storage.put(SESSIONS, nameOf(remote), (this.kept = { clientId: kept.clientId, filters }));
  }

  private take({ stream }: MqttClient, packet: IPublishPacket, down: Dialling['down']): void {
    const { localPrefix, remotePrefix } = this.remote;
    // A session may still hold messages of a filter that has been taken out of the settings.
    if (!this.filters.some((filter) => topicMatches(filter, packet.topic))) return;
    this.received++;
    try {
      const topic = localPrefix + packet.topic.slice(remotePrefix.length);
      if (topic.startsWith('$tocsin/'))
        return this.session.reject(
          { topic, body: packet.payload as Buffer },
          "Topics under $tocsin/ are the broker's own.",
        );
      const [held] = packet.retain || this.version === 4 ? this.session.retained(topic) : [];
      if (this.isReplay(packet) && held && Buffer.compare(held.body, packet.payload as Buffer) === 0) return;
      const event = eventOf(packet, topic, this.context.clock.now());
      // MQTT 3.1.1 marks a value as retained only when it is sent again, so the copy here would otherwise go stale.
      const saved = this.session.publish(held?.source === this.source ? { ...event, retained: true } : event);
      if (!saved) return;
      // The library acknowledges at once, or else reads nothing more until told to, which would cost a commit for each
      // message. So what it writes is held back until the disk has the event.
      if (packet.qos > 0) stream.cork();
      saved.then(() => packet.qos > 0 && stream.uncork(), down);
    } catch (error) {
      // Any other refusal is the event's own fault, and it is among the rejected events.
      if (error instanceof UnavailableError) down(error);
    }
  }

  /** Whether the other broker sent it for a new subscription. A device may well publish the same value again later. */
  private isReplay({ topic, retain }: IPublishPacket): boolean {
    if (!retain || this.version === 4) return retain;
    const times = this.heard.get(topic) ?? 0;
    // It comes once for each filter that covers it.
    if (times >= this.fresh.filter((filter) => topicMatches(filter, topic)).length) return false;
    this.heard.set(topic, times + 1);
    return true;
  }

  private async send(
    client: MqttClient,
    { properties: allowed }: IConnackPacket,
    event: TocsinEvent,
    down: Dialling['down'],
  ): Promise<string | void> {
    const { localPrefix, remotePrefix } = this.remote;
    const topic = remotePrefix + event.topic.slice(localPrefix.length);
    const properties = this.version === 5 ? propertiesOf(event, this.context.clock.now()) : undefined;
    const size = event.body.length + Buffer.byteLength(topic + stringifyJson(properties));
    if (!isCarriable(topic)) return `MQTT cannot carry the topic ${JSON.stringify(topic)}.`;
    if (size > (allowed?.maximumPacketSize ?? Infinity)) return `An event on ${topic} is larger than it takes.`;
    const qos = event.qos > 0 && allowed?.maximumQoS !== 0 ? 1 : 0;
    const retain = event.retained && allowed?.retainAvailable !== false;
    try {
      await client.publishAsync(topic, Buffer.from(event.body), { qos, retain, properties });
    } catch (error) {
      const { code } = error as { code?: unknown };
      if (typeof code === 'number' && !PASSING.includes(code))
        return `It refuses an event on ${topic}: ${messageOf(error).replace(/^Publish error: /, '')}.`;
      down(error);
      throw error;
    }
  }
}
