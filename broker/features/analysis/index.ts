import type { Feature } from '../../kernel/control/feature.ts';
import { ANALYSIS_CALLS } from './api/index.ts';
import { analysisCalls } from './calls.ts';

/** What an analyst asks of a subscription: a backtest, why an event did or did not match, and its earlier versions. */
export const analysis: Feature = {
  name: 'analysis',
  load: (kernel) => ({ calls: ANALYSIS_CALLS, handlers: analysisCalls(kernel) }),
};
