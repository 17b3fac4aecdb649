/** The calls about reaching people, and their shapes. */
import { ACTION_CALLS } from './action-calls.ts';
import { REPORT_CALLS } from './report-calls.ts';
import { ALARM_CALLS } from './alarm-calls.ts';
import { INBOX_CALLS } from './inbox-calls.ts';
import { OFFER_CALLS } from './offer-calls.ts';
import { PEOPLE_CALLS } from './people-calls.ts';
import { ROTA_CALLS } from './rota-calls.ts';

export * from './action-calls.ts';
export * from './alarm-calls.ts';
export * from './inbox-shapes.ts';
export * from './people-shapes.ts';
export * from './rota-calls.ts';
export * from './report-calls.ts';

export const ALERTING_CALLS = {
  ...ACTION_CALLS,
  ...PEOPLE_CALLS,
  ...ROTA_CALLS,
  ...OFFER_CALLS,
  ...INBOX_CALLS,
  ...ALARM_CALLS,
  ...REPORT_CALLS,
} as const;

declare module '../../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof ALERTING_CALLS> {}
}
