import { useCallback, useRef, useState } from 'react';
import type { Input, Output } from '../../sdk/api/index.ts';
import { failureOf, useRepeat, type Step } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { startOf } from '../ui/range.ts';
import { MAX_LINES, bucketParts, merged, widthFor, type Point } from './buckets.ts';
import type { EventChoice } from './choices.ts';

const MAX_POINTS = 3000;
/** Past this many a second, the newest values are a sample. */
const MOST_PER_POLL = 300;
const MOST_BUCKETS_IN_AN_ANSWER = 10_000;

export interface Series {
  /** Undefined until the first answer. */
  points?: Point[];
  /** With a range: its ends, the width of a bucket, and while it is being read the share that has been. */
  span?: [from: number, to: number];
  width?: number;
  progress?: number;
  notes?: string[];
  error?: string;
  /** The sequence number up to which it is complete. */
  newest?: number;
}

type Ask = (input: Partial<Input<'events.series'>>) => Promise<Output<'events.series'>>;

async function* newestValues(ask: Ask, { points = [], newest: after, notes }: Series): AsyncGenerator<Series> {
  const answer = await ask({ after, limit: after === undefined ? MAX_POINTS : MOST_PER_POLL, seconds: 1 });
  const all = answer.points.length || after === undefined ? [...points, ...answer.points].slice(-MAX_POINTS) : points;
  yield { points: all, newest: answer.newest, notes: after === undefined ? answer.notes : notes };
}

async function* buckets(ask: Ask, old: Series, from: string, to: string | undefined): AsyncGenerator<Series> {
  const now = brokerNow();
  const span: Series['span'] = [startOf(from, now), to ? Date.parse(to) : now];
  const { width = widthFor(span[1] - span[0]), newest: after } = old;
  const limit = MOST_BUCKETS_IN_AN_ANSWER;
  if (after !== undefined) {
    const added = await ask({ from, to, after, limit, every: `${width}ms` });
    const points = merged(old.points!, added.points).filter(({ time }) => time + width > span[0]);
    if (!added.more) return void (yield { ...old, points, span, newest: added.newest });
  }
  let [points, notes]: [Point[], string[]] = [[], []];
  // The broker's time is known only roughly here, and the newest events must not fall off the end.
  const end = to ? span[1] : now + 2000;
  for await (const part of bucketParts((input) => ask({ ...input, limit }), span[0], end, width)) {
    [points, notes] = [[...points, ...part.points], [...new Set([...notes, ...part.notes])]];
    const read =
      part.reached > span[0] ? { progress: (end - part.reached) / (end - span[0]) } : { newest: part.newest };
    yield { points, notes, span, width, ...read };
  }
}

/** A field's newest values, or with a range its buckets. Both follow new events. */
export function useSeries({ topic, source, when, from, to }: EventChoice, value: string, by: string): Series {
  const [series, setSeries] = useState<Series & { asked?: string }>({});
  const latest = useRef(series);
  const asked = JSON.stringify([when, from, to, by]);
  const step = useCallback<Step>(
    async (api, signal) => {
      const show = (next: Series): void => setSeries((latest.current = { ...next, asked }));
      const ask: Ask = (input) => api.call('events.series', { topic, source, when, value, by, ...input }, signal);
      const old = latest.current.asked === asked ? latest.current : {};
      if (old.span && old.error) return;
      try {
        for await (const next of from ? buckets(ask, old, from, to) : newestValues(ask, old)) {
          if (from && new Set(next.points!.map(({ line }) => line)).size > MAX_LINES)
            return show({
              span: next.span,
              error: `There are over ${MAX_LINES} lines. Choose one line, or fewer events.`,
            });
          show(next);
        }
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) show({ error });
      }
    },
    [topic, source, when, from, to, value, by, asked],
  );
  useRepeat(step, 1000);
  return series.asked === asked ? series : {};
}
