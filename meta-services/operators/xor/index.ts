import { defineService, formatDuration, type Rule, type RuleSetup } from '../../../sdk/internal.ts';

function rule({ settings, childDelays }: RuleSetup): Rule {
  const within = settings.within as number;
  return {
    longestDelay: within + Math.max(...childDelays),
    shortestDelay: within,
    clears: false,
    accept({ state, now, explain }, occurrence, child) {
      const opens = state.deadline === Infinity;
      if (opens) state.deadline = now + within;
      state.waiting[child]!.push(occurrence);
      explain?.(occurrence, opens ? `it opened a window of ${formatDuration(within)}` : 'it joined the open window');
    },
    deadline(step) {
      const seen = step.state.waiting.filter((list) => list.length > 0);
      step.state.waiting = step.state.waiting.map(() => []);
      if (seen.length === 1) return void step.occur(seen[0]!);
      for (const each of step.explain ? seen.flat() : []) {
        step.explain!(each, `${seen.length} of the children occurred in its window, not exactly one`);
      }
    },
    resume(state, _now, downtime) {
      // Another child may have occurred in the pause.
      if (downtime === undefined) Object.assign(state, { waiting: state.waiting.map(() => []), deadline: Infinity });
    },
    describe: ({ waiting }) =>
      waiting.filter((list) => list.length > 0).length === 1
        ? 'the end of the window, with no other child occurring'
        : 'the end of the window; it will not occur, as several children have',
  };
}

export const xorOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'xor',
    version: '1.0.0',
    summary: 'Exactly one of several things happens in a window',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'xor',
        place: 'pattern',
        title: 'Exactly one of',
        summary: 'In the window that the first child to occur opens, no other child occurs',
        // Lucide's circle-dot (ISC licence).
        icon: 'M11 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M2 12a10 10 0 1 0 20 0a10 10 0 1 0-20 0',
        sentence: 'only one of {$children} occurs[ within {within}]',
        attributes: [{ name: 'within', type: 'duration', summary: 'How long the window stays open', default: '1m' }],
        children: { min: 2 },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
