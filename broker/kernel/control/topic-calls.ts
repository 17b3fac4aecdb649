import { topicFault, type Advertisement } from '../../../sdk/internal.ts';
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

  function declare<Declared extends Declaration>(declaration: Declared): Declared {
    types.put(declaration);
    return declaration;
  }

  function withdraw({ topic, source }: { topic: string; source?: string }): { topic: string } {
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
