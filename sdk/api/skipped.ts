/** Apart from the shapes, so that the console can say this without loading their schemas. */
import { plural, type SkippedEvents } from '../../engine/contracts/index.ts';

export function describeSkipped({ kind, count, source, cause, topic, event, lateness }: SkippedEvents): string {
  const events = `${plural(count, 'event')} from ${source}`;
  if (kind === 'late') return `${events} came too late for the event clock. lateness="${lateness}" would have served.`;
  const what = kind === 'unknown' ? 'gave no reading to compare, and changed nothing' : 'could not be tested';
  return `${events} ${what}. For ${event} on ${topic}: ${cause.replace(/\.$/, '')}.`;
}
