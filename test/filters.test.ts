import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileCondition, compileExpression, parseCondition } from '../sdk/internal.ts';
import { builtIn } from '../meta-services/index.ts';
import { condition, event, eventOf } from './support/conditions.ts';

const factories = (await builtIn.load()).filter(({ manifest }) => manifest.kind === 'filter');
const filters = await Promise.all(
  factories.map(async (factory) => ({ name: factory.manifest.name, filter: await factory.start({}) })),
);
const range = (length) => Array.from({ length }, (_, index) => index);

function indexOf(filter, conditions = [], compile = compileExpression) {
  const index = filter.createIndex(compile);
  for (const [target, text] of conditions.entries()) index.add(parseCondition(text), target);
  return index;
}

function found(index, event) {
  const targets = [];
  index.match(event, targets);
  return targets.sort((a, b) => a - b);
}

describe.each(filters)('$name', ({ filter }) => {
  test('finds what testing each condition alone finds, while conditions come and go', () => {
    const step = fc.oneof(
      fc.record({ add: condition }),
      fc.record({ add: condition }),
      fc.record({ remove: fc.nat() }),
      fc.record({ event }),
      fc.record({ event }),
    );
    let hits = 0;
    fc.assert(
      fc.property(fc.array(step, { maxLength: 150, size: 'max' }), (steps) => {
        const index = indexOf(filter);
        const tests = new Map();
        for (const [target, step] of steps.entries()) {
          if (step.add) {
            index.add(parseCondition(step.add), target);
            tests.set(target, compileCondition(parseCondition(step.add)));
          } else if (step.event) {
            const expected = [...tests].filter(([, test]) => test(step.event)).map(([each]) => each);
            hits += expected.length;
            expect(found(index, step.event)).toEqual(expected);
          } else {
            const gone = [...tests.keys()][step.remove % tests.size];
            index.remove(gone);
            tests.delete(gone);
          }
        }
        for (const target of tests.keys()) index.remove(target);
        expect((index.pool ?? index.tree.pool).size).toBe(0);
      }),
    );
    expect(hits).toBeGreaterThan(1000);
  });

  test('reads a field once, and tests only what its equality leaves possible', () => {
    const reads = [];
    const counting = (expression) => {
      const evaluate = compileExpression(expression);
      return (event) => (reads.push(expression.kind), evaluate(event));
    };
    const index = indexOf(
      filter,
      range(2000).map((i) => `symbol = 'S${i}' AND price > ${i % 100} AND note LIKE '%${i}'`),
      counting,
    );
    expect(found(index, eventOf({ symbol: 'S7', price: 50, note: 'n7' }))).toEqual([7]);
    expect(reads.filter((kind) => kind !== 'field')).toEqual(['like']);
    expect(reads.length).toBeLessThanOrEqual(4);
  });

  test('takes conditions that would multiply out, or run to thousands of terms', () => {
    const pairs = range(40).map((i) => `(a${i} = 1 OR b${i} > 0)`);
    const crossed = range(40).map((i) => `(a${i} = 1 AND b${i} > 0)`);
    const long = range(3000).map((i) => `v = ${i}`);
    const wide = range(3000).map((i) => `v <> ${i}`);
    const index = indexOf(filter, [pairs.join(' AND '), crossed.join(' OR '), long.join(' OR '), wide.join(' AND ')]);
    const either = Object.fromEntries(range(40).map((i) => [i % 2 ? `a${i}` : `b${i}`, 1]));
    expect(found(index, eventOf({ ...either, v: 2999 }))).toEqual([0, 2]);
    expect(found(index, eventOf({ a39: 1, b39: 1, v: -1 }))).toEqual([1, 3]);
  });

  test('stays right over more distinct events than it can keep paths for', () => {
    const conditions = range(300).map((i) => `x BETWEEN ${i} AND ${i + 40} AND y${i % 7} >= ${i % 11}`);
    const [index, tests] = [
      indexOf(filter, conditions),
      conditions.map((text) => compileCondition(parseCondition(text))),
    ];
    for (const i of range(1500)) {
      const each = eventOf({ x: (i * 37) % 340, [`y${i % 7}`]: i % 13, y0: i % 5 });
      expect(found(index, each)).toEqual(range(300).filter((target) => tests[target](each)));
    }
  });
});

test('the decision diagrams of conditions that mean the same are one', () => {
  const { filter } = filters.find(({ name }) => name === 'bdd');
  const index = indexOf(filter, ['a = 1 AND (b = 2 OR c = 3)']);
  expect(index.decisions).toBe(3);
  index.add(parseCondition('(c = 3 AND 1 = a) OR (a = 1 AND b = 2) OR (a = 1 AND b = 2 AND d = 4)'), 1);
  expect(index.decisions).toBe(3);
  index.remove(0);
  index.remove(1);
  expect(index.decisions).toBe(0);
});
