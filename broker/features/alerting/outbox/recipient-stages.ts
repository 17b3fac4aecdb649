/** The stages that make a notification of a match, for one recipient. `stages.ts` has their order. */
import type { Match, ParameterValues, Send } from '../../../../sdk/internal.ts';
import { topicRightsOf } from '../../../kernel/interact/rights.ts';
import type { Mute } from '../api/index.ts';
import type { Business } from '../people/business.ts';
import { describeMute } from '../people/mutes.ts';
import type { Person } from '../people/person.ts';
import type { Visibility } from './alerts.ts';
import { limitKeyOf, markOf, type Audience } from './audience.ts';
import { endOfDay, endOfQuiet } from './calendar.ts';
import { HEAD_START, noteAttempt, type NewDelivery, type Step } from './delivery.ts';
import type { Marks } from './marks.ts';
import type { OutboxParts } from './parts.ts';
import type { Storm, Storms } from './storms.ts';

/** One `<send>` of one match. */
export interface Round {
  readonly parts: OutboxParts;
  readonly storms: Storms;
  readonly marks: Marks;
  /** The marks that a match in another shard was first to claim. */
  taken?: ReadonlySet<string>;
  readonly business: Business;
  readonly send: Send;
  /** Equal for the sends whose matches may share a digest. */
  readonly stream: string;
  readonly alert: number;
  /** When the match came. */
  readonly time: number;
  readonly match: Match;
  readonly visibility: Visibility;
  readonly audience: Audience;
  readonly mutes: readonly Mute[];
  /** It is an alarm or an all-clear, of which the stages before sending decide whether a mute holds it back. */
  readonly outlastsMutes: boolean;
  readonly isResent: true | undefined;
}

/** The match on its way to one recipient. */
export interface Draft {
  readonly person: Person;
  readonly zone: string;
  values?: ParameterValues;
  redacted?: true;
  storm?: Storm | undefined;
  isQuiet?: boolean;
}

/** False if the match goes no further for this recipient. */
export type RecipientStage = (round: Round, draft: Draft) => boolean;

function deliveryFor(
  { business, send, alert, match, audience, isResent }: Round,
  { person, values, redacted, storm, isQuiet }: Draft,
  route: Step[],
): NewDelivery {
  const stored = person.linkKey !== 0;
  return {
    business: business.name,
    recipient: person.id,
    subscription: match.subscription,
    alert,
    state: 'waiting',
    note: {
      kind: 'match',
      route,
      match: match.id,
      template: send.template,
      via: send.to,
      isResent,
      alone: person.use === 'all' ? route[0]?.channel : undefined,
      isDigest: storm && true,
      waitsFor: isQuiet ? 'quiet' : undefined,
      values,
      offer: audience.offer?.settings.number,
      redacted,
      urgent: send.urgent || undefined,
      stored: stored || undefined,
      name: stored ? undefined : person.name || undefined,
      zone: stored ? undefined : (person.zone ?? undefined),
    },
  };
}

/** Puts into the log why this one gets nothing. */
function passOver(round: Round, draft: Draft, state: 'dropped' | 'dead', reason: string): false {
  const { parts } = round;
  const delivery = { ...deliveryFor(round, draft, draft.person.addresses.slice(0, 1)), state };
  noteAttempt(delivery.note, parts.now(), 'noted', reason);
  parts.deliveries.add(delivery);
  if (state === 'dead') parts.counters.unsent.add();
  return false;
}

const endOfLimit = (per: number | 'day', time: number, zone: string): number =>
  per === 'day' ? endOfDay(time, zone) : time + per;

/** The marks that {@link limit} would set for a recipient, each with until when. */
export function marksFor({ parts, business, audience, match, time }: Round, person: Person): [string, number][] {
  const offer = audience.offer!;
  return audience.cohortsOf!(person.id)
    .map((cohort) => markOf(offer, person.id, cohort, limitKeyOf(parts, match)))
    .filter((mark) => (business.marks.find(mark) ?? 0) <= time)
    .map((mark) => [mark, endOfLimit(offer.per!, time, person.zone ?? business.settings.zone)]);
}

