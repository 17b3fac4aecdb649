/** Settings and limits, which XML gives as text, in the types that their schemas want. */
import { isRecord, quote, suggest, z } from '../../../sdk/internal.ts';
import type { Configuration, Written } from './read.ts';

type Tree = Record<string, unknown>;

export function readLooseValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function setAt(tree: Tree, [step, ...rest]: string[], value: unknown): void {
  const own = Object.hasOwn(tree, step!) ? tree[step!] : undefined;
  // In files.0.path, the number is a place in a list.
  const isList = /^(?:0|[1-9]\d{0,2})$/.test(rest[0] ?? '');
  const inner = !rest.length ? value : isRecord(own) || (isList && Array.isArray(own)) ? own : isList ? [] : {};
  // Defined, so that a name such as __proto__ is an ordinary one.
  Object.defineProperty(tree, step!, { value: inner, enumerable: true, writable: true, configurable: true });
  if (rest.length) setAt(inner as Tree, rest, value);
}

/** A value is JSON if it reads as that, unless the schema wants text there. Refuses what the schema then finds wrong. */
export function readValues(
  configuration: Configuration,
  values: ReadonlyMap<string, Written>,
  schema: z.ZodType | undefined,
  owner: { name: string; place?: Written; overrides?: unknown },
): Tree {
  const tree: Tree = {};
  for (const [name, written] of values)
    if (written.unset && !Object.hasOwn(owner.overrides ?? {}, name)) configuration.refuse(written, written.unset);
  for (const [name, { text }] of values) setAt(tree, name.split('.'), readLooseValue(text));
  const issuesOf = (): z.core.$ZodIssue[] =>
    (schema ?? z.strictObject({})).safeParse({ ...tree, ...(owner.overrides as Tree) }).error?.issues ?? [];
  for (const { code, path } of issuesOf()) {
    const written = values.get(path.join('.'));
    if (written && code === 'invalid_type') setAt(tree, path.map(String), written.text);
  }
  const [issue] = issuesOf();
  const unknown = issue?.code === 'unrecognized_keys' ? issue.keys[0]! : undefined;
  const name = [...(issue?.path ?? []), ...(unknown === undefined ? [] : [unknown])].join('.');
  const place =
    values.get(name) ??
    [...values].find(([other]) => other.startsWith(`${name}.`) || name.startsWith(`${other}.`))?.[1] ??
    owner.place;
  // With no place in the file, the fault is a flag's, and the service says so itself.
  if (!issue || !place) return { ...tree, ...(owner.overrides as Tree) };
  const outer = String(issue.path[0]);
  const blame = Object.hasOwn(owner.overrides ?? {}, outer)
    ? ` A flag or the console sets ${outer}, which replaces all of it here.`
    : '';
  if (unknown === undefined)
    return configuration.refuse(place, `${name} of ${owner.name} is wrong: ${issue.message}.${blame}`);
  const known = schema instanceof z.ZodObject && !issue.path.length ? Object.keys(schema.shape) : [];
  return configuration.refuse(
    { element: place.element },
    `There is no ${quote(name)} among ${owner.name}. ${suggest(unknown, known)}`,
  );
}
