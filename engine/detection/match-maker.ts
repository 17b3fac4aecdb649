import {
  compileCondition,
  compileExpression,
  eventsOf,
  formatTime,
  lastEventOf,
  localTime,
  passes,
  readsOf,
  toData,
  type Environment,
  type Evaluate,
  type Limit,
  type Match,
  type MatchEvent,
  type Notify,
  type Occurrence,
  type Subscription,
  type SubscriptionCounters,
  type Test,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { KeyEntry, Mark } from './keys.ts';

/** No calendar day is longer, wherever the clocks change. */
const LONGEST_DAY = 27 * 3_600_000;

/** What one `<notify>` did with an occurrence of the whole pattern. */
export type Verdict = { match: Match } | { refused: 'when' } | { refused: 'limit'; since: number };

export interface MatchListener {
  (notify: Notify, occurrence: Occurrence, verdict: Verdict, cause: number): void;
}

export function toMatchEvent({ ownId, topic, ownTime, data }: TocsinEvent): MatchEvent {
  return { id: ownId, topic, time: formatTime(ownTime), data };
}

/** As `toString(36)`, which is twenty times slower for a number that is no small integer. */
function base36(number: number): string {
  if (number < 36 ** 5 || !Number.isSafeInteger(number)) return number.toString(36);
  const low = number % 36 ** 5;
  return (((number - low) / 36 ** 5) | 0).toString(36) + (low | 0).toString(36).padStart(5, '0');
}

/** Two independent 32-bit hashes, of which 53 bits are kept. It keeps a user's text, and its length, out of ids. */
function hashKey(key: string): string {
  let [a, b] = [0x811c9dc5, 0x1b873593];
  for (let i = 0; i < key.length; i++) {
    a = Math.imul(a ^ key.charCodeAt(i), 0x01000193);
    b = Math.imul((b ^ (b >>> 15)) + key.charCodeAt(i), 0x85ebca6b);
  }
  return base36((b >>> 11) * 2 ** 32 + (a >>> 0));
}

const actsOnEnd = ({ actions }: Notify): boolean => actions.some(({ on }) => on === 'cleared');

/** A match that a limit, which began at `since`, has held back. It is made only if it is wanted, since most are not. */
export interface HeldBack {
  key: string | null;
  notify: Notify;
  since: number;
  match: (id: string) => Match;
}

export function holdsBack({ per, zone }: Limit, last: number, now: number): boolean {
  return per === 'day' ? localTime(last, zone)?.day === localTime(now, zone)?.day : now - last < per;
}

/** Turns occurrences of the whole pattern into matches, through each `<notify>` with its test, fields and limit. */
export class MatchMaker {
  lastMatch: number | undefined;
  /** Told of the key whose alert has ended, whether or not a match says so. */
  onCleared: ((key: string | null) => void) | undefined;
  /** Told first, for each `<notify>` that acts on that end. Its match is for the actions alone, and is not published. */
  onEnded: ((match: Match, notify: Notify, cause: number) => void) | undefined;
  /** Told of a match that a limit has held back. */
  onHeldBack: ((held: HeldBack) => void) | undefined;
  private readonly compiled: { notify: Notify; when?: Test; fields: [string, Evaluate][] }[];
  /** How many ids were made from each stem at the present time. */
  private readonly ordinals = new Map<string, number>();
  private ordinalsAt = NaN;

  /** @param idPrefix Names the store and the subscription's revision. */
  constructor(
    readonly subscription: Subscription,
    environment: Environment,
    private readonly idPrefix: string,
    private readonly counters: SubscriptionCounters,
    private readonly listener: MatchListener,
  ) {
    this.compiled = subscription.notify.map((notify) => ({
      notify,
      when: notify.when && compileCondition(notify.when, environment),
      fields: notify.fields.map(({ name, value }) => [name, compileExpression(value, environment)]),
    }));
  }

  matched(entry: KeyEntry, occurrence: Occurrence): void {
    for (let index = 0; index < this.compiled.length; index++) {
      const { notify, when } = this.compiled[index]!;
      const { limit } = notify;
      const cleared = notify.cleared || actsOnEnd(notify);
      const since = entry.marks?.[index]?.last;
      if (!passes(when, occurrence)) this.listener(notify, occurrence, { refused: 'when' }, entry.cause);
      else if (limit && since !== undefined && holdsBack(limit, since, occurrence.end)) {
        this.counters.limited++;
        this.onHeldBack?.({ key: entry.key, notify, since, match: (id) => this.make(id, index, entry, occurrence) });
        this.listener(notify, occurrence, { refused: 'limit', since }, entry.cause);
      } else {
        if (limit || cleared) this.mark(entry, index, { last: limit && occurrence.end, open: cleared || undefined });
        this.publish(index, entry, occurrence);
      }
    }
  }

  /** The end of an alert is told exactly where its beginning was, whatever the test and the limit say now. */
  cleared(entry: KeyEntry, occurrence: Occurrence): void {
    for (const [index, { notify }] of this.compiled.entries()) {
      if (!this.onEnded || !entry.marks?.[index]?.open || !actsOnEnd(notify)) continue;
      const id = `${this.idPrefix}-${occurrence.end.toString(36)}-${hashKey(entry.key ?? '')}-end${index}`;
      this.onEnded({ ...this.make(id, index, entry, occurrence), cleared: true }, notify, entry.cause);
    }
    this.onCleared?.(entry.key);
    entry.marks?.forEach((mark, index) => {
      if (!mark?.open) return;
      this.mark(entry, index, { last: mark.last });
      if (this.compiled[index]!.notify.cleared) this.publish(index, entry, occurrence, true);
    });
  }

  /** Forgets the limits that have run out, and gives the time when the next one will. */
  expire(entry: KeyEntry, now: number): number {
    let next = Infinity;
    entry.marks?.forEach((mark, index) => {
      if (mark?.last === undefined) return;
      const per = this.compiled[index]?.notify.limit?.per ?? 0;
      const end = mark.last + (per === 'day' ? LONGEST_DAY : per);
      if (end > now) next = Math.min(next, end);
      else this.mark(entry, index, { open: mark.open });
    });
    return next;
  }

  /** Makes a match that a publisher detected one of this subscription's, with an id of the broker's own. */
  adopt(notify: Notify, found: Omit<Match, 'id' | 'subscription' | 'topic'>, time: number, cause: number): Match {
    const id = this.nextId({ key: found.key, cause }, time);
    this.counters.matches++;
    this.lastMatch = time;
    return { id, subscription: this.subscription.id, topic: notify.topic, ...found };
  }

  private mark(entry: KeyEntry, index: number, mark: Mark): void {
    const marks = entry.marks ?? this.compiled.map(() => null);
    marks[index] = mark.open || mark.last !== undefined ? mark : null;
    entry.marks = marks.some(Boolean) ? marks : undefined;
  }

  /** Nothing in it comes from a publisher, and a replay makes the same one. */
  private nextId({ key, cause }: Pick<KeyEntry, 'key' | 'cause'>, time: number): string {
    if (time !== this.ordinalsAt) this.ordinals.clear();
    this.ordinalsAt = time;
    const stem = key === null ? cause.toString(36) : `${cause.toString(36)}.${hashKey(key)}`;
    const ordinal = this.ordinals.get(stem) ?? 0;
    this.ordinals.set(stem, ordinal + 1);
    return `${this.idPrefix}-${base36(time)}-${stem}-${ordinal}`;
  }

  private make(id: string, index: number, entry: KeyEntry, occurrence: Occurrence): Match {
    const { notify, fields } = this.compiled[index]!;
    const [event, places] = [lastEventOf(occurrence), readsOf(occurrence)];
    return {
      id,
      subscription: this.subscription.id,
      topic: notify.topic,
      time: formatTime(occurrence.end),
      key: entry.key,
      fields: fields.length
        ? Object.fromEntries(fields.map(([name, evaluate]) => [name, toData(evaluate(event, places))]))
        : {},
      events: eventsOf(occurrence).map(toMatchEvent),
    };
  }

  private publish(index: number, entry: KeyEntry, occurrence: Occurrence, cleared = false): void {
    const { notify } = this.compiled[index]!;
    const match = this.make(this.nextId(entry, occurrence.end), index, entry, occurrence);
    if (cleared) match.cleared = true;
    this.counters.matches++;
    this.lastMatch = occurrence.end;
    this.listener(notify, occurrence, { match }, entry.cause);
  }
}
