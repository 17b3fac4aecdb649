/** The stages of a notification whose turn has come. Much may have changed while it waited. `stages.ts` has their order. */
import { isActive, type Alarm } from '../alarms/alarm.ts';
import type { Silence } from '../alarms/silencer.ts';
import { owing } from '../alarms/tiers.ts';
import type { Item } from './items.ts';
import type { Sequencer } from './sequencer.ts';
import type { Business } from '../people/business.ts';
import type { Person } from '../people/person.ts';
import { endOfQuiet } from './calendar.ts';
import { channelOf, noteAttempt, type Delivery } from './delivery.ts';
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
  readonly sequencer: Sequencer;
  /** The matches that it is still to tell of. A stage may take some out. */
  items: Item[];
  /** The all-clears among them whose alarms the recipient may have heard of. */
  readonly owed: ReadonlySet<Item>;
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

/** Takes out the matches for which there is a reason. With none left, the notification is dropped for the first. */
function leaveOut(turn: Turn, reasonOf: (item: Item) => string | false | undefined): boolean {
  const { parts, delivery, items } = turn;
  const reasons = items.map(reasonOf);
  const reason = reasons.find(Boolean);
  if (!reason) return true;
  turn.items = items.filter((_, at) => !reasons[at]);
  if (!turn.items.length) return drop(parts, delivery, reason);
  parts.items.remove(
    delivery.position,
    items.filter((_, at) => reasons[at]),
  );
  parts.deliveries.recount(Object.assign(delivery, { count: turn.items.length, alert: turn.items.at(-1)!.alert }));
  return true;
}

export const stillWanted: SendStage = (turn) => {
  const { parts, delivery, person, items } = turn;
  const { stored, kind, offer } = delivery.note;
  if (stored && !person) return drop(parts, delivery, REMOVED_RECIPIENT);
  if (kind === 'match' && !items.length) return drop(parts, delivery, 'Its match is no longer kept.');
  const hasLeft = person && offer !== undefined && !person.choices.some((choice) => choice.offer === offer);
  if (hasLeft) return drop(parts, delivery, 'The recipient has since unsubscribed.');
  return leaveOut(turn, ({ expires = Infinity }) => expires <= parts.now() && 'Its ttl ended before it could be sent.');
};

/** It may be active again by another `<notify>`, whose all-clear would not reach this recipient. */
function oweAllClear({ parts, delivery }: Turn, { match, title }: Item, alarm: Alarm): void {
  const { business, note } = delivery;
  const endSends = [{ business, to: note.via!, template: note.template, urgent: note.urgent === true }];
  const owed = { topic: match.topic, fields: match.fields, title, shares: note.redacted === true, endSends };
  parts.alarms.update({ ...alarm, tiers: owing(alarm.tiers, owed) });
}

/** Each match is held against its alarm as that is now, and not as it was when the match came. */
export const stillTrue: SendStage = (turn) => {
  const { parts, delivery, sequencer, items } = turn;
  if (delivery.note.offer !== undefined) return true;
  const lastOf = new Map(items.map((item) => [item.match.key, item]));
  return leaveOut(turn, (item) => {
    const { match, state } = item;
    const alarm = item.alarm && parts.alarms.find(match.subscription, match.key);
    if (match.cleared && isActive(alarm)) {
      if (turn.owed.has(item)) oweAllClear(turn, item, alarm);
      return 'The alarm is active again.';
    }
    if (match.cleared) return lastOf.get(match.key) !== item && 'A later match says more.';
    const isCurrent = isActive(alarm) && alarm.episode < item.alert;
    if (state === 'acknowledged' && !delivery.note.isResent) return 'It was acknowledged before it could be sent.';
    // One that has no room in the list of alarms is known only by its row.
    const isOver = item.alarm === 'ends' && (alarm || state === 'acknowledged') ? !isCurrent : state === 'cleared';
    return isOver && !sequencer.isFresh(delivery, item, parts.now()) && 'It was over before it could be sent.';
  });
};

/** An alarm waits for the end of its silence. Any other match is dropped, but for the all-clear of one who heard the alarm. */
export const unsilenced: SendStage = (turn) => {
  const { parts, business, delivery, items, owed } = turn;
  const { note, recipient } = delivery;
  const silenceOf = (item: Item): Silence | undefined =>
    note.isResent || owed.has(item)
      ? undefined
      : parts.silencer.on(business, item.match, item.provenance, parts.now(), recipient);
  const silences = new Map(items.map((item) => [item, silenceOf(item)]));
  const silenced = items.filter((item) => silences.get(item));
  if (!silenced.length) return true;
  parts.counters.notifications_muted.add();
  const waiting = silenced.filter(
    ({ alarm, match, state }) => alarm && !match.cleared && state !== 'cleared' && note.offer === undefined,
  );
  const until = waiting.reduce((least, item) => Math.min(least, silences.get(item)!.until), Infinity);
  if (waiting.length === items.length) {
    if (note.waitsFor !== 'silence') noteAttempt(note, parts.now(), 'noted', silences.get(items[0]!)!.reason);
    note.waitsFor = 'silence';
    return postpone(turn, 'held', until);
  }
  if (waiting.length) {
    const rest = { ...delivery, state: 'held', note: { ...note, waitsFor: 'silence' } } as const;
    const position = parts.deliveries.add(rest, until);
    for (const { alert, values } of waiting) parts.items.add(position, alert, values);
    parts.deliveries.recount({ ...delivery, position, count: waiting.length, alert: waiting.at(-1)!.alert });
  }
  return leaveOut(turn, (item) => silences.get(item)?.reason);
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
  delivery.note.waitsFor = until === undefined ? undefined : 'quiet';
  return until === undefined || postpone(turn, 'held', until);
};

export const channelReady: SendStage = (turn) => {
  const { parts, throttle, delivery } = turn;
  const { note } = delivery;
  const now = parts.now();
  const step = note.route[0]!;
  // In a cluster only the steward's channels know it.
  const lane =
    parts.askSteward && channelOf(delivery.lane!) === step.channel ? delivery.lane! : parts.deliveries.laneOf(step);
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
