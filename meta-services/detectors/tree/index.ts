import { defineService } from '../../../sdk/index.ts';
import { TreeMachine } from './machine.ts';

export const treeDetector = defineService({
  manifest: {
    kind: 'detector',
    name: 'tree',
    version: '1.0.0',
    summary: 'Occurrences wait at the nodes of the pattern, and are combined when the last one comes',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ compile: (pattern) => new TreeMachine(pattern) }),
});
