import { InputError, RECORD_TAG, TypedRecord, scanXml } from '../sdk/index.ts';
import { MAX_RECORD_SIZE, countLineEnds, type FileRecord, type Reading } from './record.ts';

/** Whatever wraps the records is passed over, so one file may hold many documents, or one of any length. */
const LANDMARK = new RegExp(String.raw`<!--|<!\[CDATA\[|<!DOCTYPE|<${RECORD_TAG}[\s/>]|</${RECORD_TAG}\s*>`, 'g');
const CLOSERS = new Map([
  ['<!--', '-->'],
  ['<![CDATA[', ']]>'],
]);
/** A landmark that the end of a chunk has cut is shorter than this. */
const LONGEST_LANDMARK = 64;

/** In another letter case, one of these would pass for a header. */
const PARTS = new Map(
  ['domainName', 'typeName', 'dataFields', 'headerFields'].map((name) => [name.toLowerCase(), name]),
);

class Splitter {
  found = 0;
  /** What is not yet done with. It begins with the open record, if there is one. */
  private text = '';
  private line = 1;
  private searched = 0;
  private isOpen = false;

  constructor(private readonly reading: Reading) {}

  read(chunk: string): FileRecord[] {
    const batch: FileRecord[] = [];
    this.text += chunk;
    for (let landmark; (landmark = this.nextLandmark());) {
      const { 0: tag, index } = landmark;
      if (tag === '<!DOCTYPE') throw new InputError(`${this.place(index)}: A DTD is refused. Remove the <!DOCTYPE>.`);
      const closes = tag.startsWith('</');
      const end = closes ? this.searched : index;
      // A record that lacks its end is read as far as the next, so that it spoils no other.
      if (this.isOpen) this.add(batch, this.text.slice(0, end));
      this.forget(end);
      this.isOpen = !closes;
    }
    if (!this.isOpen) this.forget(this.searched);
    if (this.text.length > MAX_RECORD_SIZE)
      throw new InputError(`${this.place(0)}: This record is longer than 16 MiB. Is a closing tag missing?`);
    return batch;
  }

  end(): FileRecord[] {
    const batch: FileRecord[] = [];
    if (this.isOpen) this.add(batch, this.text);
    else if (/^<!(?:--|\[)/.test(this.text) && !/-->|]]>/.test(this.text))
      throw new InputError(`${this.place(0)}: The comment that begins here is never closed.`);
    if (this.found) return batch;
    throw new InputError(
      `${this.reading.file}: This XML holds no typed records, which are <${RECORD_TAG}> elements. Is this the right file?`,
    );
  }

  private nextLandmark(): RegExpExecArray | undefined {
    const { text } = this;
    for (;;) {
      LANDMARK.lastIndex = this.searched;
      const landmark = LANDMARK.exec(text);
      if (!landmark) return void (this.searched = Math.max(this.searched, text.length - LONGEST_LANDMARK));
      this.searched = LANDMARK.lastIndex;
      const closer = CLOSERS.get(landmark[0]);
      if (closer === undefined) return landmark;
      const end = text.indexOf(closer, this.searched);
      this.searched = end < 0 ? landmark.index : end + closer.length;
      if (end < 0) return undefined;
    }
  }

  private add(batch: FileRecord[], text: string): void {
    const { line, reading } = this;
    this.found++;
    try {
      const { topic, time, priority, headers, data } = scanXml(text, (cursor) => new TypedRecord(cursor.enterAt(0)));
      const misspelt = Object.keys(headers).find((name) => (PARTS.get(name.toLowerCase()) ?? name) !== name);
      if (misspelt)
        throw new InputError(
          `Write <${misspelt}> as <${PARTS.get(misspelt.toLowerCase())}>, since letter case counts in a typed record.`,
          { line: 1 },
        );
      batch.push({ line, data, untyped: false, size: text.length, own: { topic, time, priority, headers } });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const message = error.message.replace(/ at line \d+, column \d+/, '');
      reading.onRemark({ file: reading.file, line: line + error.extras.line! - 1, message, bad: true });
    }
  }

  private forget(length: number): void {
    this.line += countLineEnds(this.text, 0, length);
    this.text = this.text.slice(length);
    this.searched -= length;
  }

  private place(at: number): string {
    return `${this.reading.file}:${this.line + countLineEnds(this.text, 0, at)}`;
  }
}

/** Typed XML records, read as the `record` adapter reads them. */
export async function* readXmlRecords(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const splitter = new Splitter(reading);
  for await (const chunk of chunks) yield splitter.read(chunk);
  yield splitter.end();
}
