import type { FieldSamples } from '../../../broker/features/analysis/api/index.ts';
import {
  elementAt,
  findTag,
  isName,
  placeAttributes,
  printName,
  type Element,
  type Vocabulary,
} from '../../../engine/language/index.ts';
import type { ComposerState } from '../../draft/context.ts';
import { filtersIn, isPattern, type Path } from '../../draft/edits.ts';
import type { Scope } from './condition-rows.ts';

/** The nodes that have an alias, from this one down. A topic that is a plain word is one. */
function aliasesIn(node: Element): [string, Element][] {
  if (node.tag === 'not') return [];
  const { as, topic = '' } = node.attributes;
  const alias = as ?? (isName(topic) && printName(topic) === topic ? topic : undefined);
  return [...(alias ? [[alias, node] as [string, Element]] : []), ...node.children.flatMap(aliasesIn)];
}

/** The children before the one that holds an event, if that is in a sequence or a run. */
function earlierThan(root: Element, path: Path, vocabulary: Vocabulary): Element[] {
  const parent = elementAt(root, path.slice(0, -1))!;
  if (parent.tag === 'not') return earlierThan(root, path.slice(0, -1), vocabulary);
  return parent.tag === 'seq' || placeAttributes(vocabulary, parent.tag) ? parent.children.slice(0, path.at(-1)) : [];
}

const computed = (name: string, spread?: FieldSamples['spread']): FieldSamples => ({
  name,
  type: 'number',
  count: 0,
  distinct: Infinity,
  values: [],
  spread,
});

/** The fields and aliases that the expressions of the element at `path` can read. Its own events' fields come first. */
export function scopeAt(
  root: Element,
  path: Path,
  { fields: seen, vocabulary }: Pick<ComposerState, 'fields' | 'vocabulary'>,
): Scope {
  const inPattern = path.length > 0 && isPattern(root.children[path[0]!]!);
  const node = inPattern ? elementAt(root, path)! : (root.children.find(isPattern) ?? root);
  const fieldsOf = (from: Element): FieldSamples[] => {
    const ofEvent = seen.get(from.attributes.topic ?? '') ?? [];
    const ofItems = ofEvent.find(({ name }) => name === from.attributes.each)?.items ?? [];
    const all = from.tag === 'event' ? [...ofItems, ...ofEvent] : from.children.flatMap(fieldsOf);
    return all.filter(({ name }, at) => all.findIndex((each) => each.name === name) === at);
  };
  const own = fieldsOf(node);
  const named =
    inPattern && node.tag === 'event' ? earlierThan(root, path, vocabulary).flatMap(aliasesIn) : aliasesIn(node);
  const isOfOne = !path.length || (filtersIn(node).length === 1 && node.tag !== 'event');
  const aliased = (isOfOne ? [] : named).flatMap(([alias, from]) =>
    fieldsOf(from).map((field) => ({ ...field, name: `${printName(alias)}.${field.name}` })),
  );
  const measures = own.filter(({ spread }) => spread);
  const aggregates = [
    computed('count(*)'),
    ...measures.flatMap(({ name, spread }) => [
      computed(`avg(${name})`, spread),
      computed(`max(${name})`, spread),
      ...['sum', 'rate', 'slope', 'zscore'].map((aggregate) => computed(`${aggregate}(${name})`)),
    ]),
    ...own.filter(({ type }) => type === 'text').map(({ name }) => computed(`count(DISTINCT ${name})`)),
  ];
  const testsMany = inPattern && findTag(vocabulary, node.tag)?.attributes.some((each) => each.aggregates);
  const isRow = inPattern && placeAttributes(vocabulary, elementAt(root, path.slice(0, -1))!.tag);
  const before = isRow ? own.map((field) => ({ ...field, name: `prev(${field.name})` })) : [];
  const fields = testsMany
    ? [...aggregates, ...own]
    : [...own, ...before, ...aliased, ...(path.length && !inPattern ? aggregates : [])];
  return { fields, aliases: named.map(([alias]) => alias) };
}
