// The default filter with a million made-up conditions, against itself with a thousand. docs/performance.md has the method.
import { Adapters } from '../../broker/kernel/publish/adapters.ts';
import { ManualClock, TocsinEvent, compileCondition, compileExpression } from '../../sdk/internal.ts';
import { isEngineService, parseCondition } from '../../sdk/internal.ts';
import { ServiceManager } from '../../broker/kernel/services/manager.ts';
import { seeded } from '../../conformance/seeded.ts';
import { builtIn } from '../../meta-services/index.ts';
import { dataFor, mixed } from '../support/conditions.js';
import { heapBytes, perSecond } from '../support/measure.js';
import { median } from '../support/tocsin.js';

const [FEW, MANY] = [1000, 1_000_000];
/** So many that what one event touched has left the processor's caches before it comes again. */
const EVENTS = 300_000;
const CHECKED = 5;
const ADDED = 2000;
/** A rebuild would cost a thousand times as much among a million. */
const MOST_TO_ADD = 4;

async function startServices() {
  const services = new ServiceManager({ clock: new ManualClock(), log: () => undefined });
  await services.addLoader(builtIn);
  for (const id of services.ids) if (isEngineService(id)) await services.start(id);
  return services;
}

function prepare(services, size) {
  const adapters = new Adapters(services);
  const origin = { idPrefix: '', read: (event) => adapters.read(event) };
  const random = seeded(size);
  const bodies = Array.from({ length: EVENTS }, () => Buffer.from(JSON.stringify(dataFor(random, size))));
  const eventAt = (n) =>
    new TocsinEvent({ topic: 't', body: bodies[n % EVENTS], contentType: 'application/json' }, n, 0, '', origin);
  const checks = Array.from({ length: CHECKED }, (_, n) => ({ event: eventAt(n), wanted: [] }));

  const before = heapBytes();
  const index = services.instance('filter').createIndex(compileExpression);
  for (let target = 0; target < size; target++) {
    const condition = parseCondition(mixed(random, size));
    index.add(condition, target);
    const test = compileCondition(condition);
    for (const { event, wanted } of checks) if (test(event)) wanted.push(target);
  }
  const bytesEach = (heapBytes() - before) / size;

  function match(event) {
    const found = [];
    index.match(event, found);
    return found;
  }
  if (!checks.some(({ wanted }) => wanted.length)) throw new Error('No event that is checked meets a condition.');
  for (const { event, wanted } of checks)
    if (`${match(event).sort((a, b) => a - b)}` !== `${wanted}`)
      throw new Error('The filter finds the wrong conditions.');

  let sent = 0;
  return {
    bytesEach,
    rate: () => perSecond(() => match(eventAt(sent++)), 1),
    /** With an event after it, so that work which was put off is counted too. */
    microsToAdd() {
      const conditions = Array.from({ length: ADDED }, () => parseCondition(mixed(random, size)));
      const began = performance.now();
      for (const condition of conditions) {
        index.add(condition, size);
        match(eventAt(sent++));
        index.remove(size);
      }
      return ((performance.now() - began) * 1000) / ADDED;
    },
  };
}

function resultOf(what, unit, [tocsin, other], { goal, atMost = false, otherName = 'Tocsin with 1,000' }) {
  const ratio = tocsin / other;
  return { what, tocsin, other, otherName, unit, ratio, goal, atMost, met: atMost ? ratio <= goal : ratio >= goal };
}

async function run({ repeats }) {
  const services = await startServices();
  const sides = [prepare(services, MANY), prepare(services, FEW)];
  /** The first round is to warm up. */
  function inTurn(name) {
    const rounds = Array.from({ length: repeats + 1 }, () => sides.map((side) => side[name]())).slice(1);
    return sides.map((_, side) => median(rounds.map((round) => round[side])));
  }
  return [
    resultOf('Rate', 'events/s', inTurn('rate'), { goal: 1 / 4 }),
    resultOf('Memory for each', 'bytes', [sides[0].bytesEach, 1000], { goal: 1, atMost: true, otherName: 'the limit' }),
    resultOf('Adding and removing one', 'µs', inTurn('microsToAdd'), { goal: MOST_TO_ADD, atMost: true }),
  ];
}

export const rows = [
  {
    id: 'conditions',
    work: '1,000,000 conditions in process (equality, ranges, sets, some OR)',
    target: 'A quarter of the rate with 1,000; under 1 KB each; adding one does not rebuild the rest',
    run,
  },
];
