// The filters against each other and against testing every condition: npm run bench -- filters [CONDITIONS...]
import { setImmediate as nextTurn } from 'node:timers/promises';
import { TocsinEvent, compileCondition, compileExpression, parseCondition } from '../sdk/internal.ts';
import { builtIn } from '../meta-services/index.ts';
import { seeded } from '../conformance/seeded.ts';
import { SHAPES, dataFor } from './support/conditions.js';
import { heapBytes, perSecond } from './support/measure.js';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 50_000];
const SECONDS = 0.3;
const CHECKED = 10;

/** After as long again to warm up. */
function eventsPerSecond(match, events) {
  let sent = 0;
  const measure = () => perSecond(() => match(events[sent++ % events.length]), SECONDS);
  measure();
  return measure();
}

/** The index is held here alone, so that clearing it lets one go before the next is weighed. */
const held = {};

function measure(factory, conditions, events, expected) {
  held.index = undefined;
  const before = heapBytes();
  const began = performance.now();
  held.index = factory.start({}).createIndex(compileExpression);
  for (const [target, condition] of conditions.entries()) held.index.add(condition, target);
  const microsToAdd = Math.round(((performance.now() - began) * 1000) / conditions.length);
  const bytesEach = Math.round((heapBytes() - before) / conditions.length);
  const found = events.slice(0, CHECKED).map((event) => match(event).sort((a, b) => a - b));
  if (found.join(';') !== expected) throw new Error(`${factory.manifest.name} finds the wrong conditions.`);
  return { bytesEach, microsToAdd, rate: eventsPerSecond(match, events) };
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
    const events = Array.from(
      { length: 20_000 },
      () => new TocsinEvent({ topic: 't', data: dataFor(r, n) }, 0, 0, '', {}),
    );
    const { baseline, expected } = measureOneByOne(conditions, events);
    for (const factory of filters) {
      // A turn later, when nothing on the stack still leads to the last index.
      await nextTurn();
      const { bytesEach, microsToAdd, rate } = measure(factory, conditions, events, expected);
      rows.push({
        shape,
        conditions: n,
        filter: factory.manifest.name,
        perSecond: Math.round(rate),
        timesOneByOne: Math.round(rate / baseline),
        bytesEach,
        microsToAdd,
      });
    }
  }
}
console.table(rows);
