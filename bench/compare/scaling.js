// The cost of an event with 1,000 patterns over 100,000 keys, against 10 over 100. docs/performance.md has the method.
import { Backtest } from '../../broker/kernel/backtest.ts';
import { seeded } from '../../conformance/seeded.ts';
import { builtIn } from '../../meta-services/index.ts';
import { median } from '../support/tocsin.js';

const TARGET = 2;
const EVENTS = 500_000;
const START = Date.UTC(2026, 0, 15);
const KINDS = ['start', 'fault', 'stop'];
/** Each key has an event this often, on average, so that a key goes through the same in both. */
const KEY_PERIOD = 10_000;

const on = (kind, line) => `plant [when line = ${line} AND kind = '${kind}']`;
/** Each reads all three kinds, so every event concerns exactly one pattern. */
const SHAPES = [
  (line) => `(${KINDS.map((kind) => on(kind, line)).join('; ')}) [within 30s]`,
  (line) => `repeat(plant [when line = ${line}]) [times 5] [within 20s]`,
  (line) => `((${on('start', line)} | ${on('fault', line)}); !${on('stop', line)}) [within 1m]`,
  (line) => `(${on('start', line)}; !${on('stop', line)}; ${on('fault', line)}) [within 10s]`,
  (line) => `silence(plant [when line = ${line}]) [for 30s]`,
];

/** Gives the microseconds for an event, once the keys have filled. */
async function measure(patterns, keys) {
  const backtest = await Backtest.open({ loaders: [builtIn] });
  for (let line = 0; line < patterns; line++) {
    const [problem] = backtest.add(`[id p${line}] [by machine] ${SHAPES[line % SHAPES.length](line)}`);
    if (problem) throw new Error(problem.message);
  }
  const random = seeded(keys);
  const bodies = Array.from({ length: 2 * EVENTS }, () => {
    const key = random(keys);
    const data = { line: key % patterns, machine: `m-${key}`, kind: KINDS[random(KINDS.length)], value: random(1000) };
    return JSON.stringify(data);
  });
  function feed(from, to) {
    for (let n = from; n < to; n++) {
      const time = START + Math.floor((n * KEY_PERIOD) / keys);
      backtest.feed({ topic: 'plant', time, body: Buffer.from(bodies[n]), contentType: 'application/json' });
    }
  }
  globalThis.gc();
  feed(0, EVENTS);
  const began = performance.now();
  feed(EVENTS, 2 * EVENTS);
  const micros = ((performance.now() - began) * 1000) / EVENTS;
  const { events, matches, droppedKeys } = await backtest.finish();
  if (events !== 2 * EVENTS || !matches || droppedKeys)
    throw new Error(`The patterns got ${events} events, made ${matches} matches and dropped ${droppedKeys} keys.`);
  return micros;
}

export const rows = [
  {
    id: 'scaling',
    work: '1,000 patterns over 100,000 keys',
    target: `Cost per event within ${TARGET} times that of 10 patterns over 100 keys`,
    async run({ repeats }) {
      const [large, small] = [[], []];
      for (let round = 0; round < Math.min(repeats, 3); round++) {
        small.push(await measure(10, 100));
        large.push(await measure(1000, 100_000));
      }
      const [tocsin, other] = [median(large), median(small)];
      const ratio = tocsin / other;
      const otherName = 'Tocsin with 10 over 100';
      const held = { goal: TARGET, atMost: true, met: ratio <= TARGET };
      return [{ what: 'Cost per event', tocsin, other, otherName, unit: 'µs', ratio, ...held }];
    },
  },
];
