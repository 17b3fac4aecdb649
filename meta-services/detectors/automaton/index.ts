import { defineService } from '../../../sdk/internal.ts';
import { describe, draw } from './describe.ts';
import { AutomatonMachine } from './machine.ts';

export const automatonDetector = defineService({
  manifest: {
    kind: 'detector',
    name: 'automaton',
    version: '1.0.0',
    summary: 'The pattern becomes states and transitions, and runs advance over them as events come',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ compile: (pattern) => new AutomatonMachine(pattern), describe, draw }),
});
