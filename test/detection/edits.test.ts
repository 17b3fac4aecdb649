import { describe, expect, test } from 'vitest';
import { START } from './arbitraries.ts';
import { Rig, detectors } from './rig.ts';

const [A, B, C, D] = [...'ABCD'].map((topic) => `<event topic="${topic}"/>`);
const row = (id: string, second: number) => ({ id, topic: id[0], time: START + second * 1000 });
const idsOf = (matches) => matches.map(({ events }) => events.map(({ id }) => id).join(' '));

describe.each(detectors)('under %s', (detector) => {
  test('a branch keeps its state when its twin elsewhere is removed', () => {
    const twin = `<seq>${A}${B}</seq>`;
    const text = (first: string) => `<subscription id="s"><or>${first}<seq>${twin}${C}</seq></or></subscription>`;
    const rig = new Rig(text(twin), { detector }, START);
    rig.feed(row('A1', 0));
    rig.feed(row('B1', 1));
    expect(rig.edit(text(D))).toEqual([]);
    rig.restore(detector);
    rig.feed(row('C1', 2));
    expect(idsOf(rig.matches)).toEqual(['A1 B1', 'A1 B1 C1']);
  });

  test('an event that waits for the event clock reaches all its nodes after they have changed places', () => {
    const [one, other] = [`<seq>${A}${B}</seq>`, `<seq>${A}${C}</seq>`];
    const text = (inside: string) =>
      `<subscription id="s" clock="event" lateness="1m"><or>${inside}</or></subscription>`;
    const rig = new Rig(text(one + other), { detector }, START);
    rig.feed(row('A1', 0));
    expect(rig.edit(text(other + one))).toEqual([]);
    rig.feed(row('B1', 1));
    rig.feed(row('C1', 2));
    expect(idsOf(rig.finish(START + 3_600_000))).toEqual(['A1 B1', 'A1 C1']);
  });
});