/** An offer's limit. One message serves all the choices of one recipient that want the match. */
export const limit: RecipientStage = (round, draft) => {
  const { parts, business, audience, match, time } = round;
  const { offer } = audience;
  if (!offer) return true;
  const { per } = offer;
  const { marks } = business;
  for (const cohort of audience.cohortsOf!(draft.person.id)) {
    if (per !== undefined) {
      const mark = markOf(offer, draft.person.id, cohort, limitKeyOf(parts, match));
      const until = marks.find(mark);
      const held = until === undefined ? marks.size >= marks.spec.max : until > time;
      if (held || round.taken?.has(mark)) {
        parts.counters.notifications_limited.add();
        continue;
      }
      round.marks.put(business, mark, endOfLimit(per, time, draft.zone));
    }
    draft.values ??= cohort.values;
  }
  return draft.values !== undefined;
};

/** Whoever set an address may be reading there, so it gets only what they may read. */
export const clearance: RecipientStage = (round, draft) => {
  const { clearance } = draft.person;
  const { provenance, sharedOn } = round.visibility;
  if (!clearance || topicRightsOf(clearance).covers(provenance)) return true;
  if (sharedOn !== null) return (draft.redacted = true);
  const reason =
    'Its addresses were set by an account that may not read these events. Check them, save them, and send this again.';
  return passOver(round, draft, 'dead', reason);
};

export const mute: RecipientStage = (round, draft) => {
  const { parts, business, mutes } = round;
  const { person } = draft;
  const muted = mutes.find(({ recipient }) => recipient === person.id);
  if (muted && !round.outlastsMutes) {
    parts.counters.notifications_muted.add();
    return passOver(round, draft, 'dropped', describeMute(muted));
  }
  if (!person.addresses.length)
    return passOver(round, draft, 'dead', 'The recipient has no address. Add one, and send this again.');
  return (
    business.reachable(person).length > 0 ||
    passOver(round, draft, 'dropped', 'The recipient has asked for no more messages.')
  );
};

/** A storm, and all that comes in quiet hours, becomes one message. */
export const digest: RecipientStage = ({ parts, storms, send, stream, alert }, draft) => {
  const { person, zone, values } = draft;
  const now = parts.now();
  const quietUntil = person.quiet && !send.urgent ? endOfQuiet(now, zone, person.quiet) : undefined;
  draft.isQuiet = quietUntil !== undefined;
  draft.storm = storms.admit(stream, person.id, now, send.digest ?? (send.urgent ? 0 : undefined), quietUntil);
  const open = draft.storm?.digest ?? [];
  for (const position of open) {
    parts.deliveries.join(position, alert);
    parts.items.add(position, alert, values);
  }
  if (open.length) parts.counters.notifications_digested.add();
  return true;
};

export const enqueue: RecipientStage = (round, draft) => {
  const { parts, business, send } = round;
  const { person, storm } = draft;
  if (storm?.digest?.length) return true;
  const addresses = business.reachable(person);
  for (const route of person.use === 'all' ? addresses.map((address) => [address]) : [[...addresses]]) {
    if ((parts.deliveries.waiting.get(route[0]!.channel) ?? 0) >= parts.limits.maxOutbox) {
      parts.counters.outbox_dropped.add();
      continue;
    }
    const delivery = deliveryFor(round, draft, route);
    if (storm) storm.digest!.push(parts.deliveries.add(Object.assign(delivery, { state: 'held' }), storm.until));
    else parts.deliveries.add(delivery, parts.now() - (send.urgent ? HEAD_START : 0));
  }
  for (const position of storm?.digest ?? []) parts.items.add(position, round.alert, draft.values);
  return true;
};
