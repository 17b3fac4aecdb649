/** Reads a `<queueName>`, as STOMP or a JMS program would write it. */
import { InputError, quote, suggest } from '../../../sdk/internal.ts';

export interface Destination {
  /** The last two are RabbitMQ's. */
  kind: 'queue' | 'topic' | 'exchange' | 'amq/queue';
  name: string;
  /** For the queue of one consumer of a virtual topic: that topic. */
  virtualTopic: string | undefined;
  /** ActiveMQ's destination options, without `consumer.`. */
  options: Record<string, string>;
}

const FLAG = { pattern: /^(?:true|false)$/, words: 'true or false' };
const OPTIONS: Record<string, { pattern: RegExp; words: string }> = {
  prefetchSize: { pattern: /^[1-9]\d{0,8}$/, words: 'a whole number from 1' },
  selector: { pattern: /\S/, words: 'a selector' },
  priority: { pattern: /^(?:\d\d?|1[01]\d|12[0-7])$/, words: 'a whole number from 0 to 127' },
  maximumPendingMessageLimit: { pattern: /^\d{1,9}$/, words: 'a whole number' },
  ...{ exclusive: FLAG, retroactive: FLAG, noLocal: FLAG, dispatchAsync: FLAG },
};

function readOption([written, value]: [string, string]): [string, string] {
  const known = Object.keys(OPTIONS).map((name) => `consumer.${name}`);
  if (!known.includes(written))
    throw new InputError(`There is no destination option ${quote(written)}. ${suggest(written, known)}`);
  const name = written.slice('consumer.'.length);
  if (!OPTIONS[name]!.pattern.test(value))
    throw new InputError(`${written} must be ${OPTIONS[name]!.words}, not ${quote(value)}.`);
  return [name, value];
}

export function readDestination(text: string): Destination {
  const [, given, name = '', query] = /^\/?(?:(queue|topic|exchange|amq\/queue)(?::\/)?\/)?([^?]*)(?:\?(.*))?$/s.exec(
    text,
  )!;
  if (!name) throw new InputError(`${quote(text)} has no name. Write it like queue/orders.`);
  const kind = (given ?? (name.startsWith('VirtualTopic.') ? 'topic' : 'queue')) as Destination['kind'];
  const [, virtualTopic] = /^Consumer\.[^.]+\.(VirtualTopic\..+)$/s.exec(name) ?? [];
  if (virtualTopic && kind === 'topic')
    throw new InputError(`A virtual topic's consumer reads from a queue. Write queue/${name}.`);
  return { kind, name, virtualTopic, options: Object.fromEntries([...new URLSearchParams(query)].map(readOption)) };
}

/** Whether each subscription gets its own copy of a message, and none while it is away unless it is durable. */
export const isBroadcast = ({ kind }: Destination): boolean => kind === 'topic' || kind === 'exchange';
