import type { Core } from '../core.ts';
import type { Rights } from '../interact/rights.ts';
import { checkTopicFilter } from '../interact/session.ts';
import type { Declaration } from '../publish/event-types.ts';
import type { Advertisement } from '../sdk/index.ts';
import type { CallsOf } from './handlers.ts';

export function topicCalls({
  types,
  rejections,
  kept,
}: Core): CallsOf<'types' | 'advertisements' | 'rejections' | 'history'> {
  const visible = ({ publish, subscribe }: Rights): Declaration[] =>
    types.all().filter(({ topic }) => publish.hasSomeOf(topic) || subscribe.hasSomeOf(topic));

  /** A declaration can turn a topic's events away, so it takes the right to publish them. */
  function own(topic: string, rights: Rights): void {
    if (!rights.publish.hasAllOf(topic)) throw rights.refusal('publish on', topic);
  }

  function declare<Declared extends Declaration>(declaration: Declared, { rights }: { rights: Rights }): Declared {
    own(declaration.topic, rights);
    types.put(declaration);
    return declaration;
  }

  function withdraw(
    { topic, source }: { topic: string; source?: string },
    { rights }: { rights: Rights },
  ): { topic: string } {
    own(topic, rights);
    types.delete(topic, source);
    return { topic };
  }

  return {
    'types.list': (_input, { rights }) => visible(rights).filter(({ source }) => source === undefined),
    'types.put': declare,
    'types.delete': withdraw,
    'advertisements.list': (_input, { rights }) =>
      visible(rights).filter((each): each is Advertisement => each.source !== undefined),
    'advertisements.put': declare,
    'advertisements.delete': withdraw,

    'rejections.list': ({ limit }, { rights }) => ({
      total: rejections.total,
      rejections: rejections.newest(limit, (topic) => rights.subscribe.has(topic)),
    }),

    'history.list': () => kept.list(),

    'history.put'(topic) {
      checkTopicFilter(topic.topic);
      kept.put(topic);
      return topic;
    },

    'history.delete'({ topic }) {
      kept.delete(topic);
      return { topic };
    },
  };
}
