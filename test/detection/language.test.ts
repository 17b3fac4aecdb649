import fc from 'fast-check';
import { expect, test } from 'vitest';
import { raisedKeysOf } from '../../engine/detection/raised.ts';
import { timeOf } from '../support/backtest.ts';
import { cases } from '../support/cases.ts';
import { CONTEXTS, longStreams, streams, subscriptions } from './arbitraries.ts';
import { oracle } from './oracle.ts';
import { Rig, detectors, pairs, parse } from './rig.ts';

const numRuns = fc.readConfigureGlobal().numRuns * 2;
const endOf = (rows) => rows.at(-1).time + 30_000;
const plain = ({ topic, key, time, events, fields, cleared = false }) => {
  return { topic, key, time: Date.parse(time), events: events.map(({ id }) => id), fields, cleared };
};
/** Keeps the order within each key. */
const byKey = (matches) => matches.toSorted((a, b) => a.time - b.time || String(a.key).localeCompare(String(b.key)));

/** Thrown where nested `unrestricted` nodes give more occurrences than the oracle can combine in good time. */
class TooMany extends Error {}

function expected(text, rows, occurred = (_node) => undefined) {
  let count = 0;
  try {
    return oracle(parse(text), rows, endOf(rows), (node, occurrences) => {
      if ((count += occurrences) > 300) throw new TooMany();
      occurred(node);
    });
  } catch (error) {
    fc.pre(!(error instanceof TooMany));
    throw error;
  }
}

test.each(cases)('the oracle gives the worked case: $name', ({ subscription, events, until, matches }) => {
  const rows = events.map((row) => ({ ...row, time: timeOf(row.time) })).sort((a, b) => a.time - b.time);
  const found = oracle(parse(subscription), rows, until ? timeOf(until) : rows.at(-1).time);
  const lines = (all) => all.map(({ key, time, events }) => `${key} ${timeOf(time)} ${events}`).sort();
  expect(lines(found)).toEqual(lines(matches));
});

const moves = fc.array(
  fc.option(fc.tuple(fc.constantFrom('swap', 'restore'), fc.constantFrom(...detectors)), { freq: 2 }),
  { maxLength: 16, size: 'max' },
);

test('every filter and detector gives the matches of the language, however its state is moved', () => {
  const seen = new Set();
  const note = (node) => {
    seen.add(node.context ? `${node.tag} ${node.context}` : node.settings?.every ? 'window every' : node.tag);
    for (const [i, { kind, correlation }] of node.children.entries()) {
      if (kind === 'not') seen.add(i === 0 ? 'not first' : i === node.children.length - 1 ? 'not last' : 'not between');
      if (correlation) seen.add('correlation');
    }
  };
  fc.assert(
    fc.property(subscriptions(), streams, moves, fc.constantFrom(...pairs), (text, rows, moves, moved) => {
      const wanted = expected(text, rows, note);
      for (const { cleared, events } of wanted) seen.add(cleared ? 'cleared' : events.length ? 'events' : 'no events');
      const runs = [...pairs.map((pair) => [pair, []]), [moved, moves]].map(([pair, moves]) => {
        const rig = new Rig(text, pair, rows[0].time);
        for (const [i, row] of rows.entries()) rig.feed(row).move(moves[i]);
        const matches = rig.finish(endOf(rows));
        const label = `${pair.filter} with ${pair.detector}${moves.length ? ', moved' : ''}`;
        expect(byKey(matches.map(plain)), label).toEqual(byKey(wanted));
        return matches.map(({ id }) => id);
      });
      expect(new Set(runs[0]).size).toBe(wanted.length);
      for (const ids of runs) expect(ids).toEqual(runs[0]);
    }),
    { numRuns },
  );
  expect([...seen].sort()).toEqual(
    [
      ...CONTEXTS.flatMap((context) => [`seq ${context}`, `and ${context}`]),
      ...['event', 'or', 'xor', 'repeat', 'silence', 'state', 'change', 'window', 'window every', 'run'],
      ...['not first', 'not between', 'not last', 'correlation', 'cleared', 'events', 'no events'],
    ].sort(),
  );
});

test.each(['windows', 'runs', 'states'])(
  '%s give the matches of the language, however their state is moved',
  (only) => {
    let count = 0;
    fc.assert(
      fc.property(subscriptions({ only }), longStreams, moves, fc.constantFrom(...pairs), (text, rows, moves, pair) => {
        const wanted = expected(text, rows);
        count += wanted.length;
        for (const own of [[], moves]) {
          const rig = new Rig(text, pair, rows[0].time);
          for (const [i, row] of rows.entries()) rig.feed(row).move(own[i]);
          expect(byKey(rig.finish(endOf(rows)).map(plain)), own.length ? 'moved' : '').toEqual(byKey(wanted));
        }
      }),
    );
    expect(count).toBeGreaterThan(numRuns / 4);
  },
);

test('every detector gives the matches of the language on long sequences', () => {
  fc.assert(
    fc.property(subscriptions({ chains: true }), longStreams, moves, (text, rows, moves) => {
      const wanted = expected(text, rows);
      for (const [detector, own] of [...detectors.map((each) => [each, []]), [detectors[0], moves]]) {
        const rig = new Rig(text, { detector }, rows[0].time);
        for (const [i, row] of rows.entries()) rig.feed(row).move(own[i]);
        expect(rig.finish(endOf(rows)).map(plain), `${detector}${own.length ? ', moved' : ''}`).toEqual(wanted);
      }
    }),
  );
});

