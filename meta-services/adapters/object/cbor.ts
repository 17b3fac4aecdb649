import { Token, Tokenizer, Type, decode, type TagDecoder } from 'cborg';
import { InputError, messageOf, type Data } from '../../../sdk/internal.ts';
import { fromBinary, joinBytes, tooDeep } from './binary.ts';

const MAX_BIGNUM_BYTES = 16;
const CHUNKED_BYTES = 0x5f;
const CHUNKED_TEXT = 0x7f;
const BREAK = 0xff;

function readBignum(bytes: unknown): bigint {
  if (!(bytes instanceof Uint8Array) || bytes.length > MAX_BIGNUM_BYTES) {
    throw new Error(`a big number must be at most ${MAX_BIGNUM_BYTES} bytes`);
  }
  return bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
}

/** RFC 8949 section 3.4. Any other tag reads as the value that it is on. */
const KNOWN_TAGS: Record<string, TagDecoder> = {
  1: (content) => new Date(Number(content()) * 1000),
  2: (content) => readBignum(content()),
  3: (content) => -1n - readBignum(content()),
  4(content) {
    const [exponent, mantissa] = content() as [number, number];
    return Number(`${mantissa}e${exponent}`);
  },
};
const untagged: TagDecoder = (content) => content();
const tags = new Proxy(KNOWN_TAGS, { get: (known, tag: string) => known[tag] ?? untagged });

/** The library refuses strings that come in chunks (RFC 8949 section 3.2.3), which encoders that stream do write. */
class ChunkJoiner extends Tokenizer {
  override next(): Token {
    const first = this.data[this._pos];
    if (first !== CHUNKED_BYTES && first !== CHUNKED_TEXT) return super.next();
    const type = first === CHUNKED_TEXT ? Type.string : Type.bytes;
    const chunks: unknown[] = [];
    this._pos++;
    while (this.data[this._pos] !== BREAK) {
      const chunk = super.next();
      if (!Type.equals(chunk.type, type)) throw new Error('a string has a chunk of another type');
      chunks.push(chunk.value);
    }
    this._pos++;
    return new Token(type, first === CHUNKED_TEXT ? chunks.join('') : joinBytes(chunks as Uint8Array[]));
  }
}

export function readCbor(bytes: Uint8Array): Data {
  let value: unknown;
  try {
    value = decode(bytes, { useMaps: true, tags, tokenizer: new ChunkJoiner(bytes, { allowBigInt: true }) });
  } catch (error) {
    // The decoder recurses, and has no bound of its own.
    if (/call stack|recursion/.test(messageOf(error))) throw tooDeep();
    throw new InputError(`The body is not valid CBOR: ${messageOf(error).replace('CBOR decode error: ', '')}.`);
  }
  return fromBinary(value);
}
