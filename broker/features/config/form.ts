/** How a kind's shape is laid out as XML. The reader, the export and the reference all follow this. */
import { isDeepStrictEqual } from 'node:util';
import { isRecord, z } from '../../../sdk/internal.ts';
import type { Configurable, Thing } from '../../kernel/control/configurable.ts';

export type Schema = z.core.JSONSchema.JSONSchema;

export type Form = { nullable: boolean; choices?: unknown[] | undefined } & (
  | { is: 'value'; types: string[] }
  | { is: 'object'; fields: Field[] }
  | { is: 'list' | 'map'; item: Form }
);

export interface Field {
  name: string;
  /** Of its element, or of each of them for a list or a map. */
  tag: string;
  form: Form;
  required: boolean;
  schema: Schema;
}

export const schemaOf = (shape: z.ZodType): Schema => z.toJSONSchema(shape, { io: 'input', unrepresentable: 'any' });

const singular = (name: string): string => name.replace(/(?<=ss)es$|(?<!s)s$/, '');

function formOf(schema: Schema): Form {
  const all = schema.anyOf ?? [schema];
  const types = all.flatMap(({ type }) => type ?? []);
  const nullable = types.includes('null');
  const own = all.find(({ type }) => type !== 'null')!;
  if (own.type === 'array') return { is: 'list', nullable, item: formOf(own.items as Schema) };
  if (own.type !== 'object') return { is: 'value', nullable, types, choices: own.enum };
  if (!own.properties) return { is: 'map', nullable, item: formOf(own.additionalProperties as Schema) };
  const fields = Object.entries(own.properties as Record<string, Schema>).map(([name, inner]) => {
    const form = formOf(inner);
    const tag = form.is === 'list' || form.is === 'map' ? singular(name) : name;
    return { name, tag, form, required: own.required?.includes(name) ?? false, schema: inner };
  });
  return { is: 'object', nullable, fields };
}

const fieldsIn = (shape: z.ZodObject): Field[] => (formOf(schemaOf(shape)) as { fields: Field[] }).fields;

export interface Layout {
  /** Those of a whole thing. */
  fields: Field[];
  /** What its element says. For one with an attachment, that is the file in the place of what it holds. */
  written: z.ZodObject;
  writtenFields: Field[];
}

const layouts = new WeakMap<Configurable, Layout>();

export function layoutOf(kind: Configurable): Layout {
  if (!layouts.has(kind)) {
    const { shape, attachment } = kind;
    const written = attachment
      ? z.strictObject({
          ...Object.fromEntries(Object.entries(shape.shape).filter(([name]) => !attachment.fields.includes(name))),
          file: z.string().describe('Relative to the file that names it'),
          ...attachment.options.shape,
        })
      : shape;
    layouts.set(kind, { fields: fieldsIn(shape), written, writtenFields: fieldsIn(written) });
  }
  return layouts.get(kind)!;
}

export const isWords = (form: Form): boolean => form.is === 'list' && form.item.is === 'value';

function tidy(value: unknown, form: Form): unknown {
  if (form.is === 'list' && Array.isArray(value)) return value.map((item) => tidy(item, form.item));
  if (!isRecord(value)) return value;
  if (form.is === 'object') return essenceOf(value, form.fields);
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, tidy(value[name], (form as { item: Form }).item)]));
}

/** One spelling of a thing: its own fields in their order, without those that are as usual or are never given back. */
export function essenceOf(thing: Thing, fields: Field[]): Thing {
  return Object.fromEntries(
    fields.flatMap(({ name, form, schema }) => {
      const value = thing[name];
      const isUsual = value === undefined || schema.writeOnly || isDeepStrictEqual(value, schema.default);
      return isUsual ? [] : [[name, tidy(value, form)]];
    }),
  );
}

/** Such as `hook github`, `recipient ana` or, in another scope than the usual one, `recipient acme/ana`. */
export function nameOf(kind: Configurable, thing: Thing): string {
  const scope = kind.within && layoutOf(kind).fields.find(({ name }) => name === kind.within!.tag)!;
  const own = scope && (thing[scope.name] as string | undefined);
  return `${kind.tag} ${own === undefined || own === scope!.schema.default ? '' : `${own}/`}${thing[kind.key] as string}`;
}
