import { describeDuration } from '../../engine/language/index.ts';

const TIME = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const seconds = new Intl.DateTimeFormat('en-GB', TIME);
const zoned = new Intl.DateTimeFormat('en-GB', { ...TIME, timeZoneName: 'short' });
const milliseconds = new Intl.DateTimeFormat('en-GB', { ...TIME, fractionalSecondDigits: 3 });
const day = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** Times are shown in this computer's zone. */
export const formatTimeOfDay = (time: string): string => milliseconds.format(new Date(time));

export const formatDay = (time: string): string => day.format(new Date(time));

export const formatDateTime = (time: string): string => `${formatDay(time)}, ${zoned.format(new Date(time))}`;

export const isToday = (time: string | number): boolean => new Date(time).toDateString() === new Date().toDateString();

/** To the second, and with its date unless that is today's. */
export const formatBriefTime = (time: string): string =>
  `${isToday(time) ? '' : `${formatDay(time)}, `}${seconds.format(new Date(time))}`;

/** The same, but one of today has room for its milliseconds. */
export const formatTime = (time: string): string => (isToday(time) ? formatTimeOfDay : formatBriefTime)(time);

/** For the broker's notes, which have their times in UTC. */
export const withLocalTimes = (text: string): string => text.replace(/(?<= )\d{4}-\d\d-\d\dT[\d:.]+Z/g, formatDateTime);

export const formatShare = (share: number): string => `${Math.floor(100 * Math.min(Math.max(share, 0), 1))}%`;

export const formatCount = (count: number): string =>
  count < 100_000 ? count.toLocaleString('en') : compact.format(count);

export const formatRate = (rate: number): string => `${compact.format(rate < 100 ? rate : Math.round(rate))}/s`;

export function formatTimeLeft(deadline: string, now: string): string {
  return describeDuration(Math.ceil((Date.parse(deadline) - Date.parse(now)) / 1000) * 1000);
}

const precise = new Intl.NumberFormat('en', { maximumSignificantDigits: 6 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });

export const formatNumber = (number: number): string => (Math.abs(number) < 100_000 ? precise : short).format(number);

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(3)).toLocaleString('en')} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function formatSpan(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${formatCount(Math.round(milliseconds / 1000))} s`;
}

/** By the broker's clock, which `now` comes from. */
export function formatAgo(time: string, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(time)) / 1000);
  if (seconds < 2) return 'just now';
  const [unit, size] = (
    [
      ['d', 86_400],
      ['h', 3600],
      ['min', 60],
      ['s', 1],
    ] as const
  ).find(([, length]) => seconds >= length)!;
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

/** `maxEventBytes` and `slow_clients` as words. */
export function inWords(name: string): string {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])|[_-]/g, ' ').toLowerCase();
  return (words.charAt(0).toUpperCase() + words.slice(1)).replace(
    /\b(?:url|tls|smpp|smtp|http|id|ca|qos)\b/gi,
    (word) => word.toUpperCase(),
  );
}

/** A measured length of time: to the second, and from ten minutes on to the minute. */
export function formatLength(milliseconds: number | undefined): string {
  if (milliseconds === undefined) return '–';
  const unit = milliseconds < 600_000 ? 1000 : 60_000;
  return milliseconds < 1000 ? 'under 1s' : describeDuration(Math.round(milliseconds / unit) * unit);
}
