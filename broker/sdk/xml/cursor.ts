import { InputError } from '../../api/index.ts';
import { TextError, decodeXmlText, problemAt, quote } from '../../language/index.ts';
import {
  APOSTROPHE,
  BANG,
  EQUALS,
  GREATER,
  LESS,
  QUESTION,
  QUOTE,
  SLASH,
  beginsName,
  continuesName,
} from './characters.ts';

/** Of elements. A hashtable takes two, so this is room for any JSON that the broker reads. */
export const MAX_XML_DEPTH = 140;
const MAX_ATTRIBUTES = 256;
export const DTD_REFUSAL = 'A DTD is refused, as are the entities that it could declare. Remove the <!DOCTYPE>.';
export const TOO_DEEP = `Elements are nested more than ${MAX_XML_DEPTH} deep. Flatten them.`;

// eslint-disable-next-line no-control-regex
const CONTROL = /[\0-\x08\x0b\x0c\x0e-\x1f]/;

/**
 * Steps through an XML text from tag to tag, checking that it is well formed. It builds no tree and cuts out no text
 * until asked, which is what makes it several times as fast as a parser. It throws a `TextError`.
 */
export class XmlCursor {
  /** Of the element that was entered last: its name, and the offset of its `<`. */
  name = '';
  start = 0;
  /** How far it has read. */
  at = 0;
  private readonly open: string[] = [];
  /** Four offsets for each attribute of that element: where its name and its value begin and end. */
  private readonly spans: number[] = [];
  private spanCount = 0;
  private isEmpty = false;
  private hasRoot = false;
  /** The text that the last step passed: `earlier`, and then what lies between the two offsets. */
  private earlier = '';
  private textStart = 0;
  private textEnd = 0;
  /** References are rare, so they are searched for once and not looked for in each text. */
  private ampersand = -1;

  constructor(readonly source: string) {}

  /** The text that the last step passed over. */
  get text(): string {
    return this.earlier + decodeXmlText(this.source.slice(this.textStart, this.textEnd), this.textStart);
  }

  /** Whether that text was written plainly, with no CDATA or reference. */
  get isPlain(): boolean {
    return this.earlier === '' && !this.source.slice(this.textStart, this.textEnd).includes('&');
  }

  /** Enters the next child of the element that it is in; or, if there is none, leaves that element and gives false. */
  enter(): boolean {
    const { source } = this;
    this.earlier = '';
    if (this.isEmpty) {
      this.textStart = this.textEnd;
      this.open.pop();
      return (this.isEmpty = false);
    }
    for (;;) {
      const less = source.indexOf('<', this.at);
      this.passText(less < 0 ? source.length : less);
      if (less < 0) return this.finish();
      const next = source.charCodeAt(less + 1);
      if (next === SLASH) return this.readEndTag(less);
      if (next !== BANG && next !== QUESTION) return this.readStartTag(less);
      this.earlier = this.text + this.readAside(less);
    }
  }

  /** Enters the element that begins at an offset, further on, as if that were the root. */
  enterAt(start: number): this {
    this.hasRoot = false;
    this.readStartTag(start);
    return this;
  }

  /** Leaves the element that it is in, which must hold only text. That is then {@link text}. */
  leave(): void {
    const { name } = this;
    if (this.enter()) throw this.fault(`<${name}> holds <${this.name}>, where only text may stand. Write < as &lt;.`);
  }

  attribute(name: string): string | undefined {
    const { spans, source } = this;
    for (let i = 0; i < this.spanCount; i += 4) {
      if (spans[i + 1]! - spans[i]! === name.length && source.startsWith(name, spans[i])) return this.valueAt(i);
    }
    return undefined;
  }

  attributes(): [name: string, value: string][] {
    const { spans, source } = this;
    return Array.from({ length: this.spanCount / 4 }, (_, i) => [
      source.slice(spans[4 * i], spans[4 * i + 1]),
      this.valueAt(4 * i),
    ]);
  }

  /** About the element that was entered last, unless another place is given. */
  fault(message: string, at = this.start): TextError {
    return new TextError(message, at);
  }

  private valueAt(index: number): string {
    const start = this.spans[index + 2];
    return decodeXmlText(this.source.slice(start, this.spans[index + 3]), start);
  }

  private passText(end: number): void {
    const { at } = this;
    this.textStart = at;
    this.textEnd = end;
    // A byte-order mark counts as white space here, as it should where two documents were joined.
    const stray = this.open.length ? -1 : this.source.slice(at, end).search(/\S/);
    if (stray >= 0) throw this.fault('This text stands outside any element. XML begins with <.', at + stray);
    this.checkReferences(at, end);
  }

  private checkReferences(start: number, end: number): void {
    if (this.ampersand < start) this.ampersand = this.source.indexOf('&', start) >>> 0;
    if (this.ampersand < end) decodeXmlText(this.source.slice(start, end), start);
  }

