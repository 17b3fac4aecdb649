import { expect, test } from 'vitest';
import { START } from '../../test/support/broker.ts';
import { bytes, probedBroker } from '../../test/support/probe.ts';
import { bucketParts, merged } from './buckets.ts';
import { ExportFile } from './export-formats.ts';
import { readRange, tailCommand } from './export-range.ts';

/** A reading a second, which come in no order of time. */
async function readings(count) {
  const { session, api } = await probedBroker();
  for (let n = 0; n < count; n++) {
    const value = (n * 7) % count;
    session.publish({ topic: 't', time: START - 1000 * (count - value), body: bytes(`{"value":${value}}`) });
  }
  return api;
}

test('a range that is too much for one answer is read in parts, and each bucket is whole', async () => {
  const api = await readings(100);
  const ask = (input) => api.call('events.series', { ...input, value: 'value', limit: 3 });
  const parts = [];
  for await (const part of bucketParts(ask, START - 100_000, START, 10_000)) parts.push(part);
  const points = parts.flatMap((part) => part.points).sort((a, b) => a.time - b.time);
  expect(parts.length).toBeGreaterThan(1);
  expect(points).toMatchObject(
    Array.from({ length: 10 }, (_, n) => ({ count: 10, min: 10 * n, value: 10 * n + 4.5, max: 10 * n + 9 })),
  );
  const late = { ...points[0], count: 1, value: 15.5, min: 15.5, max: 15.5 };
  expect(merged(points, [late])[0]).toMatchObject({ count: 11, min: 0, value: 5.5, max: 15.5 });
});

test('an export has the whole range, or says why and where it ended', async () => {
  const api = await readings(2500);
  async function read(goesOn, maxBytes?) {
    const file = new ExportFile();
    const parts = { file, list: (input) => api.call('events.list', input), whole: async (event) => event, goesOn };
    return { ...(await readRange({ topic: 't' }, parts, maxBytes)), count: file.count };
  }
  const whole = await read(() => true);
  expect([whole.count, whole.cut, whole.notes]).toEqual([2500, undefined, []]);
  expect(await read(() => false)).toMatchObject({ count: 1000, cut: 'stopped', last: expect.any(String) });
  expect(await read(() => true, 0)).toMatchObject({ count: 0, cut: 'full' });
  expect(tailCommand({ topic: 'a/#', when: "k = 'x'", from: 'F' }, 'N')).toBe(
    String.raw`tocsin tail 'a/#' --when 'k = '\''x'\''' --from F --to N`,
  );
});
