import { TextError } from './problem.ts';
import { quote } from './words.ts';

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const LONGEST = 36_500 * UNITS.d;

/** Reads `90s` or `1.5h` as whole milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  if (amount === undefined) {
    throw new TextError(
      `${quote(text)} is not a duration. Write a number and ms, s, m, h or d, such as 90s or 10m.`,
      0,
      text.length,
    );
  }
  const milliseconds = Math.round(Number(amount) * UNITS[unit as keyof typeof UNITS]);
  if (milliseconds > LONGEST) throw new TextError('A duration can be 36500d at most. Shorten it.', 0, text.length);
  return milliseconds;
}

/** The shortest exact spelling, which {@link parseDuration} reads back. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds === 0) return '0s';
  const [unit, size] = Object.entries(UNITS).find(([, size]) => milliseconds % size === 0) ?? ['ms', 1];
  return `${milliseconds / size}${unit}`;
}

/** A span as people say it, to its two largest units: "2m 5s". */
export function describeDuration(milliseconds: number): string {
  const parts: string[] = [];
  let rest = Math.max(0, Math.round(milliseconds));
  for (const [unit, size] of Object.entries(UNITS)) {
    if (rest >= size || parts.length) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  const largest = parts.slice(0, 2).filter((part) => !part.startsWith('0'));
  return largest.join(' ') || '0s';
}
