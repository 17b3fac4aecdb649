import type { ANALYSIS_CALLS } from '../api/analysis-calls.ts';
import type { Core } from '../core.ts';
import type { CallHandlers } from './handlers.ts';

export function analysisCalls(_core: Core): Pick<CallHandlers, keyof typeof ANALYSIS_CALLS> {
  return {};
}
