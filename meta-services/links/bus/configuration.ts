/** Reads the bus's XML file. Names ignore case, and each fault is given with its line. */
import {
  InputError,
  TextError,
  formatProblem,
  messageOf,
  problemAt,
  quote,
  readXml,
  suggest,
  topicFault,
  topicFilterFault,
  type Document,
  type Element,
} from '../../../sdk/internal.ts';
import { isBroadcast, readDestination, type Destination } from './destination.ts';

export interface Endpoint {
  /** As the file writes it. */
  name: string;
  url: string;
  host: string;
  port: number;
  tls: boolean;
  virtualHost: string;
  destination: Destination;
  /** For a consumer, the topic of its events; for a producer, the filter of those that it sends. */
  topic: string;
  connectTimeout: number;
  reconnectInterval: number;
  connections: number;
  rate: number;
}

export interface Pooling {
  batchSize: number;
  /** Milliseconds that a batch waits to fill. */
  scheduleWait: number;
  corePoolSize: number;
  maximumPoolSize: number;
  maxQueueSize: number;
  keepAliveTime: number;
  rate: number;
}

export interface ConsumerQueue extends Endpoint, Pooling {
  /** For a topic: whether the server keeps what comes while the bus is away. */
  durable: boolean;
  /** How many earlier consumers read the same destination of the same server. */
  ordinal: number;
  retries: number;
  handlers: string[];
  /** The name of the producer that its replies go to. */
  replyTo: string | undefined;
}

export interface BusConfiguration {
  /** Milliseconds before it starts. */
  delay: number;
  consumers: ConsumerQueue[];
  producers: Endpoint[];
}

const ENDPOINT = ['url', 'queueName', 'topic', 'connectTimeout', 'reconnectInterval'];
const CONSUMER = [...ENDPOINT, 'batchSize', 'receiveWaitNum', 'logicBeanName', 'thread', 'replyTo', 'durable'];
const THREAD = [
  'corePoolSize',
  'maximumPoolSize',
  'maxQueueSize',
  'connectNum',
  'rate',
  'scheduleWait',
  'keepAliveTime',
];
const PRODUCER = [...ENDPOINT, 'threadNum', 'threadRate', 'scheduleWait'];
const MAX_CONNECTIONS = 64;
/** All that one consumer may hold in memory at once. */
const MAX_HELD = 100_000;

/** One element, whose children have the given names. Only `list` may come more than once. */
class Part {
  private readonly children = new Map<string, Element[]>();

  constructor(
    private readonly document: Document,
    readonly element: Element | undefined,
    names: string[],
    list?: string,
  ) {
    if (element?.text?.trim()) this.refuse(element, `<${element.tag}> holds text. Put it in <${names[0]}>.`);
    for (const child of element?.children ?? []) {
      const tag = child.tag.toLowerCase().replace('maxmum', 'maximum');
      const name = names.find((each) => each.toLowerCase() === tag);
      if (!name)
        return this.refuse(
          child,
          `<${element!.tag}> takes no <${child.tag}>. ${suggest(child.tag, names, (each) => `<${each}>`)}`,
        );
      if (this.children.has(name) && name !== list) this.refuse(child, `<${child.tag}> is given twice. Keep one.`);
      this.children.set(name, [...this.all(name), child]);
    }
  }

  refuse(element: Element | undefined, message: string): never {
    const { start, end } = this.document.spans.get(element ?? this.element ?? this.document.root)!.name;
    throw new TextError(message, start, end);
  }

  all(name: string): Element[] {
    return this.children.get(name) ?? [];
  }

  part(name: string, names: string[], list?: string): Part {
    return new Part(this.document, this.all(name)[0], names, list);
  }

  /** The `<queue>` elements inside the child of this name. */
  queues(name: string, names: string[]): Part[] {
    return this.part(name, ['queue'], 'queue')
      .all('queue')
      .map((element) => new Part(this.document, element, names));
  }

  text(name: string): string | undefined {
    return this.all(name)[0]?.text?.trim() || undefined;
  }

  needed(name: string): string {
    return this.text(name) ?? this.refuse(this.all(name)[0], `This <queue> needs a <${name}>.`);
  }

  /** What `reader` throws is given with the element's place. */
  read<Value>(name: string, reader: (text: string) => Value): Value {
    const text = this.needed(name);
    try {
      return reader(text);
    } catch (error) {
      return this.refuse(this.all(name)[0], messageOf(error));
    }
  }

  flag(name: string, usual: boolean): boolean {
    const text = this.text(name)?.toLowerCase() ?? String(usual);
    if (text === 'true' || text === 'false') return text === 'true';
    return this.refuse(this.all(name)[0], `<${name}> must be true or false, not ${quote(text)}.`);
  }

  number(name: string, usual: number, least = 1, most = 1e9): number {
    const text = this.text(name);
    if (text === undefined) return usual;
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    return this.refuse(
      this.all(name)[0],
      `<${name}> must be a whole number from ${least} to ${most}, not ${quote(text)}.`,
    );
  }
}

