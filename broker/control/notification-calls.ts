import type { NOTIFICATION_CALLS } from '../api/notification-calls.ts';
import type { Core } from '../core.ts';
import { groupCalls } from './group-calls.ts';
import type { CallHandlers } from './handlers.ts';
import { deliveryLogCalls, inboxCalls } from './inbox-calls.ts';
import { offerCalls } from './offer-calls.ts';
import { businessCalls, recipientCalls } from './people-calls.ts';
import { templateCalls } from './template-calls.ts';

export function notificationCalls(core: Core): Pick<CallHandlers, keyof typeof NOTIFICATION_CALLS> {
  return {
    ...businessCalls(core),
    ...recipientCalls(core),
    ...groupCalls(core),
    ...offerCalls(core),
    ...templateCalls(core),
    ...inboxCalls(core),
    ...deliveryLogCalls(core),
  };
}
