/** Long work is done in slices, so that the window goes on answering. */
import { startTransition, useEffect, useState } from 'react';

const SLICE = 12;
const NEW_ROWS_IN_A_FRAME = 20;
/** A window that is out of sight draws no frames. */
const LONGEST_FRAME = 50;

/** Work that may be paused wherever it yields. */
export type Work<Result> = Generator<void, Result>;

/** Unlike a timer, it is not slowed in a hidden tab. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(undefined);
  return new Promise((resolve) => (port1.onmessage = () => (port1.close(), resolve())));
}

/** Resolves once the next frame has been laid out and painted. */
export async function afterFrame(): Promise<void> {
  if (document.hidden) return;
  await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, LONGEST_FRAME)));
  await nextTask();
}

let turns = Promise.resolve();

/**
 * Sets state, in order and in a frame of its own. The panes of a view get their answers together, and the browser would
 * lay them all out in one task. As a transition, React renders it in slices, and lets the user's input go first.
 */
export function showInTurn(setState: () => void): void {
  turns = turns
    .then(() => startTransition(setState))
    .then(nextTask)
    .then(afterFrame);
}

/** How many of the rows with these keys to show now. Many new ones come over a few frames, since their layout cannot be sliced. */
export function useGradually(keys: (string | number)[]): number {
  const [known, setKnown] = useState<ReadonlySet<string | number>>(new Set());
  const fresh = keys.filter((key) => !known.has(key));
  const count = fresh.length > NEW_ROWS_IN_A_FRAME ? keys.indexOf(fresh[NEW_ROWS_IN_A_FRAME]!) : keys.length;
  const learnt = fresh.length > 0 && JSON.stringify(keys.slice(0, count));
  useEffect(() => {
    if (learnt) void afterFrame().then(() => showInTurn(() => setKnown(new Set(JSON.parse(learnt) as typeof keys))));
  }, [learnt]);
  return count;
}

export function* inBatches<Item>(items: Item[], size: number, take: (batch: Item[], from: number) => void): Work<void> {
  for (let from = 0; from < items.length; from += size) yield take(items.slice(from, from + size), from);
}

export function* mapped<Item, Made>(items: Item[], make: (item: Item) => Made): Work<Made[]> {
  const made: Made[] = [];
  for (const item of items) yield void made.push(make(item));
  return made;
}

export async function inSlices<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (let began = performance.now(); ;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() - began < SLICE) continue;
    await nextTask();
    signal?.throwIfAborted();
    began = performance.now();
  }
}

/** The last result stays until that of a new `start` is there. */
export function useSliced<Result>(start: (() => Work<Result>) | undefined): Result | undefined {
  const [result, setResult] = useState<Result>();
  useEffect(() => {
    if (!start) return;
    const controller = new AbortController();
    const { signal } = controller;
    nextTask()
      .then(async () => {
        const made = await inSlices(start(), signal);
        if (!signal.aborted) setResult(made);
      })
      .catch((error: unknown) => signal.aborted || reportError(error));
    return () => controller.abort();
  }, [start]);
  if (!start && result !== undefined) setResult(undefined);
  return start && result;
}
