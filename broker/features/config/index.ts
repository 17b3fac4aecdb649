import type { CallAs } from '../../kernel/control/configurable.ts';
import type { Feature, Load } from '../../kernel/control/feature.ts';
import { CONFIGURATION_CALLS } from './api.ts';
import { configurationCalls } from './calls.ts';

/** Keeps the broker as an XML file says. Its code brings the file readers, so it is imported only where there may be a file. */
export const config: Feature = {
  name: 'config',
  check: async (file, kinds) => void (await (await import('./check.ts')).readAll(file, kinds)),
  async begin(groundwork) {
    if (groundwork.config || groundwork.cluster) return (await import('./begin.ts')).begin(groundwork);
    let calls: CallAs;
    const load: Load = (kernel) => ({
      calls: CONFIGURATION_CALLS,
      handlers: configurationCalls(
        kernel,
        async () => new (await import('./stock.ts')).Stock(groundwork.configurables, calls, kernel.extensions),
      ),
      prepare: (callAs) => ((calls = callAs), []),
    });
    return { settings: undefined, load };
  },
};
