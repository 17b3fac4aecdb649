import { defineService } from '../../../sdk/internal.ts';
import { adapter } from './adapter.ts';

export const cloudEventsAdapter = defineService({
  manifest: {
    kind: 'adapter',
    name: 'cloudevents',
    version: '1.0.0',
    summary: 'Reads CloudEvents 1.0 in binary, structured and batch mode',
    runtimes: ['node', 'browser'],
  },
  start: () => adapter,
});
