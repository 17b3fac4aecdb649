import type { NOTIFICATION_CALLS } from '../api/notification-calls.ts';
import type { Core } from '../core.ts';
import type { CallHandlers } from './handlers.ts';

export function notificationCalls(_core: Core): Pick<CallHandlers, keyof typeof NOTIFICATION_CALLS> {
  return {};
}