test.each(detectors)('under %s, a pattern that is bounded in time leaves no key behind', (detector) => {
  fc.assert(
    fc.property(subscriptions({ bounded: true }), streams, (text, rows) => {
      const rig = new Rig(text, { detector }, rows[0].time, { maxWaiting: 50, maxWork: 500 });
      for (const row of rows) rig.feed(row);
      rig.finish(endOf(rows) + 5 * 86_400_000);
      const { keyCount, size, nextWake } = rig.run.detection.holdings;
      // An active alarm is remembered until it ends.
      expect({ keys: keyCount - raisedKeysOf(rig.run).length, size, wake: nextWake }).toEqual({
        keys: 0,
        size: 0,
        wake: Infinity,
      });
    }),
  );
});

test.each(detectors)('under %s, events shuffled within the lateness match as they do in order', (detector) => {
  const LATENESS = 3000;
  const delays = fc.array(fc.constantFrom(0, 1, 1000, 2000, LATENESS), { minLength: 16, maxLength: 16 });
  fc.assert(
    fc.property(subscriptions(), streams, delays, moves, (text, all, delays, moves) => {
      // A subscription's clock starts at the first event on one of its topics.
      const topics = parse(text).nodes.map(({ topic }) => topic);
      const rows = all.filter(({ topic }) => topics.includes(topic) || topics.includes('+'));
      fc.pre(rows.length > 0);
      const arrivals = rows.map((row, i) => ({ row, at: row.time + delays[i] })).sort((a, b) => a.at - b.at);
      // Events of equal time go by arrival.
      const inOrder = arrivals.map(({ row }) => row).sort((a, b) => a.time - b.time);
      const wanted = expected(text, inOrder);

      const live = text.replace('<subscription', `<subscription clock="event" lateness="${LATENESS}ms" idle="1h"`);
      const rig = new Rig(live, { detector }, rows[0].time);
      for (const [i, { row, at }] of arrivals.entries()) rig.feed(row, at).move(moves[i]);
      const matches = rig.finish(arrivals.at(-1).at + 3_600_000 + LATENESS + 30_000);
      expect(byKey(matches.map(plain))).toEqual(byKey(wanted));
      expect(rig.run.counters.late).toBe(0);
    }),
  );
});

test.each(detectors)('under %s, an edit that leaves the pattern alone changes no match', (detector) => {
  fc.assert(
    fc.property(subscriptions(), streams, fc.nat(15), (text, rows, at) => {
      const wanted = expected(text, rows);
      const rig = new Rig(text, { detector }, rows[0].time);
      for (const [i, row] of rows.entries()) {
        rig.feed(row);
        if (i === at % rows.length) expect(rig.edit(text.replaceAll('<notify', '<notify ttl="1h"'))).toEqual([]);
      }
      expect(byKey(rig.finish(endOf(rows)).map(plain))).toEqual(byKey(wanted));
    }),
  );
});

/** Small changes to a text, so that much of the pattern stays and its state is carried over. */
const EDITS = [
  [/within="\ds"/g, () => 'within="1s"'],
  [/within="\ds"/g, () => 'within="9s"'],
  [/context="\w+"/g, () => 'context="recent"'],
  [/topic="[ABC]"/g, () => 'topic="C"'],
  [/<\/(seq|and|or)>/g, (end) => `<event topic="B"/>${end}`],
  [/<(seq|and) [^>]*>/g, (start) => `${start}<event topic="A"/>`],
  [/<seq within[^>]*>/g, (start) => `${start}<not><event topic="C"/></not>`],
  [/<not>.*?<\/not>/g, () => ''],
  [/<not>.*?<\/not>/g, () => '<event topic="C"/>'],
  [/(<event [^>]*><\/event>)(<event [^>]*><\/event>)/g, (_both, one, other) => other + one],
  [/(?<=<subscription[^>]*>).*?(?=<notify)/g, (pattern) => `<and within="5s">${pattern}<event topic="C"/></and>`],
  [/ by="k"/g, () => ' by="j"'],
];

test('after any edit, the detectors go on with sound state', () => {
  const edits = fc.tuple(fc.constantFrom(...EDITS), fc.nat(5));
  fc.assert(
    fc.property(subscriptions(), streams, fc.nat(15), edits, (text, rows, at, [[find, change], pick]) => {
      const places = [...text.matchAll(find)];
      const found = places[pick % places.length];
      fc.pre(found !== undefined);
      const edited = text.slice(0, found.index) + change(...found) + text.slice(found.index + found[0].length);
      fc.pre(parse(edited) !== undefined);
      expected(text, rows);
      expected(edited, rows);

      // What was dropped before the edit is each detector's own business, so all start from the same one's state.
      for (const first of detectors) {
        const runs = detectors.map((detector) => {
          const rig = new Rig(text, { detector: first }, rows[0].time);
          for (const [i, row] of rows.entries()) {
            rig.feed(row);
            if (i !== at % rows.length) continue;
            rig.edit(edited);
            rig.restore(detector);
          }
          return rig.finish(endOf(rows));
        });
        for (const matches of runs) expect(matches).toEqual(runs[0]);
        expect(new Set(runs[0].map(({ id }) => id)).size).toBe(runs[0].length);
        const times = runs[0].map(({ time }) => time);
        expect(times).toEqual(times.toSorted());
      }
    }),
    { numRuns: Math.ceil(numRuns / 2) },
  );
});
