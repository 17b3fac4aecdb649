import { ALARM_TOPICS, SEVERITIES, formatTime, stringifyJson } from '../../../../sdk/internal.ts';
import type { EventRecord, Match, Notify, Provenance, Severity, Subscription } from '../../../../sdk/internal.ts';
import { digestOf } from '../../../../sdk/node/internal.ts';
import type { AlarmInfo } from '../api/index.ts';
import type { Tier } from './tiers.ts';

/** Stands for a subscription in the broker's own alarms. No subscription can have it as its id. */
export const OWN = '$tocsin';
export const ALARM_SOURCE = 'alarms';
const LONGEST_LEVEL = 400;
const LARGEST_DATA = 8192;

/** What is wrong, for one subscription and key. It is kept until it is both over and acknowledged. */
export interface Alarm {
  readonly id: string;
  readonly subscription: string;
  readonly key: string | null;
  readonly title: string;
  readonly severity: Severity;
  /** Its pattern says when it is over. Otherwise it is over when it is acknowledged. */
  readonly ends: boolean;
  readonly since: number;
  /** Absent while it is active. */
  readonly until?: number | undefined;
  readonly isAcknowledged: boolean;
  readonly shelvedUntil?: number | undefined;
  readonly count: number;
  /** A position from when it was raised. Matches in the inbox from before it belong to an earlier time. */
  readonly episode: number;
  /** When its last match came. */
  readonly matchedAt: number;
  readonly provenance: Provenance;
  readonly match?: Match | undefined;
  readonly tiers: readonly Tier[];
}

export const isActive = (alarm: Alarm | undefined): alarm is Alarm & { until?: undefined } =>
  alarm !== undefined && alarm.until === undefined;

export const raisesAlarm = ({ ends }: Subscription, { severity }: Notify): boolean => ends || severity !== undefined;

export const nameOf = (subscription: string, key: string | null): string => `${subscription} ${stringifyJson(key)}`;

export const idOf = (subscription: string, key: string | null): string =>
  digestOf(nameOf(subscription, key)).slice(0, 20);

export const plainTitle = (subscription: string, key: string | null): string =>
  key === null ? subscription : `${subscription} (${key.slice(0, 80)})`;

export const rankOf = (severity: Severity): number => SEVERITIES.indexOf(severity);

/** A key stays one level, whatever it holds. */
export function topicOf({ id, subscription, key }: Alarm): string {
  const level = key?.replace(/[%/+#\0]/g, encodeURIComponent);
  return `${ALARM_TOPICS}${subscription}${level === undefined ? '' : `/${level.length > LONGEST_LEVEL ? id : level}`}`;
}

export function briefOf(match: Match): Match {
  const last = match.events.at(-1);
  const events = last ? [stringifyJson(last.data).length > LARGEST_DATA ? { ...last, data: null } : last] : [];
  return { ...match, events };
}

export function showAlarm(alarm: Alarm): Omit<AlarmInfo, 'muted' | 'inhibitedBy'> {
  const { id, subscription, key, title, severity, since, until, isAcknowledged, shelvedUntil, count } = alarm;
  return {
    ...{ id, subscription, key, title, severity, count },
    active: until === undefined,
    acknowledged: isAcknowledged,
    shelved: shelvedUntil !== undefined,
    since: formatTime(since),
    until: until === undefined ? undefined : formatTime(until),
    shelvedUntil: shelvedUntil === undefined ? undefined : formatTime(shelvedUntil),
  };
}

/** Its retained event, made anew. */
export function retainedOf(alarm: Alarm): EventRecord {
  const { id, provenance, matchedAt, until = matchedAt } = alarm;
  return {
    ...{ topic: topicOf(alarm), id, source: ALARM_SOURCE, provenance, retained: true, sequence: 0, arrival: until },
    ...{ body: JSON.stringify(showAlarm(alarm)), bodyEncoding: 'utf-8', contentType: 'application/json' },
  };
}
