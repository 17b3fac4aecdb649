import { defineService } from '../../../sdk/internal.ts';

export const recordAdapter = defineService({
  manifest: {
    kind: 'adapter',
    name: 'record',
    version: '1.0.0',
    summary: 'Reads typed XML records and other XML, and writes any event as a typed record',
    runtimes: ['node', 'browser'],
  },
  start: async () => new (await import('./adapter.ts')).RecordAdapter(),
});