  private finish(): false {
    const { open, source } = this;
    if (open.length) throw this.fault(`<${open.at(-1)}> is never closed. Is the text cut short?`, source.length);
    if (!this.hasRoot) throw this.fault('There is no element.', source.length);
    return false;
  }

  /** A comment, a processing instruction or CDATA. Gives the text that it stands for. */
  private readAside(less: number): string {
    const { source } = this;
    const [opening, closing] = source.startsWith('<?', less)
      ? ['<?', '?>']
      : source.startsWith('<!--', less)
        ? ['<!--', '-->']
        : ['<![CDATA[', ']]>'];
    if (!source.startsWith(opening, less)) throw this.fault(DTD_REFUSAL, less);
    const end = source.indexOf(closing, less + opening.length);
    if (end < 0) throw this.fault(`This ${opening} is never closed. Add ${closing}.`, less);
    this.at = end + closing.length;
    if (closing !== ']]>') return '';
    if (!this.open.length) throw this.fault('This CDATA stands outside any element.', less);
    return source.slice(less + opening.length, end);
  }

  private readEndTag(less: number): false {
    const { source } = this;
    const name = this.open.pop();
    const end = name !== undefined && source.startsWith(name, less + 2) ? this.skipBlanks(less + 2 + name.length) : -1;
    if (source.charCodeAt(end) !== GREATER) {
      const found = quote(/^[^>\n]*>?/.exec(source.slice(less, less + 80))![0]);
      throw this.fault(
        name === undefined ? `${found} closes nothing. Remove it.` : `Expected </${name}>, but found ${found}.`,
        less,
      );
    }
    this.at = end + 1;
    return false;
  }

  private readStartTag(less: number): true {
    const { source, open } = this;
    this.start = less;
    if (!open.length && this.hasRoot) throw this.fault('This is a second root element. A document has one.');
    let at = this.skipName(less + 1);
    if (at === less + 1) throw this.fault('This < begins no tag. In text, write it as &lt;.');
    if (open.push((this.name = source.slice(less + 1, at))) > MAX_XML_DEPTH) throw this.fault(TOO_DEEP);
    this.hasRoot = true;
    this.spanCount = 0;
    for (;;) {
      const next = this.skipBlanks(at);
      this.isEmpty = source.charCodeAt(next) === SLASH;
      this.at = next + (this.isEmpty ? 2 : 1);
      if (source.charCodeAt(this.at - 1) === GREATER) return true;
      if (next === at) throw this.malformedTag(at);
      at = this.readAttribute(next);
    }
  }

  private readAttribute(start: number): number {
    const { source, spans, spanCount } = this;
    const nameEnd = this.skipName(start);
    const equals = this.skipBlanks(nameEnd);
    const opening = this.skipBlanks(equals + 1);
    const mark = source.charCodeAt(opening);
    if (nameEnd === start || source.charCodeAt(equals) !== EQUALS || (mark !== QUOTE && mark !== APOSTROPHE))
      throw this.malformedTag(start);
    let end = opening + 1;
    for (let code; (code = source.charCodeAt(end)) !== mark; end++)
      if (code === LESS || end >= source.length) throw this.malformedTag(opening);
    if (spanCount && this.attribute(source.slice(start, nameEnd)) !== undefined)
      throw this.fault(`The attribute ${quote(source.slice(start, nameEnd))} is given twice. Remove one.`, start);
    if (spanCount === 4 * MAX_ATTRIBUTES) throw this.fault(`An element can have ${MAX_ATTRIBUTES} attributes at most.`);
    this.checkReferences(opening + 1, end);
    spans[spanCount] = start;
    spans[spanCount + 1] = nameEnd;
    spans[spanCount + 2] = opening + 1;
    spans[spanCount + 3] = end;
    this.spanCount += 4;
    return end + 1;
  }

  private malformedTag(at: number): TextError {
    return this.fault(
      `The tag ${quote(this.name)} is malformed. Write each attribute as name="value", and end it with >.`,
      at,
    );
  }

  private skipName(at: number): number {
    const { source } = this;
    if (!beginsName(source.charCodeAt(at))) return at;
    while (at < source.length && continuesName(source.charCodeAt(at))) at++;
    return at;
  }

  private skipBlanks(at: number): number {
    while (this.source.charCodeAt(at) <= 32) at++;
    return at;
  }
}

/** Has `read` step through a whole document, and turns a fault into an `InputError` with its line and column. */
export function scanXml<Result>(text: string, read: (cursor: XmlCursor) => Result): Result {
  const source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  try {
    const control = source.search(CONTROL);
    if (control >= 0) throw new TextError('This control character is not allowed in XML. Remove it.', control);
    return read(new XmlCursor(source));
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const { line, column } = problemAt(source, error.span, error.message);
    throw new InputError(`The XML cannot be read at line ${line}, column ${column}: ${error.message}`, {
      line,
      column,
    });
  }
}
