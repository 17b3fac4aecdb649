import { defineService } from '../../../sdk/internal.ts';
import { MatchingTree } from './matching-tree.ts';

export const goughFilter = defineService({
  manifest: {
    kind: 'filter',
    name: 'gough',
    version: '1.0.0',
    summary: 'A matching tree after Gough and Smith, in which an event follows one path of tests',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ createIndex: (compile) => new MatchingTree(compile) }),
});
