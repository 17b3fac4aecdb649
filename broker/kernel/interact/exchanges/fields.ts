import { isRecord, quote, suggest, type MessageFields } from '../../../../sdk/internal.ts';

const isWhole = (value: unknown, bits: number): boolean =>
  (Number.isSafeInteger(value) || typeof value === 'bigint') &&
  BigInt.asIntN(bits, BigInt(value as number)) === BigInt(value as number);

/** Each type's test, and what a refusal calls it. */
export const TYPES = {
  string: [(value) => typeof value === 'string', 'text'],
  int: [(value) => isWhole(value, 32), 'a whole number of 32 bits'],
  long: [(value) => isWhole(value, 64), 'a whole number of 64 bits'],
  double: [Number.isFinite, 'a number'],
  boolean: [(value) => typeof value === 'boolean', 'true or false'],
  hashtable: [isRecord, 'an object'],
  list: [Array.isArray, 'a list'],
  any: [() => true, 'any value'],
} satisfies Record<string, [(value: unknown) => boolean, string]>;

export interface FieldSpec {
  type: keyof typeof TYPES;
  required: boolean;
}

export interface MessageSpec {
  name: string;
  direction: 'in' | 'out';
  /** The outgoing message that answers it. */
  answer: string | undefined;
  fields: Map<string, FieldSpec>;
}

/** The fields as a handler or a client gets them, or a sentence that says what is wrong. */
export function checkFields({ name, fields }: MessageSpec, given: MessageFields): MessageFields | string {
  const unknown = Object.keys(given).find((field) => !fields.has(field));
  if (unknown !== undefined) return `${name} has no field ${quote(unknown)}. ${suggest(unknown, [...fields.keys()])}`;
  const checked: MessageFields = {};
  for (const [field, { type, required }] of fields) {
    const written = Object.hasOwn(given, field) ? given[field] : undefined;
    const value = type === 'double' && typeof written === 'bigint' ? Number(written) : written;
    const [fits, words] = TYPES[type];
    // Many languages write null for what they leave out.
    if (value === undefined || (value === null && type !== 'any')) {
      if (required) return `${name} needs the field ${field}. Give ${words}.`;
    } else if (fits(value)) checked[field] = value;
    else return `The field ${field} of ${name} is of the wrong type. Give ${words}.`;
  }
  return checked;
}
