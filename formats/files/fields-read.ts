import {
  AGGREGATES,
  isRecord,
  type Expression,
  type PatternNode,
  type Subscription,
} from '../../engine/contracts/index.ts';

/** The names of a record's own fields that a subscription reads. */
export interface FieldsRead {
  all: string[];
  /** Those that it compares with a number, or reckons with. */
  numeric: string[];
  /** Some of them may be those of a list's items. */
  readsItems: boolean;
}

/** By shape, since a tag from a plug-in may keep its expressions anywhere among its settings. */
function expressionsIn(value: unknown, seen = new Set<unknown>()): Expression[] {
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  const inside = Object.values(value).flatMap((part) => expressionsIn(part, seen));
  return isRecord(value) && typeof value.kind === 'string' ? [value as Expression, ...inside] : inside;
}

const nameOf = (part: Expression): string[] => (part.kind === 'field' && part.path ? [part.path[0]] : []);
const isNumber = (part: Expression): boolean =>
  part.kind === 'literal' && ['number', 'bigint'].includes(typeof part.value);

function reckonedIn(part: Expression): Expression[] {
  if (part.kind === 'arithmetic') return [part.left, part.right];
  return part.kind === 'aggregate' && part.of && AGGREGATES[part.name].onlyNumbers ? [part.of] : [];
}

function listsIn(part: Expression | PatternNode): Expression[] {
  if (part.kind === 'any' || part.kind === 'all') return [part.operand];
  return part.kind === 'event' && part.each ? [part.each.list] : [];
}

export function fieldsRead(subscriptions: readonly Subscription[]): FieldsRead {
  const parts = expressionsIn(subscriptions);
  const compared = parts.flatMap((part) =>
    part.kind === 'compare'
      ? [[part.left, part.right]]
      : part.kind === 'between'
        ? [[part.operand, part.low, part.high]]
        : [],
  );
  const lists = parts.flatMap(listsIn);
  // The items of a list such as json(text) may have any name, though no record shows it.
  const certain = lists.every(({ kind }) => kind === 'field') ? parts : [];
  return {
    all: [...new Set(certain.flatMap(nameOf))],
    readsItems: lists.length > 0,
    numeric: [
      ...new Set(
        compared
          .filter((operands) => operands.some(isNumber))
          .flat()
          .concat(parts.flatMap(reckonedIn))
          .flatMap(nameOf),
      ),
    ],
  };
}
