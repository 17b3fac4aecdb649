import type { IncomingMessage } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import {
  InputError,
  TocsinError,
  UnavailableError,
  fromProblemDetails,
  type EventDetail,
  type ProblemDetails,
} from '../../sdk/api/index.ts';
import { formatProblem, parseJson, stringifyJson } from '../../engine/language/index.ts';
import { Connection } from '../connection.ts';
import type { ConnectionFlags } from '../flags.ts';
import { namesFile, readSubscription } from '../input.ts';
import { EXIT, STOP_SIGNALS, UsageError, print, say } from '../output.ts';

type Flags = ConnectionFlags & { when?: string; subscription?: string; pattern?: string; count?: number };

/** An event may be a match, which holds events in its turn. */
const MAX_DEPTH = 1000;
const PATTERN_SIGN = /[;&|[(<]/;

interface Stream {
  answer: IncomingMessage;
  name: string;
  toLine: (data: string) => string;
}

function eventLine(text: string): string {
  const event = parseJson(text, MAX_DEPTH) as unknown as EventDetail;
  const { id, topic, source, time, headers, data, unreadable, body, bodyEncoding } = event;
  const content = unreadable === undefined ? { data } : { body, bodyEncoding };
  return stringifyJson({ id, topic, source, time, ...(Object.keys(headers).length > 0 && { headers }), ...content });
}

async function followPattern(broker: Connection, pattern: string): Promise<Stream> {
  const { text, file } = await readSubscription(pattern);
  try {
    const answer = await broker.request('/api/watch', { type: 'text/plain; charset=utf-8', content: text });
    return { answer, name: 'the pattern', toLine: String };
  } catch (error) {
    const problems = error instanceof TocsinError && error.extras.problems;
    throw problems ? new InputError(problems.map((problem) => formatProblem(problem, file)).join('\n')) : error;
  }
}

async function follow(what: string | undefined, flags: Flags): Promise<Stream & { broker: Connection }> {
  const { subscription, when } = flags;
  const pattern =
    flags.pattern ?? (what !== undefined && (PATTERN_SIGN.test(what) || namesFile(what)) ? what : undefined);
  if (what !== undefined && (subscription ?? flags.pattern) !== undefined) {
    throw new UsageError('Give a topic, --subscription or --pattern, and only one of them.');
  }
  if (when !== undefined && (subscription ?? pattern) !== undefined) {
    throw new UsageError('--when is for a topic. A pattern has its own conditions, as in A [when value > 90].');
  }
  const broker = new Connection(flags);
  if (pattern !== undefined) return { broker, ...(await followPattern(broker, pattern)) };
  if (subscription !== undefined) {
    const answer = await broker.request(`/api/subscriptions/${encodeURIComponent(subscription)}/stream`);
    return { broker, answer, name: `the subscription ${subscription}`, toLine: String };
  }
  const topic = what ?? '#';
  const query = new URLSearchParams({ topic, ...(when !== undefined && { when }) });
  return { broker, answer: await broker.request(`/api/stream?${query.toString()}`), name: topic, toLine: eventLine };
}

async function* messagesOf(answer: IncomingMessage): AsyncGenerator<EventSourceMessage[]> {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    for await (const chunk of answer.setEncoding('utf8')) {
      parser.feed(chunk as string);
      yield messages.splice(0);
    }
  } catch {
    // A broken connection ends the stream as a closed one does, and the caller says so.
  }
}

export async function run(what: string | undefined, flags: Flags): Promise<void> {
  // Ctrl-C is the usual way to end this.
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(EXIT.done));
  const { broker, answer, name, toLine } = await follow(what, flags);
  if (!answer.headers['content-type']?.startsWith('text/event-stream')) throw broker.stranger(answer);
  say(`Following ${name} at ${broker.url}.`);
  let left = flags.count ?? Infinity;
  for await (const messages of messagesOf(answer)) {
    const end = messages.find(({ event }) => event === 'end');
    const lines = messages
      .filter((message) => message !== end)
      .slice(0, left)
      .map(({ data }) => toLine(data));
    await print(lines);
    if (!(left -= lines.length)) return;
    if (end) throw fromProblemDetails(JSON.parse(end.data) as ProblemDetails);
  }
  throw new UnavailableError(`The connection to ${broker.url} is lost.`);
}
