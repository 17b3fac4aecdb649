import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const prometheusCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'prometheus',
    version: '1.0.0',
    summary: "Scrapes Prometheus's exporters, and publishes each sample with its labels",
    runtimes: ['node'],
    startsStopped: true,
    settings: Settings,
  },
  start: async (context) => (await import('./scraper.ts')).scrapeTargets(context),
});
