import { open, stat, type FileHandle } from 'node:fs/promises';
import { InputError, decoderFor, encodingOf } from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/internal.ts';

export const MARK_BYTES = 512;
/** One read. A longer line comes in pieces. */
const CHUNK = 65_536;

export interface Position {
  inode: string;
  /** Of the first byte that is not yet published. */
  offset: number;
  /** A digest of the bytes before that. It finds a log under any name, and shows one that was emptied and has grown again. */
  mark: string;
  /** The offset is inside a line that is too long. */
  inLine?: boolean;
}

export const startOf = (inode: string): Position => ({ inode, offset: 0, mark: digestOf('') });

export interface Found {
  path: string;
  inode: string;
  isEmpty: boolean;
  modified: bigint;
}

/** Undefined if there is nothing of that name. */
export async function find(path: string): Promise<Found | undefined> {
  const stats = await stat(path, { bigint: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  // To open a pipe would wait for ever.
  if (stats?.isFile() === false) throw new InputError('This is not an ordinary file.');
  return stats ? { path, inode: String(stats.ino), isEmpty: !stats.size, modified: stats.mtimeNs } : undefined;
}

/** After a line that was `enough` for one turn, the next comes with another read. */
export interface Lines {
  /** `isWhole` is false for a piece of a line that is too long. If it throws, the line is read again. */
  line(text: string, isWhole: boolean): 'enough' | void;
  /** Called in the same turn as the lines before it, so that what they caused is saved together with it. */
  moved(position: Position): void;
}

/** One open file, whatever becomes of its name, and how far it has been read. */
export class LogFile {
  private readonly encoding: string;
  private readonly decoder;
  private readonly lineEnd: Buffer;
  private readonly buffer = Buffer.allocUnsafe(MARK_BYTES + CHUNK);

  private constructor(
    private readonly handle: FileHandle,
    public position: Position,
    encoding: string,
  ) {
    this.encoding = encodingOf(encoding);
    // A stray byte in a line is no reason to miss what the rest of it says.
    this.decoder = decoderFor(this.encoding, false);
    this.lineEnd = Buffer.from({ 'utf-16le': '\n\0', 'utf-16be': '\0\n' }[this.encoding] ?? '\n');
  }

  static async open(path: string, encoding: string, at = startOf('')): Promise<LogFile> {
    const handle = await open(path);
    return new LogFile(handle, { ...at, inode: String((await handle.stat({ bigint: true })).ino) }, encoding);
  }

  async modified(): Promise<bigint> {
    return (await this.handle.stat({ bigint: true })).mtimeNs;
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  /** Whether what stands before the position is still what was read. */
  async isIntact(): Promise<boolean> {
    return (await this.fetch()) !== undefined;
  }

  /** Moves to the start of the last line, which may not be written to its end yet. */
  async skipToEnd(): Promise<void> {
    const { size } = await this.handle.stat();
    const from = Math.max(0, size + (size % 2) - this.buffer.length);
    const { bytesRead } = await this.handle.read(this.buffer, 0, size - from, from);
    const bytes = this.buffer.subarray(0, bytesRead);
    let end = 0;
    for (let next; (next = this.endOfLine(bytes, end)) !== undefined;) end = next;
    this.moveTo(bytes, from, from && end < MARK_BYTES ? bytesRead : end);
  }

  /** Hands on the lines of one read. With `last`, nothing more will be written, so an unfinished line goes too. */
  async read(lines: Lines, last: boolean): Promise<'more' | 'end' | 'rewritten'> {
    const fetched = await this.fetch();
    if (!fetched) return 'rewritten';
    const { bytes, from } = fetched;
    const first = this.position.offset - from;
    const isFull = bytes.length - first === CHUNK;
    let [at, inLine] = [first, this.position.inLine];
    const give = (end: number, ends: boolean): 'enough' | void => {
      // Where a file was emptied under a writer that kept its offset, the gap reads as zeros.
      const said = lines.line(
        this.decoder.decode(bytes.subarray(at, end)).replace(/^\0+|\r?\n$/g, ''),
        ends && !inLine,
      );
      [at, inLine] = [end, !ends];
      return said;
    };
    try {
      for (let end; (end = this.endOfLine(bytes, at)) !== undefined;) if (give(end, true)) return 'more';
      if (isFull && at === first) give(this.endOfPiece(bytes), false);
      else if (last && !isFull && at < bytes.length) give(bytes.length, true);
    } finally {
      if (at > first) lines.moved(this.moveTo(bytes, from, at, inLine));
    }
    return isFull ? 'more' : 'end';
  }

  /** The bytes of the mark and those after it come in one read, so nothing can happen between the two. */
  private async fetch(): Promise<{ bytes: Buffer; from: number } | undefined> {
    const { offset, mark } = this.position;
    const before = Math.min(offset, MARK_BYTES);
    const { bytesRead } = await this.handle.read(this.buffer, 0, before + CHUNK, offset - before);
    const bytes = this.buffer.subarray(0, bytesRead);
    return digestOf(bytes.subarray(0, before)) === mark ? { bytes, from: offset - before } : undefined;
  }

  private moveTo(bytes: Buffer, from: number, at: number, inLine?: boolean): Position {
    const mark = digestOf(bytes.subarray(Math.max(0, at - MARK_BYTES), at));
    return (this.position = { inode: this.position.inode, offset: from + at, mark, inLine });
  }

  private endOfLine(bytes: Buffer, start: number): number | undefined {
    const { lineEnd } = this;
    let at = bytes.indexOf(lineEnd, start);
    while (at >= 0 && (at - start) % lineEnd.length) at = bytes.indexOf(lineEnd, at + 1);
    return at < 0 ? undefined : at + lineEnd.length;
  }

  /** Not inside a character of UTF-8. */
  private endOfPiece(bytes: Buffer): number {
    let end = bytes.length - 2;
    while (this.encoding === 'utf-8' && end > bytes.length - 5 && (bytes[end]! & 0xc0) === 0x80) end--;
    return end;
  }
}
