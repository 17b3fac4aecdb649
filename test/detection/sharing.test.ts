import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Engine } from '../../engine/detection/engine.ts';
import { loadSnapshot, saveSnapshot } from '../../engine/detection/snapshot.ts';
import { viewTree } from '../../engine/detection/tree-view.ts';
import { countKeys } from '../../engine/detection/views.ts';
import { TocsinEvent } from '../../sdk/internal.ts';
import { START, longStreams, subscriptions } from './arbitraries.ts';
import { origin, parse, services } from './rig.ts';

/** Many subscriptions on one engine. */
function open(detector, texts, caps = {}) {
  const matches = [];
  let sequence = 0;
  const engine = new Engine({
    ...{ services, caps, storeId: 's', shares: true },
    createEvent: (init, arrival) => new TocsinEvent(init, sequence, arrival, '', origin),
    onMatch: ({ match }) => matches.push(match),
    onFault(_run, error) {
      throw error;
    },
  });
  engine.advance(START);
  const make = (at) =>
    engine.createRun({ ...parse(texts[at]), id: `s${at}`, detector: `detector.${detector}` }, at + 1);
  const runs = texts.map((_, at) => make(at));
  for (const run of runs) engine.attach(run);
  const moves = {
    pause: (at) => (engine.isAttached(runs[at]) ? engine.detach(runs[at]) : engine.reattach(runs[at])),
    restore(at) {
      if (!engine.isAttached(runs[at])) return;
      const snapshot = saveSnapshot(runs[at]);
      engine.detach(runs[at]);
      loadSnapshot((runs[at] = make(at)), snapshot);
      engine.attach(runs[at]);
    },
  };
  const feed = ({ id, topic, time, ...data }) =>
    engine.accept(new TocsinEvent({ id, topic, time, data }, ++sequence, time, 'test', origin));
  return { engine, runs, matches, moves, feed };
}

const waitingIn = ({ waitingCount, occurred, children }) => [waitingCount, occurred, children.map(waitingIn)];
const lookAt = ({ engine, runs }) =>
  runs
    .filter((run) => engine.isAttached(run))
    .map((run) => [run.counters, countKeys(run.detection), waitingIn(viewTree(run, 0).tree)]);

test('subscriptions that share a first step match, count and show just what each would alone', () => {
  const texts = fc.array(subscriptions({ only: 'afterCommonStep' }), { minLength: 4, maxLength: 4 });
  const move = fc.option(fc.tuple(fc.constantFrom('pause', 'restore'), fc.nat(15)), { freq: 2 });
  const seen = { shared: 0, matches: 0 };
  fc.assert(
    fc.property(texts, longStreams, fc.array(move, { maxLength: 30, size: 'max' }), (few, rows, moves) => {
      const [shared, alone] = ['automaton', 'tree'].map((detector) =>
        open(detector, [...few, ...few, ...few, ...few], { maxWaiting: 100, maxWork: 2000 }),
      );
      seen.shared += shared.engine.firstSteps.shared.size;
      for (const [at, row] of rows.entries()) {
        for (const side of [shared, alone]) {
          side.feed(row);
          if (moves[at]) side.moves[moves[at][0]](moves[at][1]);
        }
        if (at % 4 === 3) expect(lookAt(shared)).toEqual(lookAt(alone));
      }
      for (const { engine } of [shared, alone]) engine.advance(rows.at(-1).time + 30_000);
      expect(shared.matches).toEqual(alone.matches);
      seen.matches += alone.matches.length;
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 4) },
  );
  expect(Math.min(seen.shared, seen.matches)).toBeGreaterThan(5);
});

const pairs = Array.from(
  { length: 8 },
  (_, v) =>
    `<subscription id="s" by="k"><seq within="1h"><event topic="A"/><event topic="B" when="v >= ${v}"/></seq></subscription>`,
);

test('an event of a shared first step is kept once, and reaches no subscription', () => {
  const { engine, runs, feed } = open('automaton', pairs);
  for (let k = 0; k < 100; k++) feed({ topic: 'A', time: START + k, k });
  expect([...engine.firstSteps.shared.keys()].map(({ size }) => size)).toEqual([100]);
  expect(runs.map(({ detection }) => [detection.holdings.size, countKeys(detection)])).toEqual(
    pairs.map(() => [0, 100]),
  );
});

test('a full tape loses nothing that the subscriptions have room for', () => {
  const { runs, matches, feed } = open('automaton', pairs, { maxOccurrences: 5 });
  feed({ id: 'patient', topic: 'A', time: START, k: 'slow' });
  for (let k = 1; k <= 20; k++) for (const topic of 'AB') feed({ topic, time: START + k, k, v: 9 });
  feed({ topic: 'B', time: START + 99, k: 'slow', v: 9 });
  expect(matches.filter(({ events }) => events[0].id === 'patient')).toHaveLength(8);
  expect(runs.map(({ counters }) => [counters.matches, counters.droppedOccurrences])).toEqual(pairs.map(() => [21, 0]));
});
