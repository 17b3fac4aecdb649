import { partsOf, type Expression } from '../language/index.ts';

/** A lookup whose table is worked out from an event may read any. */
export function readsTable(expression: Expression, table: string): boolean {
  return partsOf(expression).some((part) => {
    const [name] = part.kind === 'call' && part.name === 'lookup' ? part.args : [];
    return name !== undefined && (name.kind !== 'literal' || String(name.value) === table);
  });
}
