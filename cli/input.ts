import { statSync, type Stats } from 'node:fs';
import { basename, extname } from 'node:path';
import { InputError, TocsinError, messageOf } from '../sdk/api/index.ts';
import { STDIN, fileName, formatRemark, isEncoding, readDocumentFile, readEvents } from '../formats/files/index.ts';
import type { EventOptions, FileEvent, Remark } from '../formats/files/index.ts';
import { compileLogPattern } from '../formats/files/log-pattern.ts';
import {
  formatProblem,
  isName,
  plural,
  quote,
  topicFault,
  type Problem,
  type Subscription,
} from '../engine/language/index.ts';
import { timesItems } from '../engine/detection/items.ts';
import type { FileFlags } from './flags.ts';
import { EXIT, UsageError, say } from './output.ts';
import { Progress } from './progress.ts';

/** Of bad records, and again of other remarks. The rest are counted. */
export const MAX_REMARKS = 100;
/** Topics such as plant/temp and /plant/temp have slashes too, so only these mark a path. */
const PATH = /^(?:\.\.?[\\/]|~|[a-z]:\\)|\.(?:xml|txt|sub|tocsin|[ct]sv|jsonl?|ndjson|xlsx|log|gz)$/i;

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function sizeOf(path: string): number | undefined {
  const stats = statsOf(path);
  return stats?.isDirectory() ? undefined : stats?.size;
}

/** Whether an argument names a file, be it there or not, as opposed to being a topic or a pattern. */
export function namesFile(argument: string): boolean {
  return argument === STDIN || sizeOf(argument) !== undefined || (PATH.test(argument) && !/[;&|<]/.test(argument));
}

export interface SubscriptionText {
  text: string;
  /** What messages call it. */
  file: string;
  fallbackId: string;
}

export async function readSubscriptionFile(path: string): Promise<SubscriptionText> {
  const text = await readDocumentFile(path, { onRemark: (remark) => say(formatRemark(remark)) });
  const stem = basename(path, extname(path));
  return { text, file: fileName(path), fallbackId: path !== STDIN && isName(stem) ? stem : 'pattern' };
}

export async function readSubscription(argument: string): Promise<SubscriptionText> {
  return namesFile(argument) || /^\/[^;&|<[]*$/.test(argument)
    ? readSubscriptionFile(argument)
    : { text: argument, file: 'pattern', fallbackId: 'pattern' };
}

/** Prints the problems, and gives whether the subscription can run all the same. */
export function reportProblems(problems: Problem[], file: string): boolean {
  for (const problem of problems) say(formatProblem(problem, file));
  const isSound = problems.every(({ severity }) => severity !== 'error');
  if (!isSound) process.exitCode = EXIT.badInput;
  return isSound;
}

/** A broker's refusal of a subscription, with each problem at its place in the file. */
export function placedIn(file: string, error: unknown): Error {
  const problems = error instanceof TocsinError && error.extras.problems;
  return problems ? new InputError(problems.map((each) => formatProblem(each, file)).join('\n')) : (error as Error);
}

export function checkTopic(topic: string): void {
  const fault = topicFault(topic);
  if (fault) throw new UsageError(`The topic ${quote(topic)} ${fault}.`);
}

/** A file's records are timed as the subscription times its events, unless the flags say otherwise. */
export function timeFlagsOf(subscription: Subscription): Pick<FileFlags, 'time' | 'zone'> {
  const { clock, time, zone } = subscription;
  if (clock !== 'event') return {};
  return { zone, time: time?.kind === 'field' && !timesItems(subscription) ? time.path.join('.') : undefined };
}

/** The files of one command, with their progress and their remarks shown on stderr. */
export class EventFiles {
  private readonly counts = { bad: 0, other: 0 };
  /** Of this reading. A second one makes the same remarks, and only those past the first one's are told. */
  private remarks = 0;

  constructor(
    private readonly paths: string[],
    private readonly options: FileFlags & Pick<EventOptions, 'timeOptional' | 'fields'>,
  ) {
    const { topic, encoding, pattern } = options;
    try {
      if (pattern !== undefined) compileLogPattern(pattern);
    } catch (error) {
      throw new UsageError(messageOf(error));
    }
    if (topic !== undefined) checkTopic(topic);
    if (encoding !== undefined && !isEncoding(encoding)) {
      throw new UsageError(`The encoding ${quote(encoding)} is unknown. Give one such as utf-8 or windows-1252.`);
    }
  }

  /** In bytes. Unknown for a pipe. */
  get size(): number | undefined {
    const { paths } = this;
    return paths.includes(STDIN) ? undefined : paths.reduce((sum, path) => sum + (sizeOf(path) ?? 0), 0);
  }

  async *read(label: string): AsyncGenerator<FileEvent[]> {
    const { paths } = this;
    this.remarks = 0;
    const progress = new Progress(label, this.size);
    try {
      yield* readEvents(paths, {
        ...this.options,
        onRemark: (remark) => this.remark(remark),
        onProgress: (bytes) => progress.advance(bytes),
      });
    } finally {
      progress.end();
    }
  }

  /** A pipe can be read only once. */
  get canBeReadAgain(): boolean {
    return this.paths.every((path) => path !== STDIN && statsOf(path)?.isFile());
  }

  /** What a summary must own up to. */
  get shortfall(): string[] {
    const { bad, other } = this.counts;
    const unlisted = bad > MAX_REMARKS ? ` The first ${MAX_REMARKS} are listed above.` : '';
    return [
      ...(bad ? [`Left out: ${plural(bad, 'record')} that could not be read.${unlisted}`] : []),
      ...(other > MAX_REMARKS ? [`Not shown: ${plural(other - MAX_REMARKS, 'more remark')}.`] : []),
    ];
  }

  private remark(remark: Remark): void {
    if (++this.remarks <= this.counts.bad + this.counts.other) return;
    if (remark.bad) process.exitCode = EXIT.badInput;
    if (++this.counts[remark.bad ? 'bad' : 'other'] <= MAX_REMARKS) say(formatRemark(remark));
  }
}
