import {
  InputError,
  MAX_JSON_DEPTH,
  TooLargeError,
  isRecord,
  readJsonBody,
  tryUtf8,
  type Limits,
  type MessageFields,
} from '../../../sdk/internal.ts';
import { GrowingBuffer } from '../../../sdk/node/internal.ts';

const LINE_FEED = 0x0a;
/** For all of a message but an event's body, and so for any message before its client has signed in. */
export const MAX_ENVELOPE_BYTES = 65_536;

/** A body grows when it is written as Base64, or with escapes. */
export const maxMessageBytes = ({ maxEventBytes }: Limits): number => 2 * maxEventBytes + MAX_ENVELOPE_BYTES;

/** Reads one message at a time, so that each is held to the limit that is in force when its turn comes. */
export class MessageReader {
  private readonly chunks: Buffer[] = [];
  private readonly start = new GrowingBuffer();

  /** @param isFramed Each chunk is one message, as on a WebSocket. Otherwise each line is. */
  constructor(private readonly isFramed: boolean) {}

  push(chunk: Buffer): void {
    this.chunks.push(chunk);
  }

  /** Undefined until a whole one has come. After it has thrown, nothing more can be read. */
  next(maxBytes: number): { message: MessageFields; size: number } | undefined {
    for (let bytes; (bytes = this.nextBytes(maxBytes));) {
      const text = tryUtf8(bytes);
      if (text === undefined) throw new InputError('The message is not UTF-8. Send JSON in UTF-8.');
      if (!text.trim()) continue;
      // The message is one level around its body.
      const message = readJsonBody(text, 1, MAX_JSON_DEPTH + 1);
      if (!isRecord(message)) throw new InputError('The message is no JSON object. Send one such as {"type":"hello"}.');
      return { message, size: bytes.length };
    }
    return undefined;
  }

  private nextBytes(maxBytes: number): Buffer | undefined {
    const { chunks, start } = this;
    for (let chunk; (chunk = chunks.shift());) {
      const end = this.isFramed ? chunk.length : chunk.indexOf(LINE_FEED);
      if (start.length + (end < 0 ? chunk.length : end) > maxBytes)
        throw new TooLargeError(`The message has more than ${maxBytes} bytes. Send a smaller one.`);
      if (end < 0) {
        start.add(chunk);
        continue;
      }
      if (end + 1 < chunk.length) chunks.unshift(chunk.subarray(end + 1));
      return start.take(chunk.subarray(0, end));
    }
    return undefined;
  }
}