function endpointOf(queue: Part, faultOf: typeof topicFault): Omit<Endpoint, 'connections' | 'rate'> {
  const [url, name] = [queue.needed('url'), queue.needed('queueName')];
  const address = URL.canParse(url) ? new URL(url) : undefined;
  if (!address?.hostname || !/^(?:tcp|ssl|stomp(?:\+ssl)?):$/.test(address.protocol) || address.username)
    return queue.refuse(
      queue.all('url')[0],
      'Write the address of a STOMP port, such as tcp://127.0.0.1:61613, or ssl:// for TLS.',
    );
  const destination = queue.read('queueName', readDestination);
  const topic = queue.text('topic') ?? `bus/${destination.name}`;
  const fault = topic.startsWith('$') ? 'starts with $. Remove that' : faultOf(topic);
  if (fault) queue.refuse(queue.all('topic')[0] ?? queue.all('queueName')[0], `The topic ${quote(topic)} ${fault}.`);
  return {
    ...{ name, url, topic, destination, tls: address.protocol.includes('ssl') },
    virtualHost: queue.read('url', () => decodeURIComponent(address.pathname.slice(1))) || '/',
    ...{ host: address.hostname.replace(/[[\]]/g, ''), port: Number(address.port || 61_613) },
    connectTimeout: queue.number('connectTimeout', 3000),
    reconnectInterval: queue.number('reconnectInterval', 1000),
  };
}

function producerOf(queue: Part): Endpoint {
  // A producer sends at once, so its wait is only checked.
  queue.number('scheduleWait', 0, 0);
  const connections = queue.number('threadNum', 1, 1, MAX_CONNECTIONS);
  const endpoint = endpointOf(queue, topicFilterFault);
  if (Object.keys(endpoint.destination.options).length)
    queue.refuse(queue.all('queueName')[0], 'Destination options are for consumers. Take out the ? and what follows.');
  return { ...endpoint, connections, rate: queue.number('threadRate', Infinity) };
}

function consumerOf(queue: Part, paired: Endpoint | undefined, producers: Endpoint[]): Omit<ConsumerQueue, 'ordinal'> {
  const [thread, chain] = [queue.part('thread', THREAD), queue.part('logicBeanName', ['value'], 'value')];
  const corePoolSize = thread.number('corePoolSize', 1, 1, 1000);
  const pooling = {
    corePoolSize,
    maximumPoolSize: thread.number('maximumPoolSize', corePoolSize, corePoolSize, 1000),
    maxQueueSize: thread.number('maxQueueSize', 1, 0),
    keepAliveTime: thread.number('keepAliveTime', 1000, 0),
    batchSize: queue.number('batchSize', 100),
    scheduleWait: thread.number('scheduleWait', 30, 0),
    rate: thread.number('rate', Infinity),
  };
  if (pooling.batchSize * (pooling.maximumPoolSize + pooling.maxQueueSize) > MAX_HELD)
    queue.refuse(
      queue.all('batchSize')[0],
      `Its batches could hold over ${MAX_HELD} messages at once. Make them smaller or fewer.`,
    );
  const [replyTo = paired?.name, names] = [queue.text('replyTo'), producers.map(({ name }) => name)];
  if (replyTo !== undefined && !names.includes(replyTo))
    queue.refuse(queue.all('replyTo')[0], `No producer has the queue ${quote(replyTo)}. ${suggest(replyTo, names)}`);
  const [endpoint, connections] = [endpointOf(queue, topicFault), thread.number('connectNum', 1, 1, MAX_CONNECTIONS)];
  const isTopic = isBroadcast(endpoint.destination);
  return {
    ...{ ...endpoint, ...pooling, replyTo },
    durable: queue.flag('durable', true) && isTopic,
    // Each connection to a topic would get every message.
    connections: isTopic ? 1 : connections,
    retries: queue.number('receiveWaitNum', 3, 0),
    handlers: chain
      .all('value')
      .map((value) => value.text?.trim() || chain.refuse(value, 'This <value> names no handler.')),
  };
}

export const sourceOf = ({ host, port, virtualHost, destination }: Endpoint): string =>
  JSON.stringify([host, port, virtualHost, destination.kind, destination.name]);

export function readBusConfiguration(written: string, file: string): BusConfiguration {
  const text = written.replace(/\r\n?/g, '\n');
  try {
    const document = readXml(text);
    if (document.root.tag.toLowerCase() !== 'bus')
      throw new TextError(`The outermost tag must be <Bus>, not <${document.root.tag}>.`);
    const bus = new Part(document, document.root, ['lazyTime', 'Consumers', 'Producers']);
    const producing = bus.queues('Producers', PRODUCER);
    const producers = producing.map(producerOf);
    const twice = producers.findIndex(({ name }, index) => producers.findIndex((each) => each.name === name) < index);
    if (twice >= 0) bus.refuse(producing[twice]!.element, 'An earlier producer has the same <queueName>. Keep one.');
    const consumers = bus
      .queues('Consumers', CONSUMER)
      .map((queue, index) => consumerOf(queue, producers[producers.length === 1 ? 0 : index], producers))
      .map((queue, index, all) => ({
        ...queue,
        ordinal: all.slice(0, index).filter((each) => sourceOf(each) === sourceOf(queue)).length,
      }));
    if (!consumers.length && !producers.length)
      bus.refuse(undefined, 'It has no <queue>. Put one in <Consumers> or <Producers>.');
    return { delay: 1000 * bus.number('lazyTime', 0, 0, 86_400), consumers, producers };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new InputError(formatProblem(problemAt(text, error.span, error.message), file));
  }
}
