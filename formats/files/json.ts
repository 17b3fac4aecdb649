import { InputError, TextError, parsePayload, trimPadding } from '../../engine/contracts/index.ts';
import { Skimmer } from '../text/skimmer.ts';
import { isTailLine } from './tail-lines.ts';
import { MAX_RECORD_SIZE, countLineEnds, type FileRecord, type Reading } from './record.ts';

const COMMENT = /^(?:\/\/|#)/;

function addRecord(batch: FileRecord[], text: string, line: number, reading: Reading): void {
  try {
    batch.push({ line, data: parsePayload(text), untyped: false, size: text.length, text, layout: undefined });
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const message = `This is not valid JSON: ${error.message}.`;
    reading.onRemark({ file: reading.file, line: line + countLineEnds(text, 0, error.span.start), message, bad: true });
  }
}

function refuseLong(held: string, line: number, { file }: Reading): void {
  if (held.length <= MAX_RECORD_SIZE) return;
  throw new InputError(
    `${file}:${line}: This record is longer than 16 MiB. Give an array of records, or one on each line.`,
  );
}

/** One value on each line, so that a broken line harms no other. */
export async function* readJsonLines(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<FileRecord[]> {
  let held = '';
  let line = 0;
  let skimmer: Skimmer | undefined;
  function read(lines: string[]): FileRecord[] {
    const { linesAreRecords, isWanted } = reading.skimming ?? {};
    if (linesAreRecords && isWanted) skimmer ??= new Skimmer(isWanted);
    const batch: FileRecord[] = [];
    for (const raw of lines) {
      line++;
      const part = skimmer?.read(raw);
      if (part) {
        batch.push({ line, data: part, untyped: false, size: raw.length, text: raw, layout: skimmer!.layout });
        continue;
      }
      const text = trimPadding(raw).trim();
      if (text && !COMMENT.test(text)) addRecord(batch, text.endsWith(',') ? text.slice(0, -1) : text, line, reading);
      const last = batch[batch.length - 1];
      if (last?.line === line && !isTailLine(last.data)) skimmer?.learn(raw, last.data);
    }
    return batch;
  }
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = held + lines[0]!;
    held = lines.pop()!;
    yield read(lines);
    refuseLong(held, line + 1, reading);
  }
  yield read([held]);
}

/**
 * Finds where each record of a JSON text begins and ends, so that an array of any length can be parsed an item at a
 * time. The records are the items of an outermost array, and any other outermost value. An object that is too long
 * to be one is a wrapper, and its records are the items of the array that makes it so long.
 */
class Splitter {
  private line = 1;
  /** The line of the outermost array's bracket, while inside it. */
  private arrayLine: number | undefined;
  /** The line where the open record began, if one is open. */
  private recordLine: number | undefined;
  private held = '';
  private depth = 0;
  private inside: 'string' | 'escape' | 'comment' | undefined;
  /** The outermost array that is open in the record: where it begins, and inside how many objects. */
  private list: { at: number; line: number; depth: number } | undefined;
  /** Around the array whose items are being read: how many objects, and their line. */
  private wrapper: { depth: number; line: number } | undefined;
  /** The open record is only what is left of a wrapper. */
  private isRest = false;

  constructor(private readonly reading: Reading) {}

  read(chunk: string): FileRecord[] {
    const batch: FileRecord[] = [];
    let start = 0;
    const close = (end: number): void => {
      if (!this.isRest) addRecord(batch, this.held + chunk.slice(start, end), this.recordLine!, this.reading);
      [this.held, this.recordLine, this.isRest, this.list] = ['', undefined, false, undefined];
    };
    for (let at = 0; at < chunk.length; at++) {
      const char = chunk[at]!;
      if (char === '\n') {
        this.line++;
        // No string holds a line end, so a lost quote spoils only its own record.
        this.inside = undefined;
      } else if (this.inside) {
        if (this.inside === 'escape') this.inside = 'string';
        else if (this.inside === 'string') this.inside = char === '\\' ? 'escape' : char === '"' ? undefined : 'string';
        continue;
      }
      if (char === '/' || char === '#') {
        this.inside = 'comment';
        continue;
      }
      if (!this.depth) {
        const isBetween = char === ',' || char === '\n' || (char === ']' && this.arrayLine !== undefined);
        if (isBetween && this.recordLine !== undefined) close(at);
        if (isBetween && char === ']') {
          this.leaveArray();
          start = at + 1;
        }
        if (isBetween || char <= ' ') continue;
        if (char === '[' && this.arrayLine === undefined && this.recordLine === undefined) {
          this.arrayLine = this.line;
          continue;
        }
        if (this.recordLine === undefined) [this.recordLine, start] = [this.line, at];
      }
      if (char === '"') this.inside = 'string';
      else if (char === '{') this.depth++;
      else if (char === '[') {
        this.list ??= { at: this.held.length + at - start, line: this.line, depth: this.depth };
        this.depth++;
      } else if ((char === '}' || char === ']') && this.depth) {
        if (--this.depth === this.list?.depth) this.leaveList();
        if (!this.depth) close(at + 1);
      }
    }
    if (this.recordLine === undefined) return batch;
    this.held += chunk.slice(start);
    const isWrapper = this.reading.purpose && this.list && this.arrayLine === undefined;
    if (isWrapper && this.held.length > MAX_RECORD_SIZE) return batch.concat(this.enterList());
    refuseLong(this.held, this.recordLine, this.reading);
    return batch;
  }

  private enterList(): FileRecord[] {
    const { at, line, depth } = this.list!;
    const items = this.held.slice(at);
    this.remark(line, 'The records are read from the list that begins here.');
    this.wrapper = { depth, line: this.recordLine! };
    [this.line, this.held, this.depth, this.isRest] = [line, '', 0, false];
    this.recordLine = this.inside = this.list = undefined;
    return this.read(items);
  }

  private leaveList(): void {
    if (this.isRest) this.remark(this.list!.line, 'The list that begins here is not read.');
    this.list = undefined;
  }

  private leaveArray(): void {
    const { wrapper } = this;
    this.arrayLine = this.wrapper = undefined;
    if (wrapper) [this.depth, this.recordLine, this.isRest] = [wrapper.depth, wrapper.line, true];
  }

  private remark(line: number, message: string): void {
    this.reading.onRemark({ file: this.reading.file, line, message });
  }

  end(): FileRecord[] {
    const { file } = this.reading;
    if (this.depth) {
      throw new InputError(
        `${file}:${this.recordLine}: The record that begins here is never closed. Is the file cut short, or a bracket missing?`,
      );
    }
    if (this.arrayLine !== undefined) {
      throw new InputError(
        `${file}:${this.arrayLine}: The array that begins here is never closed. Is the file cut short?`,
      );
    }
    return this.read('\n');
  }
}

export async function* readJson(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const splitter = new Splitter(reading);
  for await (const chunk of chunks) yield splitter.read(chunk);
  yield splitter.end();
}
