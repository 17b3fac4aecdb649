import { defineService, formatDuration, type OperatorStep, type Rule, type RuleSetup } from '../../../sdk/internal.ts';

function rule({ settings }: RuleSetup): Rule {
  const { times, within = Infinity } = settings as { times: number; within?: number };

  /** Only from the front: an old one further back must go on blocking until it slides out. */
  function expire({ state, now, explain }: OperatorStep): void {
    const waiting = state.waiting[0]!;
    while (waiting.length && waiting[0]!.begin + within <= now) {
      explain?.(waiting[0]!, `only ${waiting.length} of ${times} came within ${formatDuration(within)}, so it expired`);
      waiting.shift();
    }
    state.deadline = waiting.length ? waiting[0]!.begin + within : Infinity;
  }

  return {
    longestDelay: within,
    clears: false,
    keepsAll: true,
    opening: { most: times - 1, lasts: within, isDue: false },
    waitsForEver:
      within === Infinity && times > 1
        ? 'Events can wait at this <repeat> for ever. Add within="..." to let the old ones go.'
        : undefined,
    accept(step, occurrence) {
      let waiting = step.state.waiting[0]!;
      // Many keys never see a second, and a push onto an empty list takes room for seventeen.
      if (waiting.length) waiting.push(occurrence);
      else waiting = step.state.waiting[0] = [occurrence];
      const full = waiting.length >= times;
      if (full && waiting.every(({ begin }) => step.now - begin < within) && step.occur(waiting))
        step.state.waiting[0] = [];
      else if (full) {
        step.explain?.(waiting[0]!, `it is no longer among the last ${times}`);
        waiting.shift();
      } else step.explain?.(occurrence, `it is number ${waiting.length} of ${times}, and waits for the rest`);
      expire(step);
    },
    deadline: expire,
    describe: ({ waiting }) => `${times - waiting[0]!.length} more of ${times}`,
  };
}

export const repeatOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'repeat',
    version: '1.0.0',
    summary: 'Something happens several times',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'repeat',
        place: 'pattern',
        title: 'Repeat',
        summary: 'Its child occurs this many times, and those occurrences are then used up',
        // Lucide's repeat (ISC licence).
        icon: 'M17 2l4 4-4 4M3 11v-1a4 4 0 0 1 4-4h14M7 22l-4-4 4-4M21 13v1a4 4 0 0 1-4 4H3',
        sentence: '{$children} arrives {times:time}[ within {within}]',
        nestedSentence: '{$clauses} {times:time}[ within {within}]',
        attributes: [
          { name: 'times', type: 'count', summary: 'How many times', required: true, example: '3', max: 10_000 },
          { name: 'within', type: 'duration', summary: 'All of them take less than this', example: '1m' },
        ],
        children: { min: 1, max: 1 },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
