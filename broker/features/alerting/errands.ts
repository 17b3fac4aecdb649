import type { Caller } from '../../kernel/control/handlers.ts';
import type { Extension } from '../../kernel/extension.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { waitingFor } from './calls/channel-impact.ts';
import { inboxPage } from './calls/inbox-calls.ts';
import { callAtDesk } from './calls/joined.ts';
import { fitAtDesk } from './calls/mute-fit.ts';
import { reportAtDesk } from './calls/report-calls.ts';
import { pendingOutside } from './calls/reserved.ts';
import type { Desk } from './desk.ts';
import { activeAlarms } from './foreign-alarms.ts';
import { figuresAtDesk } from './map/figures.ts';
import { lookUpGroup } from './outbox/audience.ts';
import type { Errand, Sent } from './outbox/desks.ts';
import { eraseLoss } from './outbox/eraser.ts';
import { claimMarks, storeMarks } from './outbox/marks.ts';
import { forgetBusiness, raiseTrouble, wakeFor, wakeParked } from './outbox/orders.ts';
import { findReference, passReceipt } from './outbox/receipts.ts';
import { hurry } from './outbox/relay.ts';
import { answerDelivery } from './replies/acknowledge.ts';
import { lastDeliveries } from './replies/commands.ts';
import { viewDelivery } from './replies/self-service.ts';

/** All that one desk of a cluster may ask or tell another. */
const ERRANDS: Errand<Desk['alerting'], never, unknown>[] = [
  ...[callAtDesk, inboxPage, reportAtDesk, figuresAtDesk, fitAtDesk, pendingOutside, waitingFor, activeAlarms],
  ...[lastDeliveries, viewDelivery, answerDelivery, findReference, passReceipt, lookUpGroup, claimMarks],
  ...[wakeParked, wakeFor, hurry, eraseLoss, forgetBusiness, storeMarks, raiseTrouble],
];

export function answersOf({ alerting }: Desk, { authenticator }: Pick<Kernel, 'authenticator'>): Extension['answers'] {
  const answer = (errand: (typeof ERRANDS)[number], { input, principal }: Sent<never>): unknown =>
    errand.run(alerting, input, (principal && { principal, rights: authenticator.rightsOf(principal.name) }) as Caller);
  return Object.fromEntries(ERRANDS.map((errand) => [errand.purpose, (sent: Sent<never>) => answer(errand, sent)]));
}
