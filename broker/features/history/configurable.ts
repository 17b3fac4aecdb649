import { configurable } from '../../kernel/control/configurable.ts';
import { KeptTopic } from './api.ts';

export const keptHistory = configurable({
  ...{ tag: 'history', plural: 'history', key: 'topic', shape: KeptTopic },
  summary: "An age and a size of its own for a topic's history",
  calls: { list: 'history.list', put: 'history.put', delete: 'history.delete' },
});
