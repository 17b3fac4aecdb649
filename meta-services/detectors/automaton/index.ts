import { defineService, type Machine, type Pattern } from '../../../sdk/internal.ts';
import { TreeMachine } from '../tree/machine.ts';
import { describe, draw } from './describe.ts';
import { openingOf } from './opening.ts';
import { RuleMachine } from './rule-machine.ts';

/** Past its opening, a key must keep what it has seen and search it. That is the tree's work, which is written once. */
function compile(pattern: Pattern): Machine {
  const { root } = pattern;
  const isOneRule = root.kind === 'operator' && root.children.every(({ kind }) => kind === 'event');
  return Object.assign(isOneRule ? new RuleMachine(root) : new TreeMachine(pattern), { opening: openingOf(pattern) });
}

export const automatonDetector = defineService({
  manifest: {
    kind: 'detector',
    name: 'automaton',
    version: '2.0.0',
    summary: 'Events that only begin a pattern wait on a tape, which patterns with the same first step share',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ compile, describe, draw }),
});
