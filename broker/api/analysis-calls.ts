import type { CallSpec } from './call-spec.ts';

export const ANALYSIS_CALLS = {} as const satisfies Record<string, CallSpec>;
