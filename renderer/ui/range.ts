import { parseDuration } from '../../engine/language/index.ts';

/** A stretch of time as the broker's calls take it. Without `from`, it is the view's usual one. */
export interface Range {
  /** One of the presets, which means so long ago, or ISO 8601. */
  from?: string;
  to?: string;
}

export const PRESETS: Record<string, string> = {
  '15m': 'Last 15 minutes',
  '1h': 'Last hour',
  '6h': 'Last 6 hours',
  '24h': 'Last 24 hours',
  '7d': 'Last 7 days',
  '30d': 'Last 30 days',
};

const isTime = (text = ''): boolean => /^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text));

/** The range that an address names. Anyone can write one, so what is no time is left out. */
export function rangeIn({ from = '', to }: Record<string, string | undefined>): Range {
  if (Object.hasOwn(PRESETS, from)) return { from };
  return isTime(from) ? { from, to: isTime(to) && Date.parse(to!) > Date.parse(from) ? to : undefined } : {};
}

/** In epoch milliseconds. */
export const startOf = (from: string, now: number): number =>
  from in PRESETS ? now - parseDuration(from) : Date.parse(from);

export const isoOf = (time: number): string => new Date(time).toISOString();
