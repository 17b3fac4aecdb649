/** Keeps a rule to the events of its own source: by its topic, and on Windows by what each event says of itself. */
import { topicFilterFault, type Expression } from '../../engine/language/index.ts';
import { call, compared, literal } from './build.ts';
import { testOfSearch } from './detection.ts';
import { Names, SOURCE_KEYS, isWithin, readSource, valueOf, type LogSource, type Mapping } from './mapping.ts';
import type { Part } from './part.ts';
import { CATEGORIES, CHANNELS } from './windows.ts';

export interface Origin {
  topic: string;
  tests: Expression[];
  name: string;
  /** Whether the tests, or the user's word, tell its events from others on that topic. */
  isTold: boolean;
}

const entryOf = <T>(table: Record<string, T>, key: string): T | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;

/** An event that lacks the field is taken at its topic's word. The plain forms are those that a filter can index. */
function isOneOf(field: Expression, choices: string[] | number[]): Expression {
  const isNumber = typeof choices[0] === 'number';
  const values = choices.map((choice) => literal(typeof choice === 'string' ? choice.toLowerCase() : choice));
  const value = call('coalesce', field, values[0]!);
  if (choices.some((choice) => `${choice}`.includes('*'))) return call('wildcard', value, ...values);
  const operand = call(isNumber ? 'number' : 'lower', value);
  return values.length > 1
    ? { kind: 'in', negated: false, operand, choices: values }
    : compared(operand, '=', values[0]!);
}

/** Undefined for a source that is not known to be in the event log. */
function windowsFields({
  product,
  category,
  service,
}: LogSource): [string, string[] | number[] | undefined][] | undefined {
  if (product !== 'windows') return undefined;
  const kind = category === undefined ? undefined : entryOf(CATEGORIES, category);
  if (category !== undefined && !kind) return undefined;
  const log = service ?? kind?.[0];
  if (log === undefined) return [];
  const Channel = entryOf(CHANNELS, log);
  if (!Channel || (kind && kind[0] !== log)) return undefined;
  return Object.entries({ Channel, EventID: kind?.[1], EventType: kind?.[2] });
}

/** @param shared The topic for all the rules that the mapping gives none. */
export function originOf(part: Part, mapping: Mapping, shared: string | undefined): Origin {
  const source = readSource(part);
  const levels = SOURCE_KEYS.flatMap((key) => source[key] ?? []);
  if (!levels.length && shared === undefined)
    throw part.refuse('The rule names no product, category or service. Add a logsource, or give it a topic.', 'key');
  const own = (key: string): Part | undefined =>
    mapping.sources.find((entry) => entry.get(key).data !== undefined && isWithin(source, readSource(entry)))?.get(key);
  const [ownTopic, where, fields] = [own('topic'), own('where'), windowsFields(source)];
  // The event log is shipped as one stream. A rule for a whole product reads all of that product's topics.
  const topic = ownTopic?.text() ?? shared ?? (fields?.length ? 'logs/windows' : `logs/${levels.join('/')}/#`);
  const fault = topicFilterFault(topic);
  if (fault) throw (ownTopic ?? part).refuse(`The topic ${fault}.`);
  const origin = { topic, name: levels.join('/'), isTold: true };
  if (where) return { ...origin, tests: where.entries().length ? [testOfSearch(where, new Names(mapping))] : [] };
  if (!fields) return { ...origin, tests: [], isTold: ownTopic !== undefined };
  const names = new Names(mapping, source);
  const tests = fields.flatMap(([name, choices]) =>
    choices ? isOneOf(valueOf(names.each(name).flat()), choices) : [],
  );
  return { ...origin, tests };
}
