import type { Feature } from '../../kernel/control/feature.ts';
import { SHADOW_CALLS, type ShadowReport } from './api.ts';
import { ShadowRun } from './shadow-run.ts';

const IN_A_CLUSTER =
  'In a cluster it runs on the steward alone, for all keys, and both sides start with nothing waiting. It ends if the steward changes.';

/** Runs another filter or detector beside the one in charge, and compares their matches and their cost. */
export const shadow: Feature = {
  name: 'shadow',
  load({ services, pipeline, subscriptions, identity, limits, tables, cluster }) {
    const run = new ShadowRun({ services, pipeline, subscriptions, storeId: identity.id, limits, tables });
    const report = (): ShadowReport => ({ ...run.report(), ...(cluster && { caveat: IN_A_CLUSTER }) });
    return {
      calls: SHADOW_CALLS,
      handlers: {
        async 'shadow.start'({ id }) {
          await services.start(services.resolve(id));
          await run.start(id);
          return report();
        },
        'shadow.report': report,
        'shadow.stop'() {
          const last = report();
          run.dispose();
          return last;
        },
      },
      close: () => run.dispose(),
    };
  },
};
