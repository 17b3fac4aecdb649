import { useState } from 'react';

/** A rate is taken over about this long, which evens out a source that publishes every few seconds. */
const SPAN = 10_000;

type Counts = ReadonlyMap<string, number>;

/** How fast each count rises, in a second. `counts` must be a new object with each answer, and the same between them. */
export function useRates(counts: Counts | undefined, time: number): Counts {
  const [samples, setSamples] = useState<{ counts: Counts; time: number }[]>([]);
  if (counts && samples.at(-1)?.counts !== counts)
    setSamples([
      ...samples.filter((each, index) => each.time > time - SPAN || index === samples.length - 1),
      { counts, time },
    ]);
  const rates = new Map<string, number>();
  for (const [name, count] of samples.at(-1)?.counts ?? []) {
    // A count begins again when its service does.
    const first = samples.find((each) => (each.counts.get(name) ?? Infinity) <= count)!;
    const elapsed = samples.at(-1)!.time - first.time;
    if (elapsed > 0) rates.set(name, ((count - first.counts.get(name)!) * 1000) / elapsed);
  }
  return rates;
}
