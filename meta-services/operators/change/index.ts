import {
  defineService,
  describeValue,
  identityOf,
  lastEventOf,
  type Occurrence,
  type Rule,
  type RuleSetup,
  type Value,
} from '../../../sdk/internal.ts';

function rule(setup: RuleSetup): Rule {
  const of = setup.expression('of')!;
  const valueOf = (occurrence: Occurrence): Value => of(lastEventOf(occurrence), occurrence.places);
  return {
    longestDelay: Infinity,
    clears: false,
    readsRetained: true,
    accept(step, occurrence) {
      const { state, explain } = step;
      const value = valueOf(occurrence);
      if (value === null) return explain?.(occurrence, 'its value is NULL, so it was skipped');
      const before = state.waiting[0]![0];
      state.waiting[0] = [occurrence];
      if (!before)
        explain?.(occurrence, `${describeValue(value)} is the first value, with none before it to differ from`);
      else if (identityOf(valueOf(before)) === identityOf(value))
        explain?.(occurrence, `the value was ${describeValue(value)}, as before`);
      else step.occur([before, occurrence]);
    },
    describe: ({ waiting }) => `a value other than ${describeValue(valueOf(waiting[0]![0]!))}`,
  };
}

export const changeOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'change',
    version: '1.0.0',
    summary: 'A value changes',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'change',
        place: 'pattern',
        title: 'Change',
        summary: 'A value differs from that of the event before',
        // Lucide's arrow-right-left (ISC licence).
        icon: 'M16 3l4 4-4 4M20 7H4M8 21l-4-4 4-4M4 17h16',
        sentence: '{of} changes on {$children}',
        attributes: [{ name: 'of', type: 'expression', summary: 'The value', required: true, example: 'value' }],
        children: { min: 1, max: 1, onlyEvents: true },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
