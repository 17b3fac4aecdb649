import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const tocsinLink = defineService({
  manifest: {
    kind: 'link',
    name: 'tocsin',
    version: '1.0.0',
    summary: 'Joins this broker to others, and routes events by rule to brokers and plain consumers',
    runtimes: ['node'],
    settings: Settings,
  },
  start: async (context) => (await import('./start.ts')).startLink(context),
});
