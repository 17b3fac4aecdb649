/** Long work is done in slices, so that the window goes on answering. */
import { useEffect, useState } from 'react';

const SLICE = 12;

/** Work that may be paused wherever it yields. */
export type Work<Result> = Generator<void, Result>;

/** Unlike a timer, it is not slowed in a hidden tab. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(undefined);
  return new Promise((resolve) => (port1.onmessage = () => (port1.close(), resolve())));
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
