import type { FieldSamples } from '../../../broker/features/analysis/api/index.ts';
import { elementAt, findTag, isName, printName, type Element } from '../../../engine/language/index.ts';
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

/** The children before the one that holds an event, if that is in a sequence. */
function earlierThan(root: Element, path: Path): Element[] {
  const parent = elementAt(root, path.slice(0, -1))!;
  if (parent.tag === 'not') return earlierThan(root, path.slice(0, -1));
  return parent.tag === 'seq' ? parent.children.slice(0, path.at(-1)) : [];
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
  const fieldsOf = (from: Element): FieldSamples[] => [
    ...new Map(
      filtersIn(from)
        .flatMap((filter) => seen.get(filter) ?? [])
        .map((field) => [field.name, field]),
    ).values(),
  ];
  const own = fieldsOf(node);
  const named = inPattern && node.tag === 'event' ? earlierThan(root, path).flatMap(aliasesIn) : aliasesIn(node);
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
      computed(`sum(${name})`),
    ]),
    ...own.filter(({ type }) => type === 'text').map(({ name }) => computed(`count(DISTINCT ${name})`)),
  ];
  const testsMany = inPattern && findTag(vocabulary, node.tag)?.attributes.some((each) => each.aggregates);
  const fields = testsMany
    ? [...aggregates, ...own]
    : [...own, ...aliased, ...(path.length && !inPattern ? aggregates : [])];
  return { fields, aliases: named.map(([alias]) => alias) };
}
