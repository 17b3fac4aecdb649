import { describe, expect, test } from 'vitest';
import { backtest } from '../support/backtest.ts';
import { START } from './arbitraries.ts';
import { Rig, detectors } from './rig.ts';

/** `A1:x` is an event with that id, on topic A, with the key x and the value 1. They come a second apart. */
const rowsOf = (line: string) =>
  line.split(' ').map((word, i) => {
    const [id, k] = word.split(':');
    return { id, topic: id[0], time: START + i * 1000, k, v: Number(id.slice(1)) };
  });
const many = (topic: string, count: number) => Array.from({ length: count }, (_, i) => `${topic}${i}`).join(' ');
const subscription = (pattern: string, attributes = '') =>
  `<subscription id="capped" ${attributes}>${pattern}</subscription>`;
const idsOf = (matches) => matches.map(({ events }) => events.map(({ id }) => id).join(' '));
const [A, B, C, D] = [...'ABCD'].map((topic) => `<event topic="${topic}"/>`);

describe.each(detectors)('under %s', (detector) => {
  /** Beside the capped subscription runs a modest one, which must not notice. */
  async function run(text: string, line: string, caps) {
    const neighbour = '<subscription id="modest"><seq><event topic="P"/><event topic="Q"/></seq></subscription>';
    const rows = rowsOf(`P1 ${line} Q1`);
    const { matches, counters } = await backtest([text, neighbour], rows, {
      detector,
      caps,
      until: START + 86_400_000,
    });
    const of = (id) => idsOf(matches.filter(({ subscription }) => subscription === id));
    expect(of('modest')).toEqual(['P1 Q1']);
    return { ...counters, matches: of('capped') };
  }

  test.each([
    ['a seq', `<seq>${A}${B}</seq>`, 'A1 A2 A3 B1 B2 B3', ['A2 B1', 'A3 B2']],
    ['the middle of a seq', `<seq>${A}${B}${C}</seq>`, 'A1 B1 B2 B3 C1', ['A1 B2 C1']],
    ['an and', `<and>${A}${B}</and>`, 'B1 B2 B3 A1', ['B2 A1']],
    ['held matches', `<seq within="1h">${A}<not>${B}</not></seq>`, 'A1 A2 A3', ['A2', 'A3']],
    ['an operator', `<xor within="1h">${A}${B}</xor>`, 'A1 A2 A3', ['A2 A3']],
  ])('the cap on waiting drops the oldest of %s', async (_name, pattern, line, matches) => {
    expect(await run(subscription(pattern), line, { maxWaiting: 2 })).toMatchObject({ matches, droppedOccurrences: 1 });
  });

  test('the cap on keys drops the key that was quiet longest', async () => {
    const text = subscription(`<seq>${A}${B}</seq>`, 'by="k"');
    expect(await run(text, 'A1:x A2:y A3:x A4:z B1:x B2:y B3:z', { maxKeys: 2 })).toMatchObject({
      matches: ['A1 B1', 'A4 B3'],
      droppedKeys: 1,
      droppedOccurrences: 1,
    });
  });

  test('the cap on occurrences drops whole keys, the quietest first', async () => {
    const text = subscription(`<seq>${A}${B}</seq>`, 'by="k"');
    expect(await run(text, 'A1:x A2:x A3:y A4:y B1:x B2:y', { maxOccurrences: 3 })).toMatchObject({
      matches: ['A3 B2'],
      droppedKeys: 1,
      droppedOccurrences: 2,
    });
  });

  test('the cap on work ends one search, and the next event starts afresh', async () => {
    const text = subscription(`<seq when="C.v > 0">${A}${B}${C}</seq>`);
    const line = `${many('A', 20)} ${many('B', 20)} C0 C1`;
    expect(await run(text, line, { maxWork: 100 })).toMatchObject({ matches: ['A0 B0 C1'], cutShort: 1 });
  });

  test.each(['chronicle', 'continuous', 'cumulative', 'recent'])(
    'a million candidates under %s take neither memory nor work to match',
    (context) => {
      const rig = new Rig(subscription(`<seq context="${context}">${A}${B}${C}${D}</seq>`), { detector }, START, {
        maxWork: 5000,
      });
      for (const row of rowsOf(`${many('A', 100)} ${many('B', 100)} ${many('C', 100)} D1`)) {
        rig.feed(row);
        expect(rig.run.detection.holdings.size).toBeLessThanOrEqual(300);
      }
      expect(rig.matches).toHaveLength(context === 'continuous' ? 100 : 1);
      expect(rig.run.counters.cutShort).toBe(0);
    },
  );

  test('what a <not> has cancelled does not bring a later search to the cap on work', async () => {
    const text = subscription(`<seq>${A}<not>${D}</not>${B}${C}</seq>`);
    const line = `${'A0 D0 B0 '.repeat(100)}A1 B1 C1`;
    expect(await run(text, line, { maxWork: 1000 })).toMatchObject({ matches: ['A1 B1 C1'], cutShort: 0 });
  });

  test('at the cap on events that wait for the event clock, the earliest goes through early', () => {
    const text = subscription(`<seq>${A}${B}</seq>`, 'clock="event" lateness="1m"');
    const rig = new Rig(text, { detector }, START, { maxBuffered: 2 });
    for (const row of rowsOf('A1 A2 B1')) rig.feed(row);
    expect(rig.run.eventClock.buffer.size).toBe(2);
    expect(idsOf(rig.finish(START + 3_600_000))).toEqual(['A1 B1']);
    expect(rig.run.counters).toMatchObject({ droppedEvents: 0, late: 0 });
  });

  const heavy = (line) => rowsOf(line).map((row) => ({ ...row, filler: 'x'.repeat(10_000) }));

  test.each([
    ['one key', subscription(`<seq>${A}${B}</seq>`)],
    ['many keys', subscription(`<seq>${A}${B}</seq>`, 'by="v"')],
    ['held matches', subscription(`<seq within="1h">${A}<not>${B}</not></seq>`)],
    ['a repeat', subscription(`<repeat times="5000">${A}</repeat>`)],
    ['a run', subscription(`<run within="1h"><event topic="A" times="1+"/>${B}</run>`)],
  ])('the cap on bytes bounds %s, and counts what it drops', (_name, text) => {
    const rig = new Rig(text, { detector }, START, { maxWaitingBytes: 200_000 });
    for (const row of heavy(many('A', 100))) expect(rig.feed(row).run.detection.holdings.size).toBeLessThan(20);
    const { detection, counters } = rig.run;
    expect(detection.holdings.size).toBeGreaterThan(15);
    expect(detection.holdings.size + counters.droppedOccurrences).toBe(100);
  });

  test('a window keeps only the values that it reads, and the cap on bytes bounds those', () => {
    const [small, large] = ['v', 'filler'].map((field) => {
      const text = subscription(`<window over="1h" when="last(${field}) IS NULL">${A}</window>`);
      const rig = new Rig(text, { detector }, START, { maxWaitingBytes: 200_000 });
      for (const row of heavy(many('A', 100))) rig.feed(row);
      return rig.run.counters.droppedOccurrences;
    });
    expect(small).toBe(0);
    expect(100 - large).toSatisfy((kept) => kept > 15 && kept < 20);
  });

  test('the cap on bytes also bounds what forbids for every key, and what waits for the event clock', () => {
    const caps = { maxWaitingBytes: 200_000 };
    const forbidding = subscription(`<seq within="1h"><not><event topic="A" by="*"/></not>${B}</seq>`, 'by="v"');
    const first = new Rig(forbidding, { detector }, START, caps);
    const second = new Rig(subscription(A, 'clock="event" lateness="1h"'), { detector }, START, caps);
    for (const row of heavy(many('A', 100))) for (const rig of [first, second]) rig.feed(row);
    expect([...first.run.detection.everyKey.lists.values()].flat()).toHaveLength(19);
    expect(second.run.eventClock.buffer.size).toBe(19);
    expect(second.finish(START + 86_400_000)).toHaveLength(100);
  });

  test('what forbids for every key counts for what its fields take, and not for its text', () => {
    const forbidding = subscription(`<seq within="1h"><not><event topic="A" by="*"/></not>${B}</seq>`, 'by="v"');
    const rig = new Rig(forbidding, { detector }, START, { maxWaitingBytes: 1_000_000 });
    for (const row of rowsOf(many('A', 50))) rig.feed({ ...row, parts: Array(3000).fill({}) });
    expect([...rig.run.detection.everyKey.lists.values()].flat()).toHaveLength(4);
  });

  test('events that no longer wait do not count against the cap on bytes', () => {
    const rig = new Rig(subscription(`<silence for="1h">${A}</silence>`), { detector }, START, {
      maxWaitingBytes: 30_000,
    });
    for (const row of heavy(many('A', 100))) rig.feed(row);
    expect(rig.run.counters).toMatchObject({ droppedOccurrences: 0, droppedKeys: 0 });
  });

  test('a key that takes most of the room gives way itself', async () => {
    const text = subscription(`<seq>${A}${B}</seq>`, 'by="k"');
    const line = `A0:quiet ${many('A', 30).replaceAll(/A\d+/g, '$&:busy')} B1:quiet`;
    expect(await run(text, line, { maxOccurrences: 10 })).toMatchObject({ matches: ['A0 B1'], droppedKeys: 0 });
  });
});
