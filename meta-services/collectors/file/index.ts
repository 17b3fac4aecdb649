import { defineService } from '../../../sdk/internal.ts';
import { collect } from './collect.ts';
import { FileSettings } from './settings.ts';

export const fileCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'file',
    version: '1.0.0',
    summary: 'Follows logs through rotation and restart, and publishes each line',
    runtimes: ['node'],
    settings: FileSettings,
  },
  start: collect,
});
