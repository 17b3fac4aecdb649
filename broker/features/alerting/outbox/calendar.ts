/** Days and quiet hours in a recipient's zone. Imported lazily, for Luxon's sake. */
import { DateTime } from 'luxon';
import type { QuietHours } from '../../../../sdk/internal.ts';

const MAX_REMEMBERED = 10_000;
const remembered = new Map<string, number | undefined>();
let minuteRemembered = NaN;

/** A fan-out asks the same for thousands, and no answer changes within a minute. */
function remember(now: number, key: string, work: () => number | undefined): number | undefined {
  const minute = Math.floor(now / 60_000);
  if (minute !== minuteRemembered || remembered.size >= MAX_REMEMBERED) remembered.clear();
  minuteRemembered = minute;
  if (!remembered.has(key)) remembered.set(key, work());
  return remembered.get(key);
}

export function endOfDay(now: number, zone: string): number {
  return remember(now, zone, () => DateTime.fromMillis(now, { zone }).plus({ days: 1 }).startOf('day').toMillis())!;
}

/** When the quiet hours end, if they hold now. */
export function endOfQuiet(now: number, zone: string, { from, to }: QuietHours): number | undefined {
  return remember(now, `${zone} ${from} ${to}`, () => {
    const local = DateTime.fromMillis(now, { zone });
    const time = local.toFormat('HH:mm', { locale: 'en-US', numberingSystem: 'latn' });
    if (!(from < to ? from <= time && time < to : from <= time || time < to)) return undefined;
    const [hour, minute] = to.split(':').map(Number);
    const end = local
      .plus({ days: time < to ? 0 : 1 })
      .set({ hour, minute, second: 0, millisecond: 0 })
      .toMillis();
    return end > now ? end : undefined;
  });
}
