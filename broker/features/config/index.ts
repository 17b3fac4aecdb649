import type { Feature } from '../../kernel/control/feature.ts';
import { CONFIGURATION_CALLS } from './api.ts';
import { configurationCalls } from './calls.ts';

/** Keeps the broker as an XML file says. Its code brings the file readers, so it is imported only where there may be a file. */
export const config: Feature = {
  name: 'config',
  check: async (file) => (await import('./source.ts')).readSource(file, process),
  async begin(groundwork) {
    if (groundwork.config || groundwork.cluster) return (await import('./begin.ts')).begin(groundwork);
    return { settings: undefined, load: () => ({ calls: CONFIGURATION_CALLS, handlers: configurationCalls() }) };
  },
};
