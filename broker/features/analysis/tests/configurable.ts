import { configurable } from '../../../kernel/control/configurable.ts';
import { ANALYSIS_CALLS } from '../api/index.ts';

export const testsBeside = configurable({
  ...{ tag: 'tests', plural: 'tests', key: 'id', beside: '.test.yaml' },
  summary: "A subscription's tests",
  shape: ANALYSIS_CALLS['tests.put'].input.pick({ id: true, text: true }),
  calls: { list: 'subscriptions.list', put: 'tests.put', delete: 'tests.put' },
  async show({ id }, call) {
    const { text } = await call('tests.get', { id });
    return text ? { id, text } : undefined;
  },
  delete: ({ id }, call) => call('tests.put', { id, text: '' }),
  comparable: ({ id, text }) => ({ id, text: text.replace(/\r\n?/g, '\n').normalize().trimEnd() }),
});
