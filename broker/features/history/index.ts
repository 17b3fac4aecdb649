import type { Feature } from '../../kernel/control/feature.ts';
import { checkTopicFilter } from '../../kernel/interact/session.ts';
import { HISTORY_CALLS } from './api.ts';
import { KeptHistory } from './kept-history.ts';

const BEATS_PER_SWEEP = 10;

/** Keeps chosen topics' events on disk, where searches and backtests find them once they have left memory. */
export const history: Feature = {
  name: 'history',
  async load({ store, collections, pipeline }) {
    const kept = await new KeptHistory(store, pipeline.receivers).load(collections);
    pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && !store.failure && kept.sweep(pipeline.now()));
    return {
      archive: (range, wanted) => kept.search(range, wanted),
      calls: HISTORY_CALLS,
      handlers: {
        // What a filter has kept is counted as a whole, and may include matches made from any topic.
        'history.list': async (_input, { rights }) =>
          (await kept.list()).flatMap(({ count, bytes, ...rule }) =>
            rights.readsAll ? { ...rule, count, bytes } : rights.subscribe.hasSomeOf(rule.topic) ? rule : [],
          ),

        'history.put'({ ifRevision, ...topic }) {
          checkTopicFilter(topic.topic);
          return kept.put(topic, ifRevision);
        },

        'history.delete'({ topic, ifRevision }) {
          kept.delete(topic, ifRevision);
          return { topic };
        },
      },
    };
  },
};
