import { topicFault, type Advertisement, type Revised } from '../../../sdk/internal.ts';
import type { Rights } from '../interact/rights.ts';
import type { Kernel } from '../kernel.ts';
import type { Declaration } from '../publish/event-types.ts';
import type { CallsOf } from './handlers.ts';

export function topicCalls({
  types,
  rejections,
}: Pick<Kernel, 'rejections' | 'types'>): CallsOf<'types' | 'advertisements' | 'rejections'> {
  const visible = ({ subscribe }: Rights): Declaration[] =>
    types.all().filter(({ topic }) => subscribe.hasSomeOf(topic));

  const revised = (type: Declaration): Revised<Declaration> => ({ ...type, revision: types.revisionOf(type) });

  return {
    'types.list': (_input, { rights }) =>
      visible(rights)
        .filter(({ source }) => source === undefined)
        .map(revised),

    'types.put'({ ifRevision, ...type }) {
      types.put(type, ifRevision);
      return revised(type);
    },

    'types.delete'({ topic, ifRevision }) {
      types.delete(topic, undefined, ifRevision);
      return { topic };
    },

    'advertisements.list': (_input, { rights }) =>
      visible(rights).filter((each): each is Advertisement => each.source !== undefined),

    'advertisements.put'(advertisement) {
      types.put(advertisement);
      return advertisement;
    },

    'advertisements.delete'({ topic, source }) {
      types.delete(topic, source);
      return { topic };
    },

    'rejections.list'({ limit }, { rights }) {
      // A body that could not be taken apart may hold events of any topic.
      const isOfOneTopic = ({ topic, contentType }: { topic: string; contentType?: string | undefined }): boolean =>
        !topicFault(topic) && !topic.startsWith('$') && !/events\+|cloudevents/.test(contentType ?? '');
      const wanted = (each: Parameters<typeof isOfOneTopic>[0]): boolean =>
        rights.mayReadTopic(each.topic) && (rights.readsAll || isOfOneTopic(each));
      return {
        total: rights.readsAll ? rejections.total : rejections.count(wanted),
        rejections: rejections.newest(limit, wanted),
      };
    },
  };
}
