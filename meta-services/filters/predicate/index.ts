import { defineService } from '../../../sdk/internal.ts';
import { PredicateIndex } from './predicate-index.ts';

export const predicateFilter = defineService({
  manifest: {
    kind: 'filter',
    name: 'predicate',
    version: '1.0.0',
    summary: 'Shares equal predicates, indexes them by field and operator, and counts those that an event meets',
    runtimes: ['node', 'browser'],
  },
  start: () => ({ createIndex: (compile) => new PredicateIndex(compile) }),
});
