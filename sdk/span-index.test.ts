import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SpanIndex } from './span-index.ts';

const number = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.double({ noNaN: true }));
const span = fc.tuple(number, number).map(([a, b]) => ({ low: Math.min(a, b), high: Math.max(a, b) }));

test('each span that holds a number is visited once, and none that was removed', () => {
  fc.assert(
    fc.property(fc.array(span, { maxLength: 60, size: 'max' }), fc.array(number), (spans, others) => {
      const index = new SpanIndex();
      for (const each of spans) index.add(each);
      const removed = spans.splice(0, spans.length / 3);
      for (const each of removed) index.remove(each);
      for (const x of [...others, ...spans.flatMap(({ low, high }) => [low, high])]) {
        const visited = [];
        index.visitNear(x, (each) => visited.push(spans.indexOf(each)), undefined);
        const holds = (at) => at < 0 || (spans[at].low <= x && x <= spans[at].high);
        expect(visited.filter(holds).sort((a, b) => a - b)).toEqual([...spans.keys()].filter(holds));
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
