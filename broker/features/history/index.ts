import { InputError, NotFoundError, formatTime, messageOf, parseDuration, quote } from '../../../sdk/internal.ts';
import type { Rule } from '../../kernel/blocks/retention.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import { checkTopicFilter } from '../../kernel/interact/session.ts';
import { HISTORY_CALLS, type KeptTopic } from './api.ts';
import { keptHistory } from './configurable.ts';
import { migrateKeptHistory } from './migration.ts';

const MAX_RULES = 1000;

function ruleOf({ topic, maxAge, maxBytes }: KeptTopic): Rule {
  try {
    return { topic, maxAge: parseDuration(maxAge), maxBytes };
  } catch (error) {
    throw new InputError(`maxAge is wrong: ${messageOf(error)}`);
  }
}

/** Lets topics be kept for longer or shorter than the rest, or not at all. */
export const history: Feature = {
  name: 'history',
  configurables: [keptHistory],
  async load(kernel) {
    const { collections, events, pipeline } = kernel;
    const kept = await collections.open<KeptTopic>({
      ...{ name: 'history', noun: 'kept topic filter', max: MAX_RULES },
      index: (_topic, item) => item && ruleOf(item),
    });
    /** A rule tells publishers that hold events back, and linked brokers, that its topics are wanted. */
    let wants: { dispose(): void }[] = [];
    function follow(): void {
      const rules = [...kept.values()].map(ruleOf);
      events.retain(rules);
      pipeline.savedTraffic.renew();
      const before = wants;
      wants = rules.flatMap(({ topic, maxAge }) =>
        maxAge ? pipeline.receivers.add({ topic, durable: true, receive: (event) => events.commit(event) }) : [],
      );
      for (const want of before) want.dispose();
    }
    follow();
    kept.changed.listen(follow);
    const migrate = (): Promise<void> => migrateKeptHistory(kernel, kept);
    await (kernel.cluster?.whenSteward(migrate) ?? migrate());

    return {
      calls: HISTORY_CALLS,
      handlers: {
        // What a filter has kept is counted as a whole, and may include matches made from any topic.
        async 'history.list'(_input, { rights }) {
          const usage = new Map((await events.usage()).map((each) => [each.topic, each]));
          return [...kept.values()].flatMap((item) => {
            const rule = { ...item, revision: kept.revisionOf(item.topic) };
            const { count = 0, bytes = 0 } = usage.get(item.topic) ?? {};
            return rights.readsAll ? { ...rule, count, bytes } : rights.subscribe.hasSomeOf(rule.topic) ? rule : [];
          });
        },

        async 'history.usage'() {
          const { count, bytes, maxBytes, oldest } = (await events.usage())[0]!;
          const { maxAge } = events.retention.usual;
          return {
            count,
            bytes,
            maxBytes,
            maxAge,
            oldest: oldest === undefined ? undefined : formatTime(oldest),
            skipped: events.skipped,
          };
        },

        'history.put'({ ifRevision, ...item }) {
          checkTopicFilter(item.topic);
          kept.refuseIfStale(item.topic, ifRevision);
          kept.put(item.topic, item);
          return { ...item, revision: kept.revisionOf(item.topic) };
        },

        'history.delete'({ topic, ifRevision }) {
          if (!kept.find(topic)) throw new NotFoundError(`There is no rule for the history of ${quote(topic)}.`);
          kept.refuseIfStale(topic, ifRevision);
          kept.delete(topic);
          return { topic };
        },
      },
    };
  },
};
