import { stringifyJson } from './json.ts';
import { asNumber, asText, toData, type Value } from './value.ts';

const LONGEST_SHOWN = 80;

/** A value as text, which is how keys are compared and how `concat` joins. */
export function toText(value: Value): string {
  return asText(value) ?? (typeof value === 'number' ? String(value) : stringifyJson(toData(value)));
}

/** Equal for two values exactly when they count as the same one, as in `count(DISTINCT x)`. */
export function identityOf(value: Value): string {
  const number = asNumber(value);
  if (number !== undefined) return String(number);
  return stringifyJson(asText(value) ?? toData(value));
}

/** A value inside a sentence, spelt as a condition would spell it. */
export function describeValue(value: Value): string {
  const data = toData(value);
  if (data === null) return 'NULL';
  const text = toText(data);
  const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
  return typeof data === 'string' ? `'${shown}'` : shown;
}
