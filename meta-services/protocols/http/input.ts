import {
  InputError,
  isRecord,
  quote,
  readJsonBody,
  readNumber,
  suggest,
  z,
  type CallSpec,
} from '../../../sdk/internal.ts';
import { readBytes, readText } from './body.ts';
import type { Exchange } from './exchange.ts';
import { readPrecondition } from './preconditions.ts';

export type Schema = z.core.JSONSchema.JSONSchema;

const schemas = new WeakMap<z.ZodObject, Schema>();

export function inputSchema(input: z.ZodObject): Schema {
  if (!schemas.has(input)) schemas.set(input, z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }));
  return schemas.get(input)!;
}

function coerce(name: string, text: string, { type }: Schema): unknown {
  if (type === 'number' || type === 'integer') {
    const number = readNumber(text);
    if (number === undefined) throw new InputError(`${name} must be a number, not ${quote(text)}.`);
    return Number(number);
  }
  if (type !== 'boolean') return text;
  // A bare `?force` says yes.
  if (/^(?:true|1|)$/i.test(text)) return true;
  if (/^(?:false|0)$/i.test(text)) return false;
  throw new InputError(`${name} must be true or false, not ${quote(text)}.`);
}

/** Gives text from a path or a query the types that `input` wants. */
export function readParameters(input: z.ZodObject, given: Iterable<[string, string]>): Record<string, unknown> {
  const fields = (inputSchema(input).properties ?? {}) as Record<string, Schema>;
  const values: Record<string, unknown> = {};
  for (const [name, text] of given) {
    if (!Object.hasOwn(fields, name)) {
      throw new InputError(`There is no parameter ${quote(name)} here. ${suggest(name, Object.keys(fields))}`);
    }
    const field = fields[name]!;
    const earlier = Object.hasOwn(values, name) ? values[name] : undefined;
    if (field.type === 'array') {
      values[name] = [...((earlier ?? []) as unknown[]), coerce(name, text, (field.items ?? {}) as Schema)];
    } else if (earlier === undefined) values[name] = coerce(name, text, field);
    else throw new InputError(`The parameter ${name} is given twice. Give it once.`);
  }
  return values;
}

async function readBodyFields(exchange: Exchange, { http }: CallSpec): Promise<Record<string, unknown>> {
  if (http.method === 'GET') return {};
  // Many clients say UTF-8 of whatever they send.
  const isText = http.textBody && /;\s*charset=(?!"?utf-?8)/i.test(exchange.request.headers['content-type'] ?? '');
  if (http.bytesBody && !isText) return { [http.bytesBody]: (await readBytes(exchange)).toString('base64') };
  const text = await readText(exchange);
  if (http.textBody) return { [http.textBody]: text };
  if (text.trim() === '') return {};
  const fields = readJsonBody(text);
  if (!isRecord(fields)) throw new InputError('The body must be a JSON object, such as {"name": "value"}.');
  return fields;
}

/** A call's input: the path's parameters, the query, the body and the precondition in its headers, merged. */
export async function readInput(
  exchange: Exchange,
  spec: CallSpec,
  inPath: [string, string][],
): Promise<Record<string, unknown>> {
  const parameters = readParameters(spec.input, [...inPath, ...exchange.query]);
  const body = await readBodyFields(exchange, spec);
  const clash = Object.keys(parameters).find((name) => Object.hasOwn(body, name) && body[name] !== parameters[name]);
  if (clash) throw new InputError(`The address and the body give different values for ${clash}. Give it once.`);
  const input = { ...body, ...parameters };
  const ifRevision = readPrecondition(exchange.request.headers, spec);
  if (ifRevision === undefined) return input;
  if ('ifRevision' in input) throw new InputError('A header and ifRevision both give a precondition. Give it once.');
  return { ...input, ifRevision };
}
