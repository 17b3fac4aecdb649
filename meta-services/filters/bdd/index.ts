import { defineService } from '../../../sdk/internal.ts';
import { DiagramIndex } from './diagram-index.ts';

export const bddFilter = defineService({
  manifest: {
    kind: 'filter',
    name: 'bdd',
    version: '1.0.0',
    summary: 'Shared, reduced, ordered binary decision diagrams over the predicates',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ createIndex: (compile) => new DiagramIndex(compile) }),
});
