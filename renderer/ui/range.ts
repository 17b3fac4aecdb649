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
};

/** In epoch milliseconds. */
export const startOf = (from: string, now: number): number =>
  from in PRESETS ? now - parseDuration(from) : Date.parse(from);

export const isoOf = (time: number): string => new Date(time).toISOString();
