// The engine alone, on events that are already parsed: npm run bench -- detect WORKLOAD[:PATTERNS] [EVENTS] [CHECKED] [DETECTOR]
// The first half of the events warms it up. It prints its rate over the second half, and the matches of the first CHECKED.
import { Backtest } from '../broker/kernel/backtest.ts';
import { builtIn } from '../meta-services/index.ts';
import { digestOf } from './engines/digest.js';
import { WORKLOADS } from './engines/workloads.js';

const [work = '', count = '2000000', checked = count, detector] = process.argv.slice(2);
const [name, patterns = '1000'] = work.split(':');
if (!Object.hasOwn(WORKLOADS, name)) {
  console.error(`Usage: npm run bench -- detect ${Object.keys(WORKLOADS).join('|')}[:PATTERNS] [EVENTS]`);
  process.exit(2);
}
const { subscriptions, events } = WORKLOADS[name](Number(patterns));
const lines = [];
const onMatch = ({ subscription, key }) => lines.push(`${subscription} ${key}`);
const backtest = await Backtest.open({ loaders: [builtIn], detector, onMatch });
for (const text of subscriptions) {
  const fault = backtest.add(text).find(({ severity }) => severity === 'error');
  if (fault) throw new Error(fault.message);
}
// As a reader of files gives them.
const inits = Array.from(events(Number(count)), (event) => {
  const line = JSON.stringify(event);
  const data = JSON.parse(line);
  return { topic: data.topic, time: data.time, data, size: line.length };
});

let found;
function feed(from, to) {
  for (let number = from; number < to; number++) {
    backtest.feed(inits[number]);
    if (number === checkedEnd) found = lines.length;
  }
}
const [half, checkedEnd] = [inits.length >> 1, Number(checked) - 1];
globalThis.gc();
feed(0, half);
const began = performance.now();
feed(half, inits.length);
const perSecond = Math.round(((inits.length - half) * 1000) / (performance.now() - began));
const { droppedKeys, droppedOccurrences, cutShort } = await backtest.finish();
if (droppedKeys || droppedOccurrences || cutShort) throw new Error('A cap was reached.');
console.log(JSON.stringify({ perSecond, ...digestOf(lines.slice(0, found)) }));
