/** Where an alarm stands, in the words that every screen uses. */
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import type { Severity } from '../../engine/language/index.ts';

export type Counts = Record<Severity, number>;

export const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** One of the broker's own troubles, which has no pattern and no events. */
export const isOwn = ({ subscription }: Pick<AlarmInfo, 'subscription'>): boolean => subscription === '$tocsin';

/** Empty for an active alarm that waits for an answer. */
export function standingOf({ active, acknowledged, shelved, muted, inhibitedBy }: AlarmInfo): string[] {
  const words = { over: !active, acknowledged, shelved, muted, inhibited: inhibitedBy !== undefined };
  return Object.entries(words).flatMap(([word, holds]) => (holds ? word : []));
}

export const isUnanswered = (alarm: AlarmInfo): boolean => standingOf(alarm).length === 0;
