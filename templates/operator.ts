import { defineService, type Rule, type RuleSetup, type TagSpec } from 'tocsin/sdk';

const tag: TagSpec = {
  name: 'example',
  place: 'pattern',
  title: 'Delay',
  summary: 'Occurs a while after its child does',
  // SVG path data, stroked on a grid of 24 by 24.
  icon: 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5h4',
  // Follows "Match when". {after} is the attribute, and {$clauses} tells the child.
  sentence: '{$clauses}, after a delay of {after}',
  attributes: [{ name: 'after', type: 'duration', summary: 'How long', default: '5s' }],
  children: { min: 1, max: 1 },
};

/** All that a rule remembers is in `step.state`, so that the broker can show it, save it and move it. */
function rule(_tag: string, { settings, childDelays }: RuleSetup): Rule {
  const after = settings.after as number;
  return {
    longestDelay: after + childDelays[0]!,
    accept({ state, now, explain }, occurrence) {
      state.waiting[0]!.push(occurrence);
      state.deadline = Math.min(state.deadline, now + after);
      explain?.(occurrence, 'it waits for its delay to pass');
    },
    deadline(step) {
      const waiting = step.state.waiting[0]!;
      while (waiting.length && waiting[0]!.end + after <= step.now) step.occur([waiting.shift()!]);
      if (waiting.length) step.state.deadline = waiting[0]!.end + after;
    },
    describe: () => 'the delay to pass',
  };
}

export default [
  defineService({
    manifest: {
      kind: 'operator',
      name: 'example',
      version: '1.0.0',
      summary: tag.summary,
      runtimes: ['node'],
      tags: [tag],
    },
    start: () => ({ rule }),
  }),
];
