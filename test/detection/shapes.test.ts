import { expect, test } from 'vitest';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { builtIn } from '../../meta-services/index.ts';

const pair = (line, first = 'a', second = 'b') =>
  `[id p${line}] (line${line}/on [as ${first}] [when v > ${line}]; line${line}/off [as ${second}]) [within 1m] [when a.v < b.v]`;

/** All that is said of the last subscription. */
async function story(detector, texts) {
  const [said, id] = [[] as unknown[], /id (\w+)/.exec(texts.at(-1))![1]];
  const backtest = await Backtest.open({
    loaders: [builtIn],
    detector,
    onMatch: ({ subscription, events }) => subscription === id && said.push(events),
    why: { wanted: () => true, onStep: (_event, step, of) => of === id && said.push(step), onPlaces() {} },
  });
  for (const text of texts) expect(backtest.add(text).filter(({ severity }) => severity === 'error')).toEqual([]);
  for (const [time, v] of [1, 5, 9, 7, 3, 2].entries())
    backtest.feed({ topic: `line2/${time % 2 ? 'on' : 'off'}`, id: `e${time}`, time, data: { v } });
  expect((await backtest.finish()).matches).toBe(1);
  return said;
}

test.for(['tree', 'automaton'])(
  'under %s, a pattern matches and is explained the same beside another of its shape',
  async (detector) => {
    for (const last of [pair(2), pair(2, 'b', 'a')])
      expect(await story(detector, [pair(1), last])).toEqual(await story(detector, ['[id other] elsewhere', last]));
  },
);
