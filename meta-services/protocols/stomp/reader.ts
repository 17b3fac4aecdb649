import { isUtf8 } from 'node:buffer';
import { InputError, TooLargeError, quote } from '../../../sdk/internal.ts';
import { GrowingBuffer, KnownBytes, viewOf } from '../../../sdk/node/internal.ts';
import { unescape, wholeHeader, type Frame, type Version } from './frame.ts';

const LF = 10;
const CR = 13;
/** Of a head that is remembered, and of the header names that are. */
const [LONGEST_KEPT, MOST_NAMES] = [512, 16];
const NOTHING: Buffer = Buffer.alloc(0);

export interface FrameLimits {
  maxHeaders: number;
  maxHeaderBytes: number;
  maxBodyBytes: number;
}

/** Cuts a stream into frames. It looks at each byte once, and copies only a frame that spans two chunks. */
export class FrameReader {
  /** Until one is agreed, headers are read as in 1.0, which is how every version spells CONNECT. */
  version: Version = '1.0';
  /** The headers of the frame that is being read, as far as they are known. */
  headers: Map<string, string> | undefined;
  private readonly later: Buffer[] = [];
  private readonly held = new GrowingBuffer();
  private chunk = NOTHING;
  private at = 0;
  private atLineStart = false;
  /** Set while the body is being read. */
  private command: string | undefined;
  private headSize = 0;
  private bodyLength: number | undefined;
  /** A publisher often repeats a SEND's whole head, which then needs no second reading. */
  private lastSend: { bytes: KnownBytes; headers: Map<string, string>; bodyLength: number | undefined } | undefined;
  /** How many heads in a row were no repeat. */
  private changes = 0;
  /** Failing that it repeats the names, in their order. A name that was met before is quicker to look up and to store under. */
  private readonly names: string[] = [];

  constructor(private readonly limits: FrameLimits) {}

  push(chunk: Buffer): void {
    this.later.push(chunk);
  }

  /** The next whole frame. Throws at one that is malformed, after which the stream has no meaning. */
  next(): Frame | undefined {
    for (;;) {
      if (this.at === this.chunk.length) {
        this.at = 0;
        this.chunk = this.later.shift() ?? NOTHING;
        if (this.chunk === NOTHING) return undefined;
      } else if (this.command === undefined) this.readHead();
      else {
        const body = this.readBody();
        if (!body) continue;
        const frame = { command: this.command, headers: this.headers!, body, size: this.headSize + body.length };
        this.command = this.headers = undefined;
        return frame;
      }
    }
  }

  private readHead(): void {
    const { chunk, held } = this;
    let start = this.at;
    // ConnectionState ends between frames are heart-beats.
    if (!held.length) while (chunk[start] === LF || chunk[start] === CR) start++;
    if (!held.length && this.repeatsLastSend(start)) return;
    const room = this.limits.maxHeaderBytes - held.length;
    const end = this.findBlankLine(start, Math.min(chunk.length, start + room));
    if (end < 0) {
      if (chunk.length - start >= room) {
        throw new TooLargeError(`The headers are longer than ${this.limits.maxHeaderBytes} bytes. Send shorter ones.`);
      }
      held.add(chunk.subarray(start));
      this.at = chunk.length;
      return;
    }
    this.at = end;
    this.headSize = held.length + end - start;
    if (held.length) this.parseHead(held.take(chunk.subarray(start, end)), 0, this.headSize);
    else this.parseHead(chunk, start, end);
  }

  private repeatsLastSend(start: number): boolean {
    const { chunk, lastSend } = this;
    if (!lastSend?.bytes.areAt(chunk, start)) return false;
    this.changes = 0;
    this.command = 'SEND';
    this.headers = lastSend.headers;
    this.bodyLength = lastSend.bodyLength;
    this.headSize = lastSend.bytes.length;
    this.at = start + this.headSize;
    return true;
  }

