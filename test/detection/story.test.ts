import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Explainer } from '../../engine/detection/explainer.ts';
import { timeOf } from '../support/backtest.ts';
import { cases } from '../support/cases.ts';
import { START, streams, subscriptions } from './arbitraries.ts';
import { Rig, detectors, services } from './rig.ts';

/** By event: what the explainer says of it, in order. */
function stories(text, rows, until, detector, explained = true) {
  const rig = new Rig(text, { detector }, rows[0].time, { maxWaiting: 200, maxWork: 5000 });
  const told = Object.fromEntries(rows.map(({ id }) => [id, []]));
  if (explained)
    new Explainer(
      rig.run,
      () => true,
      ({ id }, step) => (told[id] ??= []).push(step),
    );
  for (const row of rows) rig.feed(row);
  const matches = rig.finish(until);
  const { cutShort, droppedOccurrences } = rig.run.counters;
  return { told, matches, capped: cutShort + droppedOccurrences > 0 };
}

const written = cases.filter(({ subscription }) => subscription.startsWith('<subscription'));

test.each(written)('all detectors tell the same story: $name', ({ subscription, events, until }) => {
  const rows = events.map((row) => ({ ...row, time: timeOf(row.time) })).sort((a, b) => a.time - b.time);
  const [first, ...others] = detectors.map((each) =>
    stories(subscription, rows, timeOf(until ?? rows.at(-1).time), each),
  );
  for (const other of others) expect(other.told).toEqual(first.told);
});

test('on any pattern, asking why changes no match, and all detectors speak of the same events and matches', () => {
  // One detector may see sooner than another that an event leads nowhere, and then gives that as its reason.
  const gist = ({ told }) =>
    Object.values(told).map((steps) => steps.flatMap(({ match, node }) => (match ? `${match} at ${node}` : [])));
  fc.assert(
    fc.property(subscriptions(), streams, (text, rows) => {
      const until = rows.at(-1).time + 30_000;
      const all = detectors.map((detector) => stories(text, rows, until, detector));
      fc.pre(!all.some(({ capped }) => capped));
      for (const [i, detector] of detectors.entries()) {
        expect(all[i].matches).toEqual(stories(text, rows, until, detector, false).matches);
        expect(gist(all[i])).toEqual(gist(all[0]));
      }
    }),
  );
});

test.each(detectors)('%s refuses a second step as soon as its condition on the first fails', (detector) => {
  const text = `<subscription id="s"><seq>
    <event topic="A"/><event topic="B" when="v = A.v"/><event topic="C"/></seq></subscription>`;
  const rows = [
    { id: 'A1', topic: 'A', time: START, v: 1 },
    { id: 'B1', topic: 'B', time: START, v: 2 },
  ];
  const { told } = stories(text, rows, START, detector);
  expect(told.B1).toMatchObject([{ outcome: 'failed', text: expect.stringMatching(/^with event A1, v was 2/) }]);
});

test('the automaton prints its states and transitions', () => {
  const text = `<subscription id="s"><seq within="10m" when="B.v > 1">
    <and context="recent"><event topic="A"/><repeat times="2"><event topic="R"/></repeat></and>
    <not><event topic="N"/></not>
    <event topic="B" when="v > 0 AND v = A.v"/>
    <or><event topic="C"/><event topic="D"/></or>
    <not><event topic="L"/></not></seq></subscription>`;
  const { pattern } = new Rig(text, { detector: 'automaton' }, START).run.detection;
  expect(services.instance('detector', 'detector.automaton').describe(pattern))
    .toBe(`<repeat> 1.1.2, run by operator.repeat
  rule -> rule: R
  rule -> accept: when the rule says
<and> 1.1, recent
  start -> s1: r1 = A
  start -> s2: r2 = <repeat> 1.1.2
  s1 & s2 -> accept
<or> 1.4
  start -> accept: C
  start -> accept: D
<seq> 1, chronicle, within 10m
  start -> s1: r1 = <and> 1.1
  s1 -> s2: r2 = B when v > 0 if v = A.v, unless N came since r1
  s2 -> held if B.v > 1: r3 = <or> 1.4
  held -> dropped: L
  held -> accept: at r1 + 10m`);
});
