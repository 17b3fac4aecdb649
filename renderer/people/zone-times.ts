import { brokerNow } from '../connection/connection.ts';

const HALF_A_YEAR = 183 * 86_400_000;

/** A rota's times are shown on the clocks of its zone, since that is how they were written. */
export const formatIn = (zone: string, time: string): string =>
  new Date(time).toLocaleString('en-GB', {
    ...{ timeZone: zone, weekday: 'short', day: 'numeric', month: 'short' },
    year: Math.abs(Date.parse(time) - brokerNow()) > HALF_A_YEAR ? 'numeric' : undefined,
    ...{ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' },
  });

/** As a `datetime-local` field holds it. */
export const readingIn = (zone: string, time: number): string =>
  new Date(time).toLocaleString('sv-SE', { timeZone: zone }).replace(' ', 'T').slice(0, 16);
