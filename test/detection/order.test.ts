import { describe, expect, test } from 'vitest';
import { backtest } from '../support/backtest.ts';
import { START } from './arbitraries.ts';
import { detectors } from './rig.ts';

describe.each(detectors)('under %s, the matches of several keys', (detector) => {
  async function keysOf(pattern: string, rows) {
    const events = rows.map(([topic, second, fields], i) => ({
      id: `e${i}`,
      topic,
      time: START + second * 1000,
      ...fields,
    }));
    const text = `<subscription id="s" by="k">${pattern}</subscription>`;
    return (await backtest(text, events, { detector, until: START + 60_000 })).matches.map(({ key }) => key);
  }

  test('come in the order that their equal deadlines were set, whatever else a key waits for', async () => {
    const pattern = `<or>
      <silence for="10s"><event topic="A"/></silence>
      <seq within="2s"><event topic="B"/><event topic="C"/></seq></or>`;
    const rows = [
      ['A', 0, { k: 'y' }],
      ['A', 0, { k: 'x' }],
      ['B', 1, { k: 'y' }],
    ];
    expect(await keysOf(pattern, rows)).toEqual(['y', 'x']);
  });

  test('come in the order of the pattern when one event makes them, whichever keys hold something', async () => {
    const pattern = `<or>
      <seq><event topic="B"/><not><event topic="A" by="*"/></not><event topic="C"/></seq>
      <event topic="A"/><event topic="A" by="j"/></or>`;
    const rows = [
      ['B', 0, { k: 'y' }],
      ['A', 1, { k: 'x', j: 'y' }],
    ];
    expect(await keysOf(pattern, rows)).toEqual(['x', 'y']);
  });
});

test.each(detectors)(
  'under %s, a first <not> has lapsed when a child ends exactly `within` after it',
  async (detector) => {
    const text = `<seq within="3s"><not><event topic="N"/></not><silence for="1s"><event topic="A"/></silence></seq>`;
    const rows = [
      { id: 'A1', topic: 'A', time: START - 500 },
      { id: 'N1', topic: 'N', time: START },
      { id: 'A2', topic: 'A', time: START + 2000 },
    ];
    const { matches } = await backtest(text, rows, { detector, until: START + 3000 });
    expect(matches.map(({ events }) => events[0].id)).toEqual(['A1', 'A2']);
  },
);
