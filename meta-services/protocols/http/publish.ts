import type { IncomingHttpHeaders } from 'node:http';
import {
  InputError,
  mediaTypeOf,
  messageOf,
  parseDuration,
  tryUtf8,
  z,
  type EventInit,
  type Headers,
  type Principal,
} from '../../../sdk/internal.ts';
import { readBytes } from './body.ts';
import { MethodError, decodePathText, type Exchange } from './exchange.ts';
import { readParameters } from './input.ts';

const PREFIX = '/events/';
const MAX_SOURCE_LENGTH = 256;
export const MAX_KEY_LENGTH = 255;
const PRIORITY_RULE = 'priority must be a whole number from 0 to 9.';

export const PublishQuery = z.strictObject({
  source: z
    .string()
    .min(1, 'source is empty. Name it, or leave it out.')
    .max(MAX_SOURCE_LENGTH, `source is longer than ${MAX_SOURCE_LENGTH} characters. Shorten it.`)
    .optional()
    .describe('Who publishes. The header Tocsin-Source says the same'),
  priority: z.int(PRIORITY_RULE).min(0, PRIORITY_RULE).max(9, PRIORITY_RULE).optional(),
  ttl: z.string().optional().describe('How long until the events expire, such as 90s or 10m'),
  retain: z.boolean().optional().describe("It becomes its topic's retained value"),
});

function readOptions({ query, request, site }: Exchange): Partial<EventInit> {
  // Node reads a header's bytes as Latin-1, and curl sends UTF-8.
  const header = request.headers['tocsin-source'] as string | undefined;
  const named = header && { source: tryUtf8(Buffer.from(header, 'latin1')) ?? header };
  const { data, error } = PublishQuery.safeParse({ ...named, ...readParameters(PublishQuery, query) });
  if (error) throw new InputError(error.issues[0]!.message);
  const { ttl, retain, ...options } = data;
  try {
    return {
      ...options,
      ...(retain && { retained: true }),
      ...(ttl !== undefined && { expires: site.context.clock.now() + parseDuration(ttl) }),
    };
  } catch (fault) {
    throw new InputError(`ttl: ${messageOf(fault)}`);
  }
}

/** `curl -d` calls every body a form. It is believed only of one that begins like a form. */
function contentTypeOf(declared: string | undefined, body: Buffer): string | undefined {
  if (mediaTypeOf(declared) !== 'application/x-www-form-urlencoded') return declared;
  const start = body.toString('utf8', 0, 256).trimStart();
  if (start.startsWith('{')) return 'application/json';
  return /^[\p{L}\d_%][\p{L}\d_%.+~*[\]-]*=/u.test(start) ? declared : undefined;
}

function cloudEventHeaders(headers: IncomingHttpHeaders): Headers | undefined {
  const own = Object.entries(headers).filter(([name]) => name.startsWith('ce-'));
  return own.length ? (Object.fromEntries(own) as Headers) : undefined;
}

/** The draft has it in quotes, as a structured field's string, and most clients send it bare. */
function idempotencyKeyOf(headers: IncomingHttpHeaders): string | undefined {
  const header = headers['idempotency-key'] as string | undefined;
  if (header === undefined) return undefined;
  const key = /^".*"$/.test(header) ? header.slice(1, -1).replace(/\\(["\\])/g, '$1') : header;
  if (key && key.length <= MAX_KEY_LENGTH) return key;
  throw new InputError(`Idempotency-Key must have 1 to ${MAX_KEY_LENGTH} characters. Give one such as a UUID.`);
}

export function isPublishPath(path: string): boolean {
  return `${path}/`.startsWith(PREFIX);
}

/** `POST /events/{topic}`. The topic is empty for a body whose events name their own. */
export async function answerPublish(exchange: Exchange, principal: Principal): Promise<void> {
  const { method, headers } = exchange.request;
  if (method !== 'POST') throw new MethodError(exchange, ['POST']);
  const topic = decodePathText(exchange.path.slice(PREFIX.length));
  const { source = `http:${principal.name}`, ...defaults } = readOptions(exchange);
  const idempotencyKey = idempotencyKeyOf(headers);
  const body = await readBytes(exchange);
  const contentType = contentTypeOf(headers['content-type'], body);
  const session = exchange.site.context.broker.openSession({ source, principal });
  try {
    const { ids, saved } = session.publishPayload(
      { topic, body, contentType, headers: cloudEventHeaders(headers) },
      defaults,
      idempotencyKey,
    );
    await saved;
    exchange.sendJson(202, { ids });
  } finally {
    session.dispose();
  }
}
