// How many of SigmaHQ's rules import, whether they match their samples, and how fast all run together:
// npm run bench -- sigma CHECKOUT [SECONDS]. CHECKOUT is github.com/SigmaHQ/sigma, or any folder of rules.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Backtest } from '../broker/kernel/backtest.ts';
import { formatProblem } from '../engine/language/index.ts';
import { convertSigma } from '../formats/sigma/index.ts';
import { builtIn } from '../meta-services/index.ts';
import { madeUpLogs } from './sigma/made-up.js';
import { flatten, samplesIn } from './sigma/samples.js';
import { heapBytes, perSecond } from './support/measure.js';

const [folder, seconds = '10'] = process.argv.slice(2);
if (!folder || !existsSync(folder) || !(Number(seconds) > 0)) {
  console.error('Usage: npm run bench -- sigma CHECKOUT [SECONDS]');
  process.exit(2);
}
const TOPIC = 'logs/windows';
const read = (name) => ({ name, bytes: readFileSync(name) });
const ruleFolders = readdirSync(folder).filter((name) => /^rules(?:-|$)/.test(name));
const files = (ruleFolders.length ? ruleFolders : ['.']).flatMap((name) =>
  readdirSync(join(folder, name), { recursive: true })
    .filter((path) => /\.ya?ml$/.test(path))
    .sort()
    .map((path) => read(join(folder, name, path))),
);
const checker = await Backtest.open({ loaders: [builtIn] });
const convert = (chosen, mappings) => convertSigma(chosen, { mappings, check: (xml) => checker.check(xml) });

async function runOf(subscriptions, onMatch) {
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch });
  for (const { xml } of subscriptions) {
    const fault = backtest.add(xml).find(({ severity }) => severity === 'error');
    if (fault) throw new Error(fault.message);
  }
  return backtest;
}

/** How many samples their rule matches as often as it should, while all these subscriptions run. */
async function countMatched(samples, subscriptions, shape) {
  let found = [];
  const backtest = await runOf(subscriptions, ({ fields }) => found.push(fields.rule));
  let time = 0;
  const missed = samples.filter(({ rule, events, least }) => {
    found = [];
    for (const event of events) backtest.feed({ topic: TOPIC, time: ++time, data: shape(event) });
    return found.filter((each) => each === rule).length < least;
  });
  await backtest.finish();
  for (const { path } of missed) console.error(`Not matched: ${path}`);
  if (missed.length) process.exitCode = 1;
  return `${samples.length - missed.length} of ${samples.length}`;
}

const { subscriptions, refusals } = convert(files);
for (const { problem, file } of refusals) console.error(formatProblem(problem, file));
const total = subscriptions.length + refusals.length;
const results = {
  'rules imported': `${subscriptions.length} of ${total} (${((100 * subscriptions.length) / total).toFixed(1)}%)`,
};

const samples = samplesIn(folder).filter(({ rule }) => subscriptions.some(({ xml }) => xml.includes(`'${rule}'`)));
if (samples.length) {
  const sampled = files.filter(({ bytes }) => samples.some(({ rule }) => bytes.includes(rule)));
  const mapped = convert(sampled, [read('examples/sigma/evtx.yml')]).subscriptions;
  results['samples matched, flat'] = await countMatched(samples, subscriptions, flatten);
  results['samples matched, by evtx.yml'] = await countMatched(samples, mapped, (event) => event);
}

const bodies = madeUpLogs(20_000).map((event) => new TextEncoder().encode(JSON.stringify(event)));
const before = heapBytes();
let [time, matches] = [0, 0];
const backtest = await runOf(subscriptions, () => matches++);
function feed() {
  backtest.feed({ topic: TOPIC, time: ++time, body: bodies[time % bodies.length], contentType: 'application/json' });
}
perSecond(feed, seconds / 5);
results['MiB for all the rules'] = Math.round((heapBytes() - before) / 2 ** 20);
results['made-up Windows events a second'] = Math.round(perSecond(feed, Number(seconds)));
results['matches in 1,000 of them'] = Number(((1000 * matches) / time).toFixed(1));
await Promise.all([backtest.finish(), checker.finish()]);
console.table(results);
