import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { settle } from './settle.ts';
import { TimeSorter } from './sort.ts';

test('the sort is by time and keeps the order of ties, however little memory it has', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(20), { size: 'medium' }), fc.integer({ min: 1, max: 30_000 }), (times, memoryLimit) => {
      const items = times.map((time, index) => ({ time, size: 1, index: BigInt(index) }));
      const sorter = new TimeSorter(memoryLimit);
      for (const item of items) sorter.add(item);
      expect([...sorter.sorted()].flat()).toEqual(items.toSorted((a, b) => a.time - b.time));
      expect(sorter.moved).toBe(
        times.filter((time, index) => times.slice(0, index).some((other) => other > time)).length,
      );
      sorter.close();
    }),
  );
});

test('records held back past the memory limit come out whole and in order', async () => {
  const batches = Array.from({ length: 10 }, (_, line) => [{ line, data: { line }, untyped: true, size: 1 }]);
  const question = {
    doubt: undefined,
    hear: ([{ line }]) => (question.doubt = line > 0 && line < 8 ? 'open' : undefined),
  };
  expect(await Readable.from(settle(Readable.from(batches), question, 500)).toArray()).toEqual(batches);
});
