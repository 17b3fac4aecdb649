import { InputError, TextError } from '../../engine/contracts/index.ts';
import { DASHES_IN_COMMENT, DTD_REFUSAL, XmlParser, type XmlElement } from '../xml/parser.ts';
import { RECORD_TAG, TypedRecord } from '../xml/typed-record.ts';
import { MAX_RECORD_SIZE, countLineEnds, type FileRecord, type Reading } from './record.ts';

const OPENING = `<${RECORD_TAG}`;
const BEFORE_OPENING = new RegExp(`(?=${OPENING})`);
/** Where reading goes on after a fault. A record in a comment must stay there. */
const FRESH_START = new RegExp(`${OPENING}|<!--`);

/** In another letter case, one of these would pass for a header. */
const PARTS = new Map(
  ['domainName', 'typeName', 'dataFields', 'headerFields'].map((name) => [name.toLowerCase(), name]),
);

/** Whatever wraps the records is passed over, so one file may hold many documents, or one of any length. */
class RecordReader {
  private found = 0;
  private batch: FileRecord[] = [];
  /** Holds what is not yet done with, which begins on `line`. */
  private parser = new XmlParser(RECORD_TAG);
  private line = 1;
  /** The parser's place when its references were last checked. */
  private checked = -1;
  /** After a fault: the end of the text that was passed over, in which a fresh start may have been cut. */
  private skipped: string | undefined;

  constructor(private readonly reading: Reading) {}

  read(chunk: string): FileRecord[] {
    for (const piece of chunk.split(BEFORE_OPENING)) this.feed(piece);
    if (this.parser.source.length > MAX_RECORD_SIZE)
      throw new InputError(`${this.place(0)}: This record is longer than 16 MiB. Is a closing tag missing?`);
    return this.batch.splice(0);
  }

  end(): FileRecord[] {
    const { source, settled, open } = this.parser;
    const aside = /<!(?:--|\[CDATA\[)/.exec(source.slice(settled));
    if (aside && (!open.length || source.includes(OPENING, settled)))
      throw new InputError(
        `${this.place(settled + aside.index)}: The comment or CDATA that begins here is never closed.`,
      );
    for (let rest; (rest = this.attempt(() => this.parser.close())) !== undefined;) this.feed(rest);
    if (this.found) return this.batch;
    throw new InputError(
      `${this.reading.file}: This XML holds no typed records, which are <${RECORD_TAG}> elements. Is this the right file?`,
    );
  }

  private feed(piece: string): void {
    if (piece.startsWith(OPENING) && this.checked !== this.parser.settled) {
      this.checked = this.parser.settled;
      piece = (this.attempt(() => this.parser.checkReferences()) ?? '') + piece;
    }
    for (let text: string | undefined = piece; text !== undefined;) {
      const next = this.skipDamage(text);
      text = this.attempt(() => this.parser.write(next));
    }
  }

  private skipDamage(text: string): string {
    if (this.skipped === undefined) return text;
    const all = this.skipped + text;
    const start = all.search(FRESH_START);
    const passed = start < 0 ? Math.max(0, all.length - OPENING.length) : start;
    this.line += countLineEnds(all, 0, passed);
    this.skipped = start < 0 ? all.slice(passed) : undefined;
    return start < 0 ? '' : all.slice(start);
  }

  /** Takes the records that a step completes. Gives the text that is left for a new parser, if there is to be one. */
  private attempt(step: () => void): string | undefined {
    const { parser } = this;
    let fault: TextError | undefined;
    try {
      step();
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      fault = error;
    }
    const { source, settled, open, done } = parser;
    for (const element of done.splice(0)) this.add(element);
    if (fault && !open.length && [DTD_REFUSAL, DASHES_IN_COMMENT].includes(fault.message))
      throw new InputError(`${this.place(fault.span.start)}: ${fault.message}`);
    if (fault && (open.length || (!settled && source.startsWith(OPENING)))) this.leaveOut(fault);
    const finished = fault ? Math.max(settled, 1) : (open[0]?.start ?? settled);
    if (!finished) return undefined;
    this.line += countLineEnds(source, 0, finished);
    [this.parser, this.checked, this.skipped] = [new XmlParser(RECORD_TAG), -1, fault && ''];
    return source.slice(finished);
  }

  private add(element: XmlElement): void {
    const { source } = this.parser;
    try {
      const { topic, time, priority, headers, data, xml } = new TypedRecord(element, source);
      const misspelt = Object.keys(headers).find((name) => (PARTS.get(name.toLowerCase()) ?? name) !== name);
      if (misspelt)
        throw new TextError(
          `Write <${misspelt}> as <${PARTS.get(misspelt.toLowerCase())}>, since letter case counts in a typed record.`,
          element.start,
        );
      const line = this.lineAt(element.start);
      this.found++;
      this.batch.push({ line, data, untyped: false, size: xml.length, own: { topic, time, priority, headers } });
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      this.leaveOut(error);
    }
  }

  private leaveOut({ message, span }: TextError): void {
    this.found++;
    this.reading.onRemark({ file: this.reading.file, line: this.lineAt(span.start), message, bad: true });
  }

  private lineAt(at: number): number {
    return this.line + countLineEnds(this.parser.source, 0, at);
  }

  private place(at: number): string {
    return `${this.reading.file}:${this.lineAt(at)}`;
  }
}

/** Typed XML records, read as the `record` adapter reads them. */
export async function* readXmlRecords(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const reader = new RecordReader(reading);
  for await (const chunk of chunks) yield reader.read(chunk);
  yield reader.end();
}
