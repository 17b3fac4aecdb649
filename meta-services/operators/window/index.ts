import { InputError, LATCH_ATTRIBUTES, defineService, type Rule, type RuleSetup } from '../../../sdk/internal.ts';
import { atEachEvent, atIntervals, atSessionEnd } from './rules.ts';

function rule(setup: RuleSetup): Rule {
  const { over, gap, every, zone } = setup.settings;
  if (every !== undefined && over === undefined)
    throw new InputError('every goes only with over. Remove it, or give over in place of last or gap.');
  if (zone !== undefined && typeof over !== 'string' && typeof every !== 'string')
    throw new InputError('zone says where the calendar is reckoned. Remove it, or write over="day" or the like.');
  const clash = ['every', 'gap', 'for', 'until', 'settle'].find((name) => setup.settings[name]);
  if (setup.settings.again && clash) throw new InputError(`again does not go with ${clash}. Remove one.`);
  if (gap === undefined) return every === undefined ? atEachEvent(setup) : atIntervals(setup);
  const surplus = LATCH_ATTRIBUTES.find(({ name }) => setup.settings[name]);
  if (surplus) throw new InputError(`A session is tested once, at its end, so it has no ${surplus.name}. Remove that.`);
  return atSessionEnd(setup);
}

export const windowOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'window',
    version: '1.0.0',
    summary: 'Counts, sums and averages over recent events',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'window',
        place: 'pattern',
        title: 'Window',
        ends: true,
        summary: 'A test over the recent events turns true',
        // Lucide's chart-column (ISC licence).
        icon: 'M3 3v16a2 2 0 0 0 2 2h16M18 17V9M13 17V5M8 17v-3',
        sentence:
          '{when} over[ {over:last} of][ the last {last:event} of] {$children}[ in {zone}][ in a session, which ends after {gap} with none][, tested every {every}][, for {for}][, and not again until {until}][, riding out dips shorter than {settle}]',
        attributes: [
          {
            name: 'when',
            type: 'condition',
            summary: 'The test',
            required: true,
            example: 'count(*) >= 10',
            aggregates: true,
          },
          {
            name: 'over',
            type: 'period',
            summary: 'How far back it reaches, or the hour, day, week or month so far',
            example: '5m',
          },
          {
            name: 'last',
            type: 'count',
            summary: 'In place of over: so many of the newest events',
            example: '20',
            max: 1_000_000,
          },
          {
            name: 'gap',
            type: 'duration',
            summary: 'In place of over: a session, which ends after this long',
            example: '30m',
            isOver: true,
          },
          { name: 'every', type: 'period', summary: 'Test at this interval, and occur each time that it is true' },
          {
            name: 'again',
            type: 'boolean',
            summary: 'Occur at each event at which it is true, and not only the first',
          },
          { name: 'zone', type: 'zone', summary: 'Where the calendar is reckoned' },
          ...LATCH_ATTRIBUTES.map((each) =>
            each.name === 'until' ? { ...each, example: 'count(*) < 5', aggregates: true } : each,
          ),
        ],
        oneOf: ['over', 'last', 'gap'],
        // A row notes the children that it reached as the bits of one number.
        children: { min: 1, max: 30, onlyEvents: true },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
