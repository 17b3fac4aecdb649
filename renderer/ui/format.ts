import { describeDuration } from '../../broker/language/index.ts';

const TIME = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const seconds = new Intl.DateTimeFormat('en-GB', TIME);
const milliseconds = new Intl.DateTimeFormat('en-GB', { ...TIME, fractionalSecondDigits: 3 });
const day = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** Times are shown in this computer's zone. */
export const formatTime = (time: string): string => milliseconds.format(new Date(time));

export const formatDateTime = (time: string): string =>
  `${day.format(new Date(time))}, ${seconds.format(new Date(time))}`;

export const formatCount = (count: number): string =>
  count < 100_000 ? count.toLocaleString('en') : compact.format(count);

export const formatRate = (rate: number): string => `${compact.format(rate)}/s`;

export function formatTimeLeft(deadline: string, now: string): string {
  return describeDuration(Math.ceil((Date.parse(deadline) - Date.parse(now)) / 1000) * 1000);
}
