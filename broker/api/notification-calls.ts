/** The calls about reaching people, and their shapes. */
import { INBOX_CALLS } from './inbox-calls.ts';
import { OFFER_CALLS } from './offer-calls.ts';
import { PEOPLE_CALLS } from './people-calls.ts';

export * from './inbox-shapes.ts';
export type { Page } from './paging.ts';
export * from './people-shapes.ts';

export const NOTIFICATION_CALLS = { ...PEOPLE_CALLS, ...OFFER_CALLS, ...INBOX_CALLS } as const;
