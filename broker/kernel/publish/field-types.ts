import {
  UnreadableContent,
  asNumber,
  asText,
  asTruth,
  closest,
  describeValue,
  isRecord,
  parseExpression,
  quote,
  readPath,
  type DeclaredField,
  type Path,
  type TocsinEvent,
  type Value,
} from '../../../sdk/internal.ts';

function isWhole(value: Value, bits: number): boolean {
  const number = asNumber(value);
  const whole = typeof number === 'bigint' || Number.isInteger(number);
  return whole && number! >= -(2 ** (bits - 1)) && number! < 2 ** (bits - 1);
}

const FITS: Record<DeclaredField['type'], (value: Value) => boolean> = {
  string: (value) => asText(value) !== undefined,
  int: (value) => isWhole(value, 32),
  long: (value) => isWhole(value, 64),
  float: (value) => asNumber(value) !== undefined,
  double: (value) => asNumber(value) !== undefined,
  boolean: (value) => asTruth(value) !== null,
  hashtable: isRecord,
  list: Array.isArray,
};

const paths = new WeakMap<DeclaredField, Path | undefined>();

function pathOf(name: string): Path | undefined {
  try {
    const expression = parseExpression(name);
    return expression.kind === 'field' ? expression.path : undefined;
  } catch {
    // A header such as content-type has a name that is no path.
    return undefined;
  }
}

/** Reads a field that is named as in a condition, such as `motor.rpm`. */
function nested(event: TocsinEvent, field: DeclaredField): Value {
  if (!paths.has(field)) paths.set(field, pathOf(field.name));
  const path = paths.get(field);
  return path ? readPath(event, path) : null;
}

function whyMissing({ content, headers }: TocsinEvent, name: string): string {
  if (content instanceof UnreadableContent) return `its body cannot be read (${content.reason})`;
  const names = [...Object.keys(headers), ...(isRecord(content.data) ? Object.keys(content.data) : [])];
  const likely = closest(
    name,
    names.filter((each) => each !== name),
  );
  return `it lacks the required field ${quote(name)}${likely ? `, but has ${quote(likely)}` : ''}`;
}

/** How an event fails its declared fields, if it does. Fields that are not declared are let through. */
export function findMisfit(event: TocsinEvent, fields: readonly DeclaredField[]): string | undefined {
  for (const field of fields) {
    const { name, type, required } = field;
    const value = event.field(name) ?? nested(event, field);
    if (value === null && required) return whyMissing(event, name);
    if (value !== null && !FITS[type](value))
      return `the field ${quote(name)} is ${describeValue(value)}, which is no ${type}`;
  }
  return undefined;
}
