/** Guesses a pattern from some events, or from a file's fields. It is only a start: the backtest shows how good. */
import type { FieldSamples } from '../../broker/features/analysis/api/index.ts';
import {
  isRecord,
  parseDuration,
  printLiteral,
  printPath,
  type Data,
  type Element,
  type Literal,
  type Path,
} from '../../engine/language/index.ts';
import type { EventDetail } from '../../sdk/api/index.ts';
import { element } from './edits.ts';

const MAX_STEPS = 6;
const MAX_DEPTH = 3;
const MAX_TESTS = 2;
const LONGEST_VALUE = 80;
/** More than a network or a slightly wrong clock explains. */
export const LARGE_LAG = 30_000;
const WINDOWS = ['10s', '30s', '1m', '2m', '5m', '10m', '30m', '1h', '2h', '6h', '12h', '1d', '7d', '30d', '365d'];

const wordIn = (words: string): RegExp => new RegExp(`(?:^|[^a-z])(?:${words})(?:$|[^a-z])`);
const NAMES_A_THING = wordIn(
  'id|key|ip|user|username|host|hostname|device|machine|sensor|symbol|order|account|serial|session|customer|service|name|number|reference|room|door|link',
);
const NAMES_A_STATE = wordIn('status|state|level|severity|type|kind|result|outcome|action|event|ok|success|error');
/** Numbers that stand for something, so that a high one means nothing. */
const NAMES_A_CODE = wordIn('pid|port|code|status|facility|lat|lon|latitude|longitude|year|zip');
const OF_THE_EVENT = /^(?:id|topic|time|timestamp|date|datetime|"?content-type"?)$/i;

const fits = (pattern: RegExp, name: string): boolean =>
  pattern.test(name.replace(/[A-Z]/g, '_$&').toLowerCase()) || pattern.test(name.toLowerCase());

const isMeasure = (name: string): boolean => !fits(NAMES_A_THING, name) && !fits(NAMES_A_CODE, name);

type Example = Pick<EventDetail, 'topic' | 'time' | 'arrival' | 'sequence' | 'headers' | 'data'>;
type Fields = Map<string, Literal>;
/** Events of one kind. */
type Group = { topic: string; kind: string; members: Fields[] };
/** By topic: what its events are usually like. */
export type Usual = ReadonlyMap<string, FieldSamples[]>;

function fieldsOf({ headers, data }: Example): Fields {
  const fields: Fields = new Map();
  const visit = (path: Path, value: Data): void => {
    if (isRecord(value) && path.length < MAX_DEPTH)
      for (const [name, inner] of Object.entries(value)) visit([...path, name], inner);
    const name = printPath(path);
    if (typeof value === 'object' || value === '' || String(value).length > LONGEST_VALUE || OF_THE_EVENT.test(name))
      return;
    fields.set(name, value);
  };
  // A match is read by its key and its fields.
  const isMatch = isRecord(data) && isRecord(data.fields) && 'subscription' in data;
  const own = isMatch ? { key: data.key!, ...(data.fields as object) } : isRecord(data) ? data : { value: data };
  for (const [name, value] of Object.entries({ ...own, ...headers })) visit([name], value);
  return fields;
}

const constantsOf = (members: Fields[]): [string, Literal][] =>
  [...members[0]!].filter(([name, value]) => members.every((fields) => fields.get(name) === value));

const mayBeKey = ([name, value]: [string, Literal]): boolean =>
  !fits(NAMES_A_STATE, name) && typeof value !== 'boolean' && (typeof value === 'string' || fits(NAMES_A_THING, name));

/** For each group, the field that holds a value which all the events share, perhaps under several names. */
function findKey(groups: Group[], usual: Usual): string[] | undefined {
  const [first, ...rest] = groups.map(({ members }) => constantsOf(members).filter(mayBeKey));
  const varies = (name: string): boolean =>
    usual.get(groups[0]!.topic)?.find((field) => field.name === name)?.distinct !== 1;
  const candidates = first!.flatMap(([name, value]) => {
    const others = rest.map((each) => {
      const same = each.filter((other) => other[1] === value).map(([other]) => other);
      return same.includes(name) ? name : same[0];
    });
    const isThing = fits(NAMES_A_THING, name);
    if (others.includes(undefined) || !(isThing || varies(name))) return [];
    const score = 4 * Number(isThing) + 2 * Number(others.every((other) => other === name)) + Number(varies(name));
    return { names: [name, ...(others as string[])], score };
  });
  return candidates.sort((a, b) => b.score - a.score)[0]?.names;
}

/** The roundest number from `value` towards `limit` that does not reach it. */
export function roundTowards(value: number, limit: number): number {
  for (let digits = 2; digits < 15; digits++) {
    const unit = 10 ** (Math.floor(Math.log10(Math.abs(value) || 1)) + 1 - digits);
    const round = Number(((limit < value ? Math.floor : Math.ceil)(value / unit) * unit).toPrecision(digits));
    if (limit < value ? round > limit && round <= value : round < limit && round >= value) return round;
  }
  return value;
}

