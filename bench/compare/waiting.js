// What a million keys take, each with one event waiting.
import { Backtest } from '../../broker/kernel/backtest.ts';
import { builtIn } from '../../meta-services/index.ts';
import { heapBytes } from '../support/measure.js';

const KEYS = 1_000_000;
const LIMIT = 300;
const START = Date.UTC(2026, 0, 15);

async function measure() {
  const before = heapBytes();
  let matches = 0;
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch: () => matches++ });
  backtest.add('[by order] (shop/placed; !shop/paid) [within 1h]');
  for (let key = 0; key < KEYS; key++) {
    const data = { order: `o-${key}`, customer: `c-${key % 9973}`, amount: (key % 40_000) / 100, currency: 'EUR' };
    backtest.feed({ topic: 'shop/placed', time: START + key, body: Buffer.from(JSON.stringify(data)) });
  }
  const mebibytes = (heapBytes() - before) / 2 ** 20;
  await backtest.finish(START + 2 * 3_600_000);
  if (matches !== KEYS) throw new Error(`Only ${matches} of the keys matched in the end.`);
  return mebibytes;
}

export const rows = [
  {
    id: 'waiting',
    work: 'A million keys, each with one event waiting',
    target: `Under ${LIMIT} MiB`,
    async run() {
      const tocsin = await measure();
      const held = { goal: 1, atMost: true, met: tocsin < LIMIT };
      return [
        { what: 'Heap', tocsin, other: LIMIT, otherName: 'the limit', unit: 'MiB', ratio: tocsin / LIMIT, ...held },
      ];
    },
  },
];
