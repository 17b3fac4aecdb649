import type { CallSpec } from './call-spec.ts';

export const PROXY_CALLS = {} as const satisfies Record<string, CallSpec>;
