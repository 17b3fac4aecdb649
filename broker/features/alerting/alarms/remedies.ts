/** The changes that are worth trying on a subscription whose alarms chatter, and how each compares. */
import { formatDuration, formatTime, parseDuration, printExpression } from '../../../../sdk/internal.ts';
import type { Expression, OperatorNode, Subscription } from '../../../../sdk/internal.ts';
import type { Proposal } from '../api/index.ts';

const DELAYS = ['5s', '15s', '30s', '1m', '5m'].map((text) => parseDuration(text));
/** Of the threshold. ISA-18.2 suggests 1% for a temperature, 2% for a pressure, and 5% for a flow or a level. */
const DEADBANDS = [0.01, 0.02, 0.05, 0.1];
const MOST_MISSED = 20;
const OPPOSITES: Record<string, '<' | '>'> = { '>': '<', '>=': '<', '<': '>', '<=': '>' };

export type Remedy = Pick<Proposal, 'attribute' | 'value'>;

/** One time that an alarm was active. */
export interface Episode {
  key: string | null;
  since: number;
  until: number;
}

function deadbands(when: Expression): string[] {
  if (when.kind !== 'compare' || when.right.kind !== 'literal') return [];
  const [operator, { value }] = [OPPOSITES[when.operator], when.right];
  if (!operator || typeof value !== 'number' || value === 0) return [];
  return DEADBANDS.map((share) => {
    const limit = Number((value + (operator === '<' ? -1 : 1) * share * Math.abs(value)).toPrecision(6));
    return printExpression({ ...when, operator, right: { kind: 'literal', value: limit } });
  });
}

export function remediesFor({ pattern, ends }: Subscription): Remedy[] {
  const { for: delay, when, until, settle } = ends ? (pattern as OperatorNode).settings : {};
  if (typeof delay !== 'number') return [];
  const longer = delay ? [1.5, 2, 3, 5].map((times) => Math.ceil((times * delay) / 1000) * 1000) : DELAYS;
  return [
    ...[...new Set(longer)].map((each) => ({ attribute: 'for', value: formatDuration(each) })),
    ...(when && !until ? deadbands(when as Expression) : []).map((value) => ({ attribute: 'until', value })),
    ...(when ? DELAYS : [])
      .filter((each) => each > Number(settle ?? 0))
      .map((each) => ({ attribute: 'settle', value: formatDuration(each) })),
  ];
}

/** Each list is in the order of raising. */
export function compare(before: Episode[], after: Episode[]): Omit<Proposal, keyof Remedy | 'xml'> {
  const left = new Map<string | null, Episode[]>();
  for (const episode of after.toReversed())
    (left.get(episode.key) ?? left.set(episode.key, []).get(episode.key)!).push(episode);
  const missed = before.filter(({ key, since, until }) => {
    const own = left.get(key) ?? [];
    while (own.length && own.at(-1)!.until < since) own.pop();
    return !own.length || own.at(-1)!.since > until;
  });
  return {
    ...{ raised: after.length, saved: before.length - after.length, missedCount: missed.length },
    missed: missed
      .sort((a, b) => b.until - b.since - (a.until - a.since))
      .slice(0, MOST_MISSED)
      .map(({ key, since, until }) => ({ key, since: formatTime(since), lasted: until - since })),
  };
}
