/** Settings go to the console with a placeholder for each secret, and come back with those that were not retyped. */
import { HIDDEN_PREFIX, InputError, isRecord, type z } from '../../../sdk/internal.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** A schema with each of its alternatives, any of which may mark a secret. */
function formsOf(schema: unknown): Schema[] {
  if (!isRecord(schema)) return [];
  const { anyOf = [], oneOf = [], allOf = [] } = schema as Schema;
  return [schema, ...[...anyOf, ...oneOf, ...allOf].flatMap(formsOf)];
}

function mapInside(value: unknown, change: (inner: unknown, name: string) => unknown): unknown {
  if (Array.isArray(value)) return value.map((inner, index) => change(inner, String(index)));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, change(inner, name)]));
}

/** `holdsSecret` finds those that the schema does not know of, such as a variable of the configuration file. */
export function maskSecrets(values: unknown, schema: Schema, holdsSecret: (text: string) => boolean): unknown {
  function mask(value: unknown, forms: Schema[], path: string[], marked: boolean): unknown {
    const secret = marked || forms.some((form) => form.secret === true);
    if (typeof value === 'string' && value && (secret || holdsSecret(value)))
      return HIDDEN_PREFIX + JSON.stringify(path);
    return mapInside(value, (inner, name) => {
      const inside = forms.flatMap((form) =>
        formsOf(form.items ?? form.properties?.[name] ?? form.additionalProperties),
      );
      return mask(inner, inside, [...path, name], secret);
    });
  }
  return mask(values, formsOf(schema), [], false);
}

export function restoreSecrets(given: unknown, current: unknown): unknown {
  const secrets = new Map<string, string>();
  const collect = (value: unknown, path: string[]): unknown =>
    typeof value === 'string'
      ? secrets.set(HIDDEN_PREFIX + JSON.stringify(path), value)
      : mapInside(value, (inner, name) => collect(inner, [...path, name]));
  collect(current, []);
  function restore(value: unknown): unknown {
    if (typeof value !== 'string' || !value.startsWith(HIDDEN_PREFIX)) return mapInside(value, restore);
    const secret = secrets.get(value);
    if (secret === undefined) throw new InputError('A secret has changed since it was read. Read the settings again.');
    return secret;
  }
  return restore(given);
}
