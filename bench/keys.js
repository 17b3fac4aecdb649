// The heap while many short-lived keys come and go, under each detector: npm run bench -- keys [EVENTS] [KEYS]
import { Backtest } from '../broker/kernel/backtest.ts';
import { builtIn } from '../meta-services/index.ts';
import { seeded } from '../conformance/seeded.ts';

const [events = 10_000_000, keys = 1_000_000] = process.argv.slice(2).map(Number);
/** So many keys are alive at once. The events are made up: a thousand a second. */
const ALIVE = 1000;
const PATTERNS = [
  '[id login] [by k] (repeat(failed) [times 3] [within 10s]; accepted) [within 20s] ==> Notify { limit [once-per 5s] }',
  '[id unanswered] [by k] (accepted; !closed) [within 5s]',
  '[id quiet] [by k] silence(failed) [for 15s]',
];
const TOPICS = ['failed', 'failed', 'failed', 'accepted', 'closed'];

function heapMiB() {
  globalThis.gc();
  return Number((process.memoryUsage().heapUsed / 2 ** 20).toFixed(1));
}

const rows = {};
for (const { manifest } of (await builtIn.load()).filter((factory) => factory.manifest.kind === 'detector')) {
  const backtest = await Backtest.open({ loaders: [builtIn], detector: manifest.name });
  for (const pattern of PATTERNS) backtest.add(pattern);
  const random = seeded(1);
  const heaps = {};
  const began = performance.now();
  for (let n = 1; n <= events; n++) {
    backtest.feed({
      topic: TOPICS[random(TOPICS.length)],
      time: n,
      data: { k: Math.floor((n * keys) / events) + random(ALIVE) },
    });
    if (n === events / 10 || n % (events / 4) === 0) heaps[`MiB at ${(100 * n) / events}%`] = heapMiB();
  }
  const perSecond = Math.round((events * 1000) / (performance.now() - began));
  const { matches, droppedKeys } = await backtest.finish();
  rows[manifest.name] = { ...heaps, perSecond, matches, droppedKeys };
}
console.table(rows);
