import { toData, type Numeric, type Value } from '../value.ts';
import { Extreme, Percentile, Top } from './ranks.ts';
import type { Running, Series } from './running.ts';
import { Average, Deviation, Increase, Rate, Slope, Sum, ZScore } from './sums.ts';

export interface AggregateKind {
  usage: string;
  summary: string;
  /** It skips all else. */
  onlyNumbers?: true;
  readsTimes?: true;
  /** Of a list, it takes the items as values. */
  takesItems?: true;
  /** A value may leave it out of turn, as one does under DISTINCT. */
  isUnordered?: true;
  /** Its second argument. */
  argument?: { least: number; most: number; isWhole: boolean; rule: string };
  begin(series: Series<never>, argument: number): Running<Value> | Running<Numeric>;
}

const nothing = (): void => undefined;
const reading =
  (read: (values: Series['values']) => Value | undefined) =>
  ({ values }: Series): Running => ({ enter: nothing, leave: nothing, result: () => read(values) ?? null });

function counting(): Running {
  let count = 0;
  return { enter: () => void count++, leave: () => void count--, result: () => count };
}

const OF_NUMBERS = { onlyNumbers: true, takesItems: true } as const;

const KINDS = {
  count: { usage: 'count(*) or count(a.x)', summary: 'How many events, or values', isUnordered: true, begin: counting },
  sum: { usage: 'sum(x)', summary: 'The total', ...OF_NUMBERS, isUnordered: true, begin: () => new Sum() },
  avg: { usage: 'avg(x)', summary: 'The mean', ...OF_NUMBERS, isUnordered: true, begin: () => new Average() },
  min: { usage: 'min(x)', summary: 'The least', takesItems: true, begin: (series) => new Extreme(series, false) },
  max: { usage: 'max(x)', summary: 'The greatest', takesItems: true, begin: (series) => new Extreme(series, true) },
  first: { usage: 'first(x)', summary: 'The oldest value', begin: reading((values) => values.first) },
  last: { usage: 'last(x)', summary: 'The newest value', begin: reading((values) => values.last) },
  latest: {
    usage: 'latest(x)',
    summary: 'The newest value, which a <state> remembers through events that lack it',
    begin: reading((values) => values.last),
  },
  list: { usage: 'list(x)', summary: 'All the values', begin: reading((values) => values.all().map(toData)) },
  median: { usage: 'median(x)', summary: 'The middle value', ...OF_NUMBERS, begin: () => new Percentile(50) },
  percentile: {
    usage: 'percentile(x, 95)',
    summary: 'The value that so many in a hundred lie below',
    ...OF_NUMBERS,
    argument: { least: 0, most: 100, isWhole: false, rule: 'A percentile is from 0 to 100.' },
    begin: (_series, rank) => new Percentile(rank),
  },
  stddev: {
    usage: 'stddev(x)',
    summary: "The sample's standard deviation",
    ...OF_NUMBERS,
    isUnordered: true,
    begin: () => new Deviation(),
  },
  zscore: {
    usage: 'zscore(x)',
    summary: 'How many standard deviations the newest value lies from the mean of the others',
    onlyNumbers: true,
    begin: (series) => new ZScore(series),
  },
  increase: {
    usage: 'increase(x)',
    summary: "A counter's growth, through its restarts",
    onlyNumbers: true,
    begin: (series) => new Increase(series),
  },
  rate: {
    usage: 'rate(x)',
    summary: "A counter's growth for each second",
    onlyNumbers: true,
    readsTimes: true,
    begin: (series) => new Rate(series),
  },
  slope: {
    usage: 'slope(x)',
    summary: 'The change for each second, by least squares',
    onlyNumbers: true,
    readsTimes: true,
    begin: () => new Slope(),
  },
  top: {
    usage: 'top(x, 3)',
    summary: 'A list of the commonest values',
    argument: { least: 1, most: 1000, isWhole: true, rule: 'top() gives from 1 to 1000 values.' },
    begin: (series, most) => new Top(series, most),
  },
} satisfies Record<string, AggregateKind>;

export type AggregateName = keyof typeof KINDS;
export const AGGREGATES: Readonly<Record<AggregateName, AggregateKind>> = KINDS;

export const isAggregate = (name: string): name is AggregateName => Object.hasOwn(AGGREGATES, name);
