import { SEVERITIES, type Severity } from '../../../engine/language/index.ts';
import type { Output } from '../../../sdk/api/index.ts';
import { isUnanswered } from '../standing.ts';

/** The console knows the broker's time only to about a second. */
const CLOCK_MARGIN = 2000;

/** The worst alarms and the counts of all, with the broker's time when they were asked for. */
export type Sighting = Output<'alarms.list'> & { askedAt: number };

/**
 * The worst severity of what has come to need an answer between two sightings. The counts tell of alarms that are off the
 * board, and the rows of one that was raised just as another ended.
 */
export function worstNews(before: Sighting | undefined, now: Sighting): Severity | undefined {
  const raised = now.alarms.filter(
    (alarm) =>
      before &&
      isUnanswered(alarm) &&
      Date.parse(alarm.since) > before.askedAt - CLOCK_MARGIN &&
      !before.alarms.some(({ id, since }) => id === alarm.id && since === alarm.since),
  );
  return SEVERITIES.find(
    (severity) =>
      now.unanswered[severity] > (before?.unanswered[severity] ?? 0) ||
      raised.some((each) => each.severity === severity),
  );
}