  /** The offset after it, or -1. */
  private findBlankLine(start: number, end: number): number {
    const { chunk } = this;
    let { atLineStart } = this;
    this.atLineStart = false;
    for (let at = start; at < end; at++) {
      const byte = chunk[at]!;
      if (byte > CR) {
        atLineStart = false;
        continue;
      }
      if (byte === LF && atLineStart) return at + 1;
      if (byte === 0)
        throw new InputError('The frame ends inside its headers. Put an empty line before the NUL that ends it.');
      if (byte !== CR) atLineStart = byte === LF;
    }
    this.atLineStart = atLineStart;
    return -1;
  }

  private parseHead(bytes: Buffer, start: number, end: number): void {
    const { version, limits } = this;
    let text = bytes.toString('utf8', start, end);
    if (text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end)))
      throw new InputError('The headers are not UTF-8. Encode them so.');
    // Before 1.2 a CR may be the end of a value, unless the client plainly ends all its lines so.
    if (text.includes('\r') && (version === '1.2' || /^[^\n]*\r\n/.test(text))) text = text.replaceAll('\r\n', '\n');
    const escaped = version !== '1.0' && text.includes('\\');
    const headers = (this.headers = new Map<string, string>());
    const commandEnd = text.indexOf('\n');
    const command = text.slice(0, commandEnd);
    const mayKeep = command === 'SEND' && end - start <= LONGEST_KEPT;
    const lastLine = text.length - 2;
    for (let at = commandEnd + 1, count = 0; at < lastLine;) {
      if (++count > limits.maxHeaders)
        throw new TooLargeError(`The frame has more than ${limits.maxHeaders} headers. Send fewer.`);
      const lineEnd = text.indexOf('\n', at);
      const colon = text.indexOf(':', at);
      if (colon <= at || colon > lineEnd)
        throw new InputError(`${quote(text.slice(at, lineEnd))} is no header. Write name:value.`);
      let name = escaped ? unescape(text.slice(at, colon)) : text.slice(at, colon);
      if (mayKeep && count <= MOST_NAMES) name = this.known(name, count - 1);
      const written = text.slice(colon + 1, lineEnd);
      // The examples of 1.0 put a space after the colon, and so do its clients.
      if (!headers.has(name))
        headers.set(name, escaped ? unescape(written) : version === '1.0' ? written.trim() : written);
      at = lineEnd + 1;
    }
    this.bodyLength = wholeHeader(headers, 'content-length');
    this.refuseLarge(this.bodyLength ?? 0);
    this.command = mayKeep ? 'SEND' : command;
    // A publisher whose heads keep changing is tried again only now and then.
    if (mayKeep && (++this.changes < 4 || this.changes % 64 === 0))
      this.lastSend = { bytes: new KnownBytes(bytes, start, end), headers, bodyLength: this.bodyLength };
  }

  private known(name: string, place: number): string {
    const known = this.names[place];
    // As an object's key, a string becomes the engine's one copy of that text.
    return known === name ? known : (this.names[place] = Object.keys({ [name]: 0 })[0]!);
  }

  private readBody(): Uint8Array | undefined {
    const { chunk, at, held, bodyLength } = this;
    const end = bodyLength === undefined ? chunk.indexOf(0, at) : at + bodyLength - held.length;
    const isWhole = end >= 0 && end < chunk.length;
    const part = viewOf(chunk, at, isWhole ? end : chunk.length);
    this.refuseLarge(held.length + part.length);
    this.at = isWhole ? end + 1 : chunk.length;
    if (!isWhole) return void held.add(part);
    if (chunk[end] === 0) return held.take(part);
    throw new InputError(
      `No NUL follows the ${bodyLength} bytes that content-length gives. Count the body's bytes, not its characters.`,
    );
  }

  private refuseLarge(length: number): void {
    const { maxBodyBytes } = this.limits;
    if (length > maxBodyBytes)
      throw new TooLargeError(`The body is longer than ${maxBodyBytes} bytes. Send a smaller one.`);
  }
}
