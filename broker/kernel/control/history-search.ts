import type { TocsinEvent } from '../../../sdk/internal.ts';
import { searchArchive } from '../extension.ts';
import type { Kernel } from '../kernel.ts';
import { inSlices } from '../services/slices.ts';
import { readCondition, topicTest } from './event-views.ts';
import type { Caller } from './handlers.ts';

/** So many sequence numbers are read in one step, between which events may flow. */
const STRIDE = 256;

interface Choice {
  topic: string;
  when?: string | undefined;
  source?: string | undefined;
  after?: number | undefined;
  before?: number | undefined;
  limit: number;
}

/** The newest events that fit, newest first: from memory, and then from the topics that are kept on disk. */
export async function searchHistory(
  { pipeline, identity, extensions }: Pick<Kernel, 'extensions' | 'identity' | 'pipeline'>,
  { topic, when, source, after = 0, before = Infinity, limit }: Choice,
  { rights, signal }: Caller,
  also: (event: TocsinEvent) => boolean = () => true,
): Promise<{ found: TocsinEvent[]; newest: number }> {
  const { history, engine } = pipeline;
  const condition = readCondition(when);
  const meets = condition ? engine.repository.condition(condition) : () => true;
  /** The event as the caller may have it, if that fits. */
  const chosen = (whole: TocsinEvent): TocsinEvent | undefined => {
    const event = rights.see(whole);
    return event && meets(event) && also(event) ? event : undefined;
  };
  const onTopic = topicTest(topic);
  const wanted = (each: string, from: string): boolean =>
    (source ?? from) === from && onTopic(each) && rights.mayReadTopic(each);
  const newest = identity.events.last;
  const found: TocsinEvent[] = [];
  let next = Math.min(before, newest + 1);

  function* inMemory(): Generator<void> {
    while (!signal?.aborted) {
      const floor = Math.max(after, (history.oldest ?? Infinity) - 1);
      if (next - 1 <= floor) return;
      const from = Math.max(floor, next - 1 - STRIDE);
      for (const whole of history.read({ after: from, before: next, newestFirst: true }, wanted)) {
        const event = chosen(whole);
        if (event && found.push(event) === limit) return;
      }
      next = from + 1;
      yield;
    }
  }
  await inSlices(inMemory(), (slice) => slice());
  signal?.throwIfAborted();
  const older = { topic, after, before: next, limit: limit - found.length, now: pipeline.now() };
  const fromDisk = await searchArchive(
    extensions,
    older,
    (event) => wanted(event.topic, event.source) && !!chosen(event),
  );
  found.push(...fromDisk.flatMap((event) => chosen(event) ?? []));
  return { found, newest };
}
