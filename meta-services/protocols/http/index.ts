import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const httpProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'http',
    version: '1.0.0',
    summary: 'Takes events over HTTP, and serves the API and the console',
    runtimes: ['node'],
    everyNode: true,
    settings: Settings,
  },
  start: async (context) => (await import('./server.ts')).startServer(context),
});
