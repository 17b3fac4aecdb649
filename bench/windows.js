// What an event costs in a short window and in a long one, and whether sums drift: npm run bench -- windows [LONG]
import { Backtest } from '../broker/kernel/backtest.ts';
import { seeded } from '../conformance/seeded.ts';
import { builtIn } from '../meta-services/index.ts';

const [long = 1_000_000] = process.argv.slice(2).map(Number);
const [SHORT, TIMED, ROUNDS, DRIFT] = [100, 1_000_000, 3, 10_000_000];
/** None is ever true, so that each event is tested and none makes a match. */
const TESTS = {
  'count, sum, avg': 'count(*) + sum(v) + avg(v) < 0',
  'min, max': 'min(v) > max(v)',
  'stddev, zscore': 'stddev(v) < 0 OR zscore(v) > 100',
  'increase, rate': 'increase(v) + rate(v) < 0',
  slope: 'slope(v) > 1e9',
  median: 'median(v) < 0',
  percentile: 'percentile(v, 99) < 0',
  'top, count(DISTINCT)': 'length(top(user, 3)) > 3 OR count(DISTINCT user) < 0',
};

async function start(text, onMatch) {
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch });
  const problems = backtest.add(text);
  if (problems.length) throw new Error(problems[0].message);
  return backtest;
}

/** Nanoseconds for each event once the window is full: the median of some rounds. The events are made up, one to a millisecond. */
async function costOf(reach, size, test) {
  const backtest = await start(`window(A) [${reach}] [when ${test}]`);
  const random = seeded(1);
  let time = 0;
  function feed(count) {
    const began = performance.now();
    for (let n = 0; n < count; n++)
      backtest.feed({ topic: 'A', time: ++time, data: { v: random(100_000) / 100, user: random(1000) } });
    return ((performance.now() - began) * 1e6) / count;
  }
  feed(Math.max(size, 200_000));
  const rounds = Array.from({ length: ROUNDS }, () => feed(TIMED)).sort((a, b) => a - b);
  const { matches, droppedOccurrences } = await backtest.finish();
  if (matches || droppedOccurrences)
    throw new Error(`${test} gave ${matches} matches, and dropped ${droppedOccurrences} events.`);
  globalThis.gc();
  return rounds[ROUNDS >> 1];
}

const rows = {};
for (const [name, test] of Object.entries(TESTS)) {
  const reachOf = name === 'min, max' ? (size) => `last ${size}` : (size) => `over ${size}ms`;
  const [few, many] = [await costOf(reachOf(SHORT), SHORT, test), await costOf(reachOf(long), long, test)];
  rows[name] = {
    [`ns at ${SHORT}`]: Math.round(few),
    [`ns at ${long}`]: Math.round(many),
    ratio: Number((many / few).toFixed(2)),
  };
}
console.table(rows);

// Values of all sizes pass through, and the last hundred are known. A sum that only adds and subtracts is kept beside it.
let [ours, plain] = [NaN, 0];
const text = `window(A) [last ${SHORT}] [when sum(v) > 0 AND $time = ${DRIFT}] ==> Notify { field [name sum] [value sum(v)] }`;
const backtest = await start(text, ({ fields }) => (ours = fields.sum));
const [random, inside] = [seeded(2), Array(SHORT).fill(0)];
for (let time = 1; time <= DRIFT; time++) {
  const v = time > DRIFT - SHORT ? 0.25 : (random(1000) / 7) * 10 ** random(12);
  plain += v - inside[time % SHORT];
  inside[time % SHORT] = v;
  backtest.feed({ topic: 'A', time, data: { v } });
}
await backtest.finish();
console.table({ [`sum after ${DRIFT} events`]: { right: SHORT / 4, Tocsin: ours, 'a running total': plain } });
