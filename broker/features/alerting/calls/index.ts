import { actionCalls } from './action-calls.ts';
import { alarmCalls } from './alarm-calls.ts';
import type { CallHandlers } from '../../../kernel/control/handlers.ts';
import type { ALERTING_CALLS, REPORT_CALLS } from '../api/index.ts';
import { groupCalls } from './group-calls.ts';
import { deliveryLogCalls, inboxCalls } from './inbox-calls.ts';
import { offerCalls } from './offer-calls.ts';
import type { CallParts } from './parts.ts';
import { businessCalls, recipientCalls } from './people-calls.ts';
import { rotaCalls } from './rota-calls.ts';
import { templateCalls } from './template-calls.ts';

export function alertingCalls(
  parts: CallParts,
): Pick<CallHandlers, Exclude<keyof typeof ALERTING_CALLS, keyof typeof REPORT_CALLS>> {
  return {
    ...actionCalls(parts),
    ...businessCalls(parts),
    ...recipientCalls(parts),
    ...groupCalls(parts),
    ...rotaCalls(parts),
    ...offerCalls(parts),
    ...templateCalls(parts),
    ...alarmCalls(parts),
    ...inboxCalls(parts),
    ...deliveryLogCalls(parts),
  };
}
