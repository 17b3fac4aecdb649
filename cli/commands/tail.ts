import type { IncomingMessage } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { fromProblemDetails, type EventDetail, type ProblemDetails } from '../../sdk/api/index.ts';
import { parseJson, stringifyJson } from '../../engine/language/index.ts';
import { Connection, MAX_DEPTH, queryOf } from '../connection.ts';
import type { ConnectionFlags, RangeFlags } from '../flags.ts';
import { namesFile, placedIn, readSubscription } from '../input.ts';
import { EXIT, STOP_SIGNALS, UsageError, print, say } from '../output.ts';
import { PastEvents } from '../past-events.ts';

type Flags = ConnectionFlags & RangeFlags & { when?: string; subscription?: string; pattern?: string; count?: number };
type Batches = AsyncGenerator<string[]>;

const PATTERN_SIGN = /[;&|[(<]/;

function eventLine(event: EventDetail): string {
  const { id, topic, source, time, headers, data, untyped, unreadable, body, bodyEncoding } = event;
  const content = unreadable === undefined ? { data, untyped } : { body, bodyEncoding };
  return stringifyJson({ id, topic, source, time, ...(Object.keys(headers).length > 0 && { headers }), ...content });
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

async function* follow(broker: Connection, answer: IncomingMessage, name: string): Batches {
  if (!answer.headers['content-type']?.startsWith('text/event-stream')) throw broker.stranger(answer);
  say(`Following ${name} at ${broker.url}.`);
  for await (const messages of messagesOf(answer)) {
    const end = messages.find(({ event }) => event === 'end');
    yield messages.filter((message) => message !== end).map(({ data }) => data);
    if (end) throw fromProblemDetails(JSON.parse(end.data) as ProblemDetails);
  }
  throw broker.lost();
}

async function* patternLines(broker: Connection, pattern: string): Batches {
  const { text, file } = await readSubscription(pattern);
  const answer = await broker
    .request('/api/watch', { type: 'text/plain; charset=utf-8', content: text })
    .catch((error: unknown) => Promise.reject(placedIn(file, error)));
  yield* follow(broker, answer, 'the pattern');
}

async function* subscriptionLines(broker: Connection, id: string): Batches {
  const answer = await broker.request(`/api/subscriptions/${encodeURIComponent(id)}/stream`);
  yield* follow(broker, answer, `the subscription ${id}`);
}

async function* topicLines(broker: Connection, topic: string, { when, from, to }: Flags): Batches {
  const past = new PastEvents(broker);
  async function* read(range: RangeFlags & { after?: number }): Batches {
    for await (const events of past.read({ topic, when, ...range })) yield events.map(eventLine);
  }
  if (from !== undefined) yield* read({ from, to });
  if (to !== undefined) return;
  // Most of what came meanwhile is read before the stream opens, since the broker holds only so much for one that waits.
  if (from !== undefined) yield* read({ after: past.newest });
  const answer = await broker.request(`/api/stream${queryOf({ topic, when })}`);
  try {
    // The stream has all from now on. What came before it opened is in history, and the two overlap.
    if (from !== undefined) yield* read({ after: past.newest });
    for await (const items of follow(broker, answer, topic)) {
      const events = items.map((item) => parseJson(item, MAX_DEPTH) as unknown as EventDetail);
      yield events.filter(({ sequence }) => from === undefined || sequence > past.newest).map(eventLine);
    }
  } finally {
    answer.destroy();
  }
}

function linesOf(what: string | undefined, flags: Flags): Batches {
  const { subscription, when, from, to } = flags;
  const pattern =
    flags.pattern ?? (what !== undefined && (PATTERN_SIGN.test(what) || namesFile(what)) ? what : undefined);
  if (what !== undefined && (subscription ?? flags.pattern) !== undefined) {
    throw new UsageError('Give a topic, --subscription or --pattern, and only one of them.');
  }
  if (when !== undefined && (subscription ?? pattern) !== undefined) {
    throw new UsageError('--when is for a topic. A pattern has its own conditions, as in A [when value > 90].');
  }
  if (to !== undefined && from === undefined) throw new UsageError('--to needs --from.');
  if (from !== undefined && pattern !== undefined)
    throw new UsageError('--from is for a topic. For the past matches of a pattern, use tocsin backtest --from.');
  if (from !== undefined && subscription !== undefined)
    throw new UsageError(`--from is for a topic. Give that of the matches, such as matches/${subscription}.`);
  const broker = new Connection(flags);
  if (pattern !== undefined) return patternLines(broker, pattern);
  return subscription === undefined ? topicLines(broker, what ?? '#', flags) : subscriptionLines(broker, subscription);
}

export async function run(what: string | undefined, flags: Flags): Promise<void> {
  // Ctrl-C is the usual way to end this.
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(EXIT.done));
  let left = flags.count ?? Infinity;
  for await (const batch of linesOf(what, flags)) {
    const lines = batch.slice(0, left);
    await print(lines);
    if (!(left -= lines.length)) return;
  }
}
