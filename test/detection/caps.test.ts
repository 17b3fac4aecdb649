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
        expect(rig.run.detection.size).toBeLessThanOrEqual(300);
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

  test('the cap on events that wait for the event clock drops the earliest', () => {
    const text = subscription(`<seq>${A}${B}</seq>`, 'clock="event" lateness="1m"');
    const rig = new Rig(text, { detector }, START, { maxBuffered: 2 });
    for (const row of rowsOf('A1 A2 B1')) rig.feed(row);
    expect(idsOf(rig.finish(START + 3_600_000))).toEqual(['A2 B1']);
    expect(rig.run.counters.droppedEvents).toBe(1);
  });
});
