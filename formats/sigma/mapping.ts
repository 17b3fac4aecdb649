/** How a user's own events differ from Sigma's: a file of ours, or a pySigma pipeline that only renames. */
import { quote, type Expression } from '../../engine/language/index.ts';
import { BODY, call, joined, literal } from './build.ts';
import { Part, type SigmaFile } from './part.ts';

export const SOURCE_KEYS = ['product', 'category', 'service'] as const;
export type LogSource = Partial<Record<(typeof SOURCE_KEYS)[number], string>>;

/** Names, of which the first that an event has is read. */
export type Field = string[];

/** One renaming, for the rules of some sources. */
interface Step {
  applies(source: LogSource): boolean;
  /** A rule is met by any of these. Undefined for a name that stays. */
  rename(name: string): Field[] | undefined;
}

export interface Mapping {
  steps: Step[];
  placeholders: Map<string, Part>;
  /** Each may give a `topic` and a `where`. */
  sources: Part[];
}

export function readSource(part: Part): LogSource {
  // Each becomes a level of a topic.
  const odd = SOURCE_KEYS.map((key) => part.get(key)).find((each) => /[^\w .-]/.test(each.optionalText() ?? ''));
  if (odd) throw odd.refuse(`A ${odd.key} has only the letters a to z, digits, "_", "." and "-".`);
  return Object.fromEntries(SOURCE_KEYS.map((key) => [key, part.get(key).optionalText()?.toLowerCase()]));
}

/** Whether the source has all that `wanted` names. */
export function isWithin(source: LogSource, wanted: LogSource): boolean {
  return SOURCE_KEYS.every((key) => wanted[key] === undefined || wanted[key] === source[key]);
}

function readNames(map: Part): Map<string, string[]> {
  const empty = map.entries().find((entry) => !entry.items().length);
  if (empty) throw empty.refuse(`Give the name that ${quote(empty.key)} has in your events.`, 'key');
  return new Map(map.entries().map((entry) => [entry.key, entry.texts()]));
}

function ownStep(fields: Part, wanted: LogSource): Step {
  const names = readNames(fields);
  return {
    applies: (source) => isWithin(source, wanted),
    rename(name) {
      const field = (names.get(name) ?? names.get('*'))?.map((each) => each.split('{field}').join(name));
      return field && [field];
    },
  };
}

function pipelineStep(item: Part): Step[] {
  const type = item.get('type');
  if (type.text() === 'value_placeholders') {
    item.entries(['id', 'type']);
    return [];
  }
  if (type.text() !== 'field_name_mapping')
    throw type.refuse(
      `Only field_name_mapping and value_placeholders are carried over, and not ${quote(type.text())}.`,
    );
  item.entries(['id', 'type', 'mapping', 'rule_conditions', 'rule_cond_op']);
  const names = readNames(item.get('mapping'));
  const conditions = item.get('rule_conditions').items();
  const other = conditions.find((condition) => condition.get('type').data !== 'logsource');
  if (other) throw other.refuse('Only a list of conditions of the type logsource is carried over.');
  const sources = conditions.map(readSource);
  const joint = sources.length && item.get('rule_cond_op').data === 'or' ? 'some' : 'every';
  return [
    {
      applies: (source) => sources[joint]((wanted) => isWithin(source, wanted)),
      rename: (name) => names.get(name)?.map((each) => [each]),
    },
  ];
}

/** Each file renames what those before it gave. Throws a `Refusal`. */
export function readMapping(files: SigmaFile[]): Mapping {
  const mapping: Mapping = { steps: [], placeholders: new Map(), sources: [] };
  for (const top of files.flatMap((file) => Part.documentsOf(file))) {
    const isPipeline = top.get('transformations').isGiven;
    top.entries(
      isPipeline ? ['name', 'priority', 'vars', 'transformations'] : ['fields', 'logsources', 'placeholders'],
    );
    for (const entry of top.get(isPipeline ? 'vars' : 'placeholders').entries())
      mapping.placeholders.set(entry.key, entry);
    mapping.steps.push(...top.get('transformations').items().flatMap(pipelineStep));
    for (const entry of top.get('logsources').items()) {
      entry.entries([...SOURCE_KEYS, 'topic', 'where', 'fields']);
      mapping.sources.push(entry);
      mapping.steps.push(ownStep(entry.get('fields'), readSource(entry)));
    }
    mapping.steps.push(ownStep(top.get('fields'), {}));
  }
  return mapping;
}

/** What the names in the rules of one source stand for. */
export class Names {
  readonly placeholders: ReadonlyMap<string, Part>;
  private readonly steps: Step[];

  /** Without a source, names stay as they are. */
  constructor({ steps, placeholders }: Mapping, source?: LogSource) {
    this.placeholders = placeholders;
    this.steps = steps.filter((step) => source && step.applies(source));
  }

  each(name: string): Field[] {
    let fields = [[name]];
    for (const step of this.steps)
      fields = fields.flatMap((field) => {
        const renamed = field.map((each) => step.rename(each) ?? [[each]]);
        return renamed.every((each) => each.length === 1) ? [renamed.flat(2)] : renamed.flat();
      });
    return fields;
  }

  /** For where "any of them" has no clear meaning. */
  one(name: string, place: Part): Field {
    const [field, other] = this.each(name);
    if (other) throw place.refuse(`The pipeline gives ${quote(name)} several names, and here it needs one.`);
    return field!;
  }
}

/** @param pastItems It stands inside `any`. */
export function valueOf(field: Field, pastItems = false): Expression {
  const values = field.map((name): Expression => {
    if (name.includes('.')) return call('pick', BODY, literal(name));
    return { kind: 'field', path: [name], ...(pastItems && { pastItems }) };
  });
  return values.length > 1 ? call('coalesce', ...values) : values[0]!;
}

export function hasField(field: Field): Expression {
  return joined(
    'or',
    field.map((name) => call('has', BODY, literal(name))),
  );
}
