/** STOMP's names for topics and queues: `/topic/a.b` is the topic `a/b`. */
import { InputError, QUEUE_PREFIX, quote } from '../../../sdk/internal.ts';

const MAX_REMEMBERED = 10_000;
const MAX_REMEMBERED_LENGTH = 256;
const WILDCARDS = new Map([
  ['*', '+'],
  ['>', '#'],
]);
const CODE = /%(?:2E|2A|3E|2C|25)/gi;
const NEEDS_CODE = /[.,]|^[*>]$|%(?=2E|2A|3E|2C|25)/gi;

export interface Destination {
  /** A topic or a topic filter. For a queue, the topic of its events. */
  readonly topic: string;
  /** The queue's name, if it is one. */
  readonly queue: string | undefined;
  readonly hasWildcards: boolean;
}

/** Clients name the same few again and again. */
export function remembering<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    let result = known.get(text);
    if (result !== undefined) return result;
    if (known.size >= MAX_REMEMBERED) known.clear();
    result = compute(text);
    // A copy, because a slice of a frame's headers would keep them all in memory.
    if (text.length <= MAX_REMEMBERED_LENGTH) known.set(structuredClone(text), structuredClone(result));
    return result;
  };
}

export function readDestination(text: string): Destination {
  const [, kind, name] = /^\/(topic|queue)\/(.+)$/s.exec(text) ?? [];
  if (name === undefined)
    throw new InputError(`The destination ${quote(text)} is unknown. Write /topic/NAME or /queue/NAME.`);
  // ActiveMQ would take it as a list, so as one name it would keep events from those who wait for them.
  if (name.includes(','))
    throw new InputError(`The destination ${quote(text)} names several. Name one, or write a comma in a name as %2C.`);
  const levels = name.split(/[./]/).map((level) => WILDCARDS.get(level) ?? level.replace(CODE, decodeURIComponent));
  const path = levels.join('/');
  const hasWildcards = levels.includes('+') || levels.includes('#');
  if (kind === 'topic') return { topic: path, queue: undefined, hasWildcards };
  if (hasWildcards)
    throw new InputError(`The queue ${quote(text)} has a wildcard, which only topics may. Name one queue.`);
  return { topic: QUEUE_PREFIX + path, queue: path, hasWildcards };
}

export function spellTopic(topic: string): string {
  const code = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return `/topic/${topic
    .split('/')
    .map((level) => level.replace(NEEDS_CODE, code))
    .join('.')}`;
}
