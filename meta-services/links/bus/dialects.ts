/** STOMP leaves destinations, windows and durability to each server. This is how each of three has them. */
import { InputError } from '../../../sdk/internal.ts';
import type { Destination } from './destination.ts';

type Headers = Record<string, string>;
type Addressed = Headers & { destination: string };

export interface Dialect {
  send(to: Destination): Addressed;
  /** `window` is in messages. With a name, the subscription is durable. Throws for what the server cannot do. */
  subscribe(from: Destination, window: number, durable?: string): Addressed;
  /** For an UNSUBSCRIBE that removes a durable subscription. */
  remove(durable: string): Headers;
  /** It removes only a subscription that is open. */
  removesOpen?: boolean;
  /** The headers of a SEND that it would take as orders about the destination, which no event may give. */
  declaring?: RegExp;
  /** A message's id, if that is the same when it comes again. */
  idOf(headers: Headers): string | undefined;
  /** The milliseconds in one unit of `timestamp`. */
  tick: number;
  /** For a message that expires at this time, which is so many milliseconds away. */
  expiry(time: number, left: number): Headers;
}

/** Artemis counts its window in bytes. */
const USUAL_MESSAGE = 512;

function refuseOptions(server: string, { options }: Destination, known: string[]): void {
  const other = Object.keys(options).find((name) => !known.includes(name));
  if (other) throw new InputError(`${server} has nothing like consumer.${other}. Take it out of <queueName>.`);
}

function refuseExchange({ kind }: Destination): void {
  if (kind !== 'queue' && kind !== 'topic')
    throw new InputError(`Only RabbitMQ has ${kind}/. Write queue/NAME or topic/NAME.`);
}

const pathOf = ({ kind, name }: Destination): string => `/${kind}/${name}`;

/** Tocsin speaks this too. */
const activeMq: Dialect = {
  send: (to) => (refuseExchange(to), { destination: pathOf(to) }),
  subscribe(from, window, durable) {
    const { selector, ...others } = from.options;
    // It takes options only as headers, and passes over those in the destination without a word.
    const options = Object.entries({ ...others, prefetchSize: String(window) });
    return {
      ...activeMq.send(from),
      ...Object.fromEntries(options.map(([name, value]) => [`activemq.${name}`, value])),
      ...(selector && { selector }),
      ...(durable && activeMq.remove(durable)),
    };
  },
  remove: (durable) => ({ 'activemq.subscriptionName': durable }),
  idOf: (headers) => headers['message-id'],
  tick: 1,
  expiry: (time) => ({ expires: String(time) }),
};

function routingOf(destination: Destination): string {
  refuseExchange(destination);
  return destination.kind === 'queue' ? 'ANYCAST' : 'MULTICAST';
}

/** Unless its acceptor is given prefixes, `/queue/a` would be the name of a topic there. */
const artemis: Dialect = {
  ...activeMq,
  send: (to) => ({ destination: to.name, 'destination-type': routingOf(to) }),
  subscribe(from, window, durable) {
    refuseOptions('Artemis', from, ['prefetchSize', 'selector']);
    const { name, virtualTopic, options } = from;
    return {
      destination: virtualTopic ? `${virtualTopic}::${name}` : name,
      'subscription-type': virtualTopic ? 'MULTICAST' : routingOf(from),
      'consumer-window-size': String(window * USUAL_MESSAGE),
      ...(options.selector && { selector: options.selector }),
      ...(durable && artemis.remove(durable)),
    };
  },
  remove: (durable) => ({ 'durable-subscription-name': durable }),
  // Before the comma stands the consumer's number.
  idOf: (headers) => headers['message-id']?.replace(/^\d+,/, ''),
};

const rabbitMq: Dialect = {
  send: (to) => ({ destination: pathOf(to) }),
  subscribe(from, window, durable) {
    refuseOptions('RabbitMQ', from, ['prefetchSize']);
    // It has no virtual topics, but a durable queue on a topic is the same.
    const virtualTopic = from.kind === 'queue' && from.virtualTopic;
    const queue = virtualTopic ? from.name : durable;
    return {
      destination: virtualTopic ? `/topic/${virtualTopic}` : pathOf(from),
      'prefetch-count': String(window),
      // Behind an exchange the queue would otherwise end with the connection, durable or not.
      ...(queue && { ...rabbitMq.remove(queue), exclusive: 'false' }),
    };
  },
  remove: (durable) => ({ durable: 'true', 'auto-delete': 'false', 'x-queue-name': durable }),
  removesOpen: true,
  declaring: /^(?:(?:durable|auto-delete|exclusive|x-expires|x-message-ttl)$|x-(?:queue|max|dead-letter|stream)-)/,
  // Its message-id names the delivery.
  idOf: (headers) => headers['amqp-message-id'],
  tick: 1000,
  expiry: (_time, left) => ({ expiration: String(Math.min(left, 2 ** 32 - 1)) }),
};

/** By the `server` header of its CONNECTED frame. */
export const dialectOf = (server = ''): Dialect =>
  server.startsWith('RabbitMQ') ? rabbitMq : server.includes('Artemis') ? artemis : activeMq;
