import { existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { InputError, TocsinError } from '../../sdk/api/index.ts';
import { MAX_RECORD_SIZE, readAll, type FileEvent } from '../../formats/files/index.ts';
import { plural, stringifyJson } from '../../engine/language/index.ts';
import { Connection } from '../connection.ts';
import type { ConnectionFlags, FileFlags } from '../flags.ts';
import { EventFiles, checkTopic, namesFile } from '../input.ts';
import { UsageError, print, say } from '../output.ts';

type Flags = FileFlags & ConnectionFlags & { type?: string };

/** Each line gives an event's id and time beside its data, which is left as it is. */
const EVENT_LINES = 'application/vnd.tocsin.events+ndjson';
const EVENTS_PER_REQUEST = 500;

async function post(broker: Connection, topic: string, type: string, content: string | Buffer): Promise<string[]> {
  const answer = await broker.request(`/events/${topic.split('/').map(encodeURIComponent).join('/')}`, {
    type,
    content,
  });
  if (answer.statusCode !== 202) throw broker.stranger(answer);
  return ((await json(answer)) as { ids: string[] }).ids;
}

function typeByLook(body: Buffer): string {
  const start = body.toString('utf8', 0, 200).trimStart();
  // A log line such as [warn] disk full is no array.
  return /^(?:\{|\[\s*[[{"])/.test(start)
    ? 'application/json'
    : start.startsWith('<')
      ? 'application/xml'
      : 'text/plain';
}

async function publishOne(words: string[], flags: Flags): Promise<void> {
  const [topic, given, ...extra] = flags.topic === undefined ? words : [flags.topic, ...words];
  if (topic === undefined)
    throw new UsageError('Give a topic and a body, as in tocsin publish plant/temp 21.5, or give files.');
  if (extra.length) throw new UsageError('An event has one body. Put quotes around it.');
  checkTopic(topic);
  if (given?.includes('.') && existsSync(given)) {
    throw new UsageError(`${given} is a file. To publish its records, write tocsin publish --topic ${topic} ${given}`);
  }
  const broker = new Connection(flags);
  const isPiped = given === undefined || given === '-';
  if (isPiped && process.stdin.isTTY) say('Type the body, and end it with Ctrl-D.');
  const body = isPiped
    ? await readAll(process.stdin, MAX_RECORD_SIZE, 'A body can have 16 MiB at most.')
    : Buffer.from(given);
  await print(await post(broker, topic, flags.type ?? typeByLook(body), body));
}

function toLine({ topic, id, time, priority, headers, data, form }: FileEvent): string {
  return stringifyJson({ topic, id, time, priority, headers, data, untyped: form === 'untyped' || undefined });
}

/** Consecutive events, in groups that are small enough for one request. */
function* requestsOf(events: FileEvent[]): Generator<FileEvent[]> {
  let [from, size] = [0, 0];
  for (const [index, event] of events.entries()) {
    if (index > from && (index - from >= EVENTS_PER_REQUEST || size + event.size > MAX_RECORD_SIZE / 16)) {
      yield events.slice(from, index);
      [from, size] = [index, 0];
    }
    size += event.size;
  }
  if (events.length) yield events.slice(from);
}

async function publishFiles(paths: string[], flags: Flags): Promise<void> {
  const files = new EventFiles(paths, { ...flags, timeOptional: true });
  const broker = new Connection(flags);
  let count = 0;
  try {
    for await (const batch of files.read('Publishing')) {
      for (const events of requestsOf(batch)) {
        count += (await post(broker, events[0]!.topic, EVENT_LINES, events.map(toLine).join('\n'))).length;
      }
    }
  } catch (error) {
    if (!count || !(error instanceof TocsinError)) throw error;
    throw new InputError(`${error.message} By then, ${plural(count, 'event')} had been published.`);
  }
  say([`${plural(count, 'event')} published.`, ...files.shortfall].join('\n'));
}

export async function run(words: string[], flags: Flags): Promise<void> {
  await (words[0] !== undefined && namesFile(words[0]) ? publishFiles : publishOne)(words, flags);
}