/** What sets these events apart from the usual ones of their topic. */
function testsOf({ topic, members }: Group, key: string | undefined, usual: Usual): string[] {
  const known = usual.get(topic) ?? [];
  const equal = constantsOf(members).filter(([name, value]) => {
    const field = known.find((each) => each.name === name);
    if (name === key || field?.distinct === 1) return false;
    if (fits(NAMES_A_STATE, name) || typeof value === 'boolean') return true;
    const isOneOfFew = field && field.distinct * 3 <= field.count && field.distinct <= field.values.length;
    return isOneOfFew && typeof value === 'string' && !fits(NAMES_A_THING, name);
  });
  const extreme = known.flatMap(({ name, spread }) => {
    const values = members.map((fields) => fields.get(name));
    if (!spread || name === key || !isMeasure(name) || equal.some(([other]) => other === name)) return [];
    if (!values.every((value) => typeof value === 'number')) return [];
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const { min, median, high, max } = spread;
    if (least > median && least >= Math.min(high, (median + max) / 2))
      return `${name} >= ${printLiteral(roundTowards(least, median))}`;
    return most < median && most <= (min + median) / 2 ? `${name} <= ${printLiteral(roundTowards(most, median))}` : [];
  });
  return [...equal.map(([name, value]) => `${name} = ${printLiteral(value)}`), ...extreme].slice(0, MAX_TESTS);
}

/** With `anywhere`, events of one kind come together even if others lie between them. */
function groupsOf(events: Example[], anywhere: boolean): Group[] {
  const groups: Group[] = [];
  for (const event of events) {
    const fields = fieldsOf(event);
    const states = [...fields].filter(([name, value]) => fits(NAMES_A_STATE, name) && typeof value !== 'number');
    const kind = [event.topic, ...states].join();
    const group = (anywhere ? groups : groups.slice(-1)).find((each) => each.kind === kind);
    if (group) group.members.push(fields);
    else groups.push({ topic: event.topic, kind, members: [fields] });
  }
  return groups;
}

const given = (attributes: Record<string, string | undefined | false>): Element['attributes'] =>
  Object.fromEntries(Object.entries(attributes).filter(([, value]) => value)) as Element['attributes'];

/** A subscription, still without a name, that these very events match. */
export function patternLike(examples: Example[], usual: Usual): Element {
  const byArrival = examples.toSorted((a, b) => a.sequence - b.sequence);
  const times = byArrival.map(({ time }) => Date.parse(time));
  const isLate =
    examples.length > 1 && byArrival.every(({ arrival }, index) => Date.parse(arrival) - times[index]! > LARGE_LAG);
  const ownClock = isLate && times.every((time, index) => index === 0 || time >= times[index - 1]!);
  const [begin, end] = [byArrival[0]!, byArrival.at(-1)!].map((event) =>
    Date.parse(ownClock ? event.time : event.arrival),
  );
  const within = WINDOWS.find((window) => parseDuration(window) > 1.5 * (end! - begin!));

  const inOrder = groupsOf(byArrival, false);
  const isSequence = inOrder.length <= MAX_STEPS;
  const groups = isSequence ? inOrder : groupsOf(byArrival, true).slice(0, MAX_STEPS);
  const keys = examples.length > 1 ? findKey(groups, usual) : undefined;
  const by = keys?.[0];
  const steps = groups.map((group, index) => {
    const key = keys?.[index];
    const when = testsOf(group, key, usual).join(' AND ');
    const event = element('event', given({ topic: group.topic, when, by: key !== by && key }));
    const { length } = group.members;
    return length > 1 ? element('repeat', given({ times: String(length), within }), [event]) : event;
  });
  const pattern = steps.length > 1 ? element(isSequence ? 'seq' : 'and', given({ within }), steps) : steps[0]!;
  return element('subscription', given({ by, clock: ownClock && 'event' }), [pattern]);
}

/** A first pattern on a topic: its main measure running high, or else its rarest kind of event. */
export function patternOn(topic: string, all: FieldSamples[]): Element {
  const fields = all.filter(({ name }) => !OF_THE_EVENT.test(name));
  const recurs = ({ distinct, count }: FieldSamples): boolean => distinct > 1 && distinct * 2 <= count;
  const keys = fields.filter((field) => recurs(field) && mayBeKey([field.name, field.type === 'text' ? '' : 0]));
  const key = keys.find(({ name }) => fits(NAMES_A_THING, name)) ?? keys[0];
  const measures = fields.filter(({ name, spread }) => spread && spread.max > spread.median && isMeasure(name));
  const measure = measures.find(({ name }) => name === 'value') ?? measures[0];
  const kind = fields.find((field) => field !== key && recurs(field) && field.distinct === field.values.length);
  let pattern = element('event', { topic });
  if (measure) {
    const { median, high, max } = measure.spread!;
    const when = `${measure.name} >= ${printLiteral(roundTowards(high > median ? high : max, median))}`;
    pattern = element('state', { when }, [pattern]);
  } else if (kind) pattern.attributes.when = `${kind.name} = ${printLiteral(kind.values.at(-1)!.value as Literal)}`;
  return element('subscription', given({ by: key?.name }), [pattern]);
}
