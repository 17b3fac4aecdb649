// The detectors against each other, on made-up events: npm run bench -- detectors [EVENTS]
import { Backtest } from '../broker/kernel/backtest.ts';
import { seeded } from '../conformance/seeded.ts';
import { builtIn } from '../meta-services/index.ts';
import { median } from './support/tocsin.js';

const [count = 100_000] = process.argv.slice(2).map(Number);
const ROUNDS = 3;

/** Each is a pattern, how many keys there are, and the topics that events are drawn from. An event comes each millisecond. */
const SHAPES = {
  'two steps': ['(a; b) [within 10s]', 10_000, 'ab'],
  'six steps': ['(a; b; c; d; e; f) [within 5s]', 100, 'abcdef'],
  absence: ['(a; !b) [within 5s]', 1000, 'abb'],
  'repeat, then one': ['(repeat(a) [times 3] [within 5s]; b) [within 10s]', 1000, 'aaab'],
  'any order': ['(a & b & c) [within 10s]', 1000, 'abc'],
  'a rare last step, correlated': ['(a; b [when v = a.v]; c [when v > b.v]) [within 2s]', 10, `${'ab'.repeat(50)}c`],
  'a common last step, correlated': ['(a; b [when v = a.v]; c [when v > b.v]) [within 2s]', 50, 'abcc'],
  'many forbidden runs': ['(a; !x; b; !x; c; d) [within 2s]', 10, 'aabbccxxxd'],
};

async function measure(detector, [pattern, keys, topics]) {
  let digest = 0;
  const onMatch = ({ events }) => {
    for (const { id } of events) digest = (Math.imul(digest, 31) + Number(id.slice(1))) | 0;
  };
  const backtest = await Backtest.open({ loaders: [builtIn], detector, onMatch });
  const [problem] = backtest.add(`[by k] ${pattern}`);
  if (problem) throw new Error(problem.message);
  const random = seeded(1);
  const began = performance.now();
  for (let time = 0; time < count; time++)
    backtest.feed({ topic: topics[random(topics.length)], time, data: { k: random(keys), v: random(100) } });
  const rate = (count * 1000) / (performance.now() - began);
  const { matches } = await backtest.finish();
  return { rate, matches, digest };
}

const names = (await builtIn.load()).flatMap(({ manifest }) => (manifest.kind === 'detector' ? manifest.name : []));
const rows = {};
for (const [shape, work] of Object.entries(SHAPES)) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++)
    for (const name of names) runs.push({ name, ...(await measure(name, work)) });
  if (new Set(runs.map(({ digest }) => digest)).size > 1) throw new Error(`The detectors' matches differ on ${shape}.`);
  const rateOf = (name) => Math.round(median(runs.filter((run) => run.name === name).map(({ rate }) => rate)));
  rows[shape] = {
    ...Object.fromEntries(names.map((name) => [`${name}, events/s`, rateOf(name)])),
    matches: runs[0].matches,
  };
}
console.table(rows);
