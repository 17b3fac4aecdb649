import type { CallSpec } from './call-spec.ts';

export const NOTIFICATION_CALLS = {} as const satisfies Record<string, CallSpec>;
