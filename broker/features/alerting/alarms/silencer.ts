import { compileCondition, isRecord, type Data, type Expression, type LookupTables } from '../../../../sdk/internal.ts';
import type { Inhibit, Match, Provenance, Reader, Subscription, Test, Value } from '../../../../sdk/internal.ts';
import type { Business } from '../people/business.ts';
import { MatchReader } from '../people/match-reader.ts';
import { describeMute } from '../people/mutes.ts';
import { isActive, type Alarm } from './alarm.ts';
import type { Alarms } from './alarms.ts';

/** An inhibition has no known end, and is looked at again after this long, or when the other alarm changes. */
const LOOK_AGAIN = 3_600_000;

/** Why nobody, or one recipient, is told of something just now. */
export interface Silence {
  reason: string;
  until: number;
}

export interface SilencerParts {
  alarms: Alarms;
  /** In a shard: the alarms of the subscriptions that are in others. */
  foreign?: { of(id: string): Alarm[] | undefined; learn(ids: string[], since?: number): Promise<unknown> } | undefined;
  tables: LookupTables;
  /** With the rights of its owner. */
  subscriptionOf(id: string): { subscription: Subscription; reader: Reader } | undefined;
}

/** A match as the condition of an `<inhibit>` reads it, with the inhibiting alarm's as `other`. */
class PairReader extends MatchReader {
  other: Data = null;

  override field(name: string): Value {
    return name === 'other' ? this.other : super.field(name);
  }
}

/** For an alarm that was found raised, and so has no match. */
export const matchOf = ({ match, id, subscription, key, since }: Alarm): Match =>
  match ?? { id, subscription, key, topic: '', time: new Date(since).toISOString(), fields: {}, events: [] };

const records = new WeakMap<Alarm, Data>();

function recordOf(alarm: Alarm): Data {
  const { key, fields, events } = matchOf(alarm);
  const data = events.at(-1)?.data ?? null;
  if (!records.has(alarm)) records.set(alarm, { ...(isRecord(data) ? data : { value: data }), key, ...fields });
  return records.get(alarm)!;
}

/** The one place that knows all that keeps people from being told: shelves, inhibition and mutes. */
export class Silencer {
  private readonly tests = new WeakMap<Expression, Test>();

  constructor(private readonly parts: SilencerParts) {}

  /** To be awaited just before these subscriptions' matches are judged. With `since`, for those that were there by that time. */
  learn(ids: string[], since?: number): Promise<unknown> | undefined {
    return this.parts.foreign?.learn(
      ids.flatMap((id) => this.inhibitsOf(id).map(({ by }) => by)),
      since,
    );
  }

  /** Without a recipient, only what holds for everyone. */
  on(business: Business, match: Match, provenance: Provenance, now: number, recipient?: string): Silence | undefined {
    const { shelvedUntil = 0 } = this.parts.alarms.find(match.subscription, match.key) ?? {};
    if (shelvedUntil > now) return { reason: 'The alarm is shelved.', until: shelvedUntil };
    const mute = business.mutes.on(match, provenance, now).find((each) => (each.recipient ?? recipient) === recipient);
    if (mute) return { reason: describeMute(mute), until: business.mutes.endOf(mute, now) };
    const other = this.inhibitorOf(match);
    return other && { reason: `Inhibited by an alarm of ${other.subscription}.`, until: now + LOOK_AGAIN };
  }

  /** Whether anything but a shelf could silence this subscription's matches, for which they must then be read. */
  readsMatches(business: Business, subscription: string): boolean {
    return business.mutes.stored.size > 0 || this.inhibitsOf(subscription).length > 0;
  }

  inhibitorOf(match: Match): Alarm | undefined {
    const own = this.parts.alarms.find(match.subscription, match.key);
    // Where two would silence each other, the older is heard.
    const yields = (other: Alarm): boolean =>
      isActive(own) &&
      own.episode < other.episode &&
      this.firstInhibitor(matchOf(other), (it) => it === own) !== undefined;
    return this.firstInhibitor(match, (other) => other !== own && !yields(other));
  }

  inhibitsOf(id: string): Inhibit[] {
    return this.parts.subscriptionOf(id)?.subscription.notify.flatMap(({ inhibits }) => inhibits) ?? [];
  }

  private firstInhibitor(match: Match, counts: (other: Alarm) => boolean): Alarm | undefined {
    const { alarms, foreign, tables } = this.parts;
    const { subscription, reader } = this.parts.subscriptionOf(match.subscription) ?? {};
    const own = subscription?.notify.filter(({ topic }) => topic === match.topic) ?? [];
    const pair = new PairReader(match);
    for (const { by, when } of (own.length ? own : (subscription?.notify ?? [])).flatMap(({ inhibits }) => inhibits)) {
      if (when && !this.tests.has(when)) this.tests.set(when, compileCondition(when, { tables }));
      for (const other of foreign?.of(by) ?? alarms.of(by)) {
        if (!isActive(other) || !reader!.covers(other.provenance)) continue;
        pair.other = recordOf(other);
        if ((!when || this.tests.get(when)!(pair)) && counts(other)) return other;
      }
    }
    return undefined;
  }
}
