/** The stages of a notification whose turn has come. Much may have changed while it waited. `stages.ts` has their order. */
import type { Mute } from '../api/index.ts';
import type { Business } from '../people/business.ts';
import { describeMute } from '../people/mutes.ts';
import type { Person } from '../people/person.ts';
import { endOfQuiet } from './calendar.ts';
import { noteAttempt, type Delivery } from './delivery.ts';
import type { Messages } from './messages.ts';
import type { OutboxParts } from './parts.ts';
import { REMOVED_RECIPIENT, currentRoute, drop, dueNow, fallBack, hasFallBack } from './route.ts';
import type { Throttle } from './throttle.ts';

export interface Turn {
  readonly parts: OutboxParts;
  readonly throttle: Throttle;
  readonly business: Business;
  /** Absent for an address that is no stored recipient's. */
  readonly person: Person | undefined;
  readonly delivery: Delivery;
  /** The matches that it tells of. */
  readonly items: Awaited<ReturnType<Messages['alertsOf']>>;
  /** They were acknowledged while it was held. */
  readonly isAnswered: boolean;
}

/** False if the notification is not sent now. The stage has then dropped it, or set when it is next due. */
export type SendStage = (turn: Turn) => boolean;

function postpone(
  { parts, delivery }: Turn,
  state: 'held' | 'waiting' | 'retrying',
  due = dueNow(delivery.note, parts.now()),
): false {
  parts.deliveries.update(delivery, state, due);
  return false;
}

export const stillWanted: SendStage = ({ parts, delivery, person, items, isAnswered }) => {
  const { stored, kind, offer } = delivery.note;
  if (isAnswered) return drop(parts, delivery, 'It was acknowledged while it was held.');
  if (stored && !person) return drop(parts, delivery, REMOVED_RECIPIENT);
  if (kind === 'match' && !items.length) return drop(parts, delivery, 'Its ttl ended before it could be sent.');
  const hasLeft = person && offer !== undefined && !person.choices.some((choice) => choice.offer === offer);
  return !hasLeft || drop(parts, delivery, 'The recipient has since unsubscribed.');
};

export const stillUnmuted: SendStage = ({ parts, business, delivery, items }) => {
  const spares = ({ recipient = delivery.recipient }: Mute): boolean => recipient === delivery.recipient;
  const mutes = business.mutes.stored.size
    ? items.map(({ match, provenance }) => business.mutes.on(match, provenance, parts.now()).find(spares))
    : [];
  if (!mutes.length || !mutes.every(Boolean)) return true;
  parts.counters.notifications_muted.add();
  return drop(parts, delivery, describeMute(mutes[0]!));
};

export const address: SendStage = ({ parts, business, person, delivery }) => {
  const route = currentRoute(business, person, delivery.note);
  if (!route.length) return drop(parts, delivery, 'The address has since been stopped or removed.');
  delivery.note.route = route;
  return true;
};

export const quietHours: SendStage = (turn) => {
  const { parts, business, person, delivery } = turn;
  if (!person?.quiet || delivery.note.urgent) return true;
  const until = endOfQuiet(parts.now(), person.zone ?? business.settings.zone, person.quiet);
  return until === undefined || postpone(turn, 'held', until);
};

export const channelReady: SendStage = (turn) => {
  const { parts, throttle, delivery } = turn;
  const { note } = delivery;
  const now = parts.now();
  const step = note.route[0]!;
  const lane = parts.deliveries.laneOf(step);
  if (lane !== delivery.lane) return postpone(turn, 'waiting');
  const pausedUntil = Math.max(throttle.pausedUntil(step), step.notBefore ?? 0);
  // A backlog should not wait to find out, one time-out after another, what is already known.
  if (!note.attempts && hasFallBack(note) && (pausedUntil > now || throttle.isDown(lane, now))) {
    noteAttempt(note, now, 'noted', 'It is failing for others, so the next address is tried first.');
    fallBack(parts, note);
    return postpone(turn, 'waiting');
  }
  return pausedUntil <= now || postpone(turn, 'retrying', pausedUntil);
};
