import { promisify } from 'node:util';
import { InputError, TocsinError, TooLargeError, decodeXml, messageOf, plural, quote } from '../../../sdk/internal.ts';
import type { Exchange } from './exchange.ts';

class EncodingError extends TocsinError {
  override readonly status = 415;
  override readonly title = 'Unsupported encoding';
}

function tooLarge(what: string, limit: number): TooLargeError {
  return new TooLargeError(`${what} is over the limit of ${plural(limit, 'byte')}. Send it in smaller parts.`);
}

/** After a refusal Node reads the rest and throws it away, so that a client that is still sending gets the answer. */
function receive({ request, response }: Exchange, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > limit) throw tooLarge('The body', limit);
    const cutOff = (): void => {
      if (!request.complete) reject(new InputError('The connection closed before the body was complete.'));
    };
    if (request.destroyed) throw new InputError('The connection closed before the body was read.');
    if (request.headers.expect !== undefined) response.writeContinue();
    let chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= limit) return void chunks.push(chunk);
      chunks = [];
      request.off('data', take);
      reject(tooLarge('The body', limit));
    };
    request.on('data', take).on('close', cutOff);
    request.on('end', () => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)));
  });
}

async function inflate(bytes: Buffer, limit: number): Promise<Buffer> {
  const { gunzip } = await import('node:zlib');
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: limit });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge('Once inflated, the body', limit);
    throw new InputError(`Content-Encoding says gzip, but the body cannot be inflated: ${messageOf(error)}.`);
  }
}

export async function readBytes(
  exchange: Exchange,
  limit = exchange.site.context.broker.limits.maxRequestBytes,
): Promise<Buffer> {
  const encoding = exchange.request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'identity') return receive(exchange, limit);
  if (encoding === 'gzip' || encoding === 'x-gzip') return inflate(await receive(exchange, limit), limit);
  throw new EncodingError(`The Content-Encoding ${quote(encoding)} is not supported. Use gzip, or none.`);
}

export async function readText(exchange: Exchange, limit?: number): Promise<string> {
  return decodeXml(await readBytes(exchange, limit), exchange.request.headers['content-type']);
}
