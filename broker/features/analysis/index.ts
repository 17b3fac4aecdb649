import type { Feature } from '../../kernel/control/feature.ts';
import { ANALYSIS_CALLS } from './api/index.ts';
import { analysisCalls } from './calls.ts';
import { testsBeside } from './tests/configurable.ts';
import { StoredTests } from './tests/stored.ts';

/** What an analyst asks of a subscription: backtests, tests, what a change would do, why an event did or did not match, and its earlier versions. */
export const analysis: Feature = {
  name: 'analysis',
  configurables: [testsBeside],
  load: async (kernel) => ({ calls: ANALYSIS_CALLS, handlers: analysisCalls(kernel, await StoredTests.open(kernel)) }),
};
