// The filters against each other and against testing every condition: npm run bench -- filters [CONDITIONS...]
import { setImmediate as nextTurn } from 'node:timers/promises';
import { TocsinEvent, compileCondition, compileExpression, parseCondition } from '../broker/sdk/index.ts';
import { builtIn } from '../meta-services/index.ts';
import { seeded } from '../conformance/seeded.ts';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 100_000];
const REGIONS = ['north', 'south', 'east', 'west'];
const SECONDS = 1;
const CHECKED = 10;

/** Made-up work, in which an event meets about one condition however many there are. */
const SHAPES = {
  equality: (r, n) => `region = '${REGIONS[r(4)]}' AND symbol = 'S${r(n / 4)}' AND price > ${r(100)}`,
  range: (r, n) => ((low) => `level >= ${low} AND level < ${low + 10}`)(r(10 * n)),
  'sets and OR': (r, n) =>
    `(symbol IN ('S${r(n)}', 'S${r(n)}') OR account = ${r(n)}) AND (price > ${r(100)} OR region = 'east')`,
};

function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

function eventsPerSecond(match, events) {
  const began = performance.now();
  let count = 0;
  do for (let i = 0; i < 20; i++) match(events[count++ % events.length]);
  while (performance.now() - began < SECONDS * 1000);
  return (count * 1000) / (performance.now() - began);
}

/** The index is held here alone, so that clearing it lets one go before the next is weighed. */
const held = {};

function measure(factory, conditions, events, expected) {
  held.index = undefined;
  const before = heapBytes();
  held.index = factory.start({}).createIndex(compileExpression);
  for (const [target, condition] of conditions.entries()) held.index.add(condition, target);
  const bytesEach = Math.round((heapBytes() - before) / conditions.length);
  const found = events.slice(0, CHECKED).map((event) => match(event).sort((a, b) => a - b));
  if (found.join(';') !== expected) throw new Error(`${factory.manifest.name} finds the wrong conditions.`);
  return { bytesEach, rate: eventsPerSecond(match, events) };
}

function match(event) {
  const found = [];
  held.index.match(event, found);
  return found;
}

function measureOneByOne(conditions, events) {
  const tests = conditions.map((condition) => compileCondition(condition));
  const oneByOne = (event) => {
    const found = [];
    for (let target = 0; target < tests.length; target++) if (tests[target](event)) found.push(target);
    return found;
  };
  return { baseline: eventsPerSecond(oneByOne, events), expected: events.slice(0, CHECKED).map(oneByOne).join(';') };
}

const filters = (await builtIn.load()).filter(({ manifest }) => manifest.kind === 'filter');
const rows = [];
for (const [shape, make] of Object.entries(SHAPES)) {
  for (const n of sizes) {
    const r = seeded(n);
    const conditions = Array.from({ length: n }, () => parseCondition(make(r, n)));
    const data = () => ({
      region: REGIONS[r(4)],
      symbol: `S${r(shape === 'equality' ? n / 4 : n)}`,
      price: r(100),
      level: r(10 * n),
      account: r(n),
    });
    const events = Array.from({ length: 20_000 }, () => new TocsinEvent({ topic: 't', data: data() }, 0, 0, '', {}));
    const { baseline, expected } = measureOneByOne(conditions, events);
    for (const factory of filters) {
      // A turn later, when nothing on the stack still leads to the last index.
      await nextTurn();
      const { bytesEach, rate } = measure(factory, conditions, events, expected);
      rows.push({
        shape,
        conditions: n,
        filter: factory.manifest.name,
        perSecond: Math.round(rate),
        timesOneByOne: Math.round(rate / baseline),
        bytesEach,
      });
    }
  }
}
console.table(rows);
