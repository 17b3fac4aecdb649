/**
 * The way from a match to a person. `fan-out.ts` finds who a `<send>` means, and passes the match through the first list for
 * each of them. The notification then waits on disk until `sender.ts` passes it through the second, fills its template and
 * sends it. If that fails, `route.ts` sets when, and to which address, it goes through the second list again.
 *
 * Imported lazily, since the stages bring the calendar with them.
 */
import type { Person } from '../people/person.ts';
import { clearance, digest, enqueue, limit, mute, type Draft, type Round } from './recipient-stages.ts';
import { address, channelReady, quietHours, stillTrue, unsilenced, stillWanted, type Turn } from './send-stages.ts';

export { marksFor } from './recipient-stages.ts';

const STAGES = {
  forEachRecipient: [
    limit, // An offer's `oncePer`
    clearance, // Whoever set the address may read these topics
    mute,
    digest, // A storm becomes one message
    enqueue,
  ],
  beforeEachSend: [
    stillWanted, // Not expired, unsubscribed or removed meanwhile
    stillTrue, // Not acknowledged, over, or active again
    unsilenced, // Not muted, shelved or inhibited
    address, // The first that is neither stopped nor refused
    quietHours,
    channelReady, // It has not asked for a pause, and is not failing for others
  ],
};

/** True if the recipient will hear of the match. */
export function passRecipientStages(round: Round, person: Person): boolean {
  const draft: Draft = { person, zone: person.zone ?? round.business.settings.zone };
  return STAGES.forEachRecipient.every((stage) => stage(round, draft));
}

/** True if the notification is to be sent now. */
export const passSendStages = (turn: Turn): boolean => STAGES.beforeEachSend.every((stage) => stage(turn));
