/** XML as a tree of elements. The library reads it; this adds the limits, and words its faults. */
import { SaxesParser } from 'saxes';
import { InputError, TextError, decodeXmlText, problemAt } from '../../engine/contracts/index.ts';

/** Of elements. A hashtable takes two, so this is room for any JSON that the broker reads. */
export const MAX_XML_DEPTH = 140;
export const DTD_REFUSAL = 'A DTD is refused, as are the entities that it could declare. Remove the <!DOCTYPE>.';
export const TOO_DEEP = `Elements are nested more than ${MAX_XML_DEPTH} deep. Flatten them.`;
export const DASHES_IN_COMMENT = 'A comment cannot hold --. Remove one dash.';

/** Whether the library's complaint is of a slip that leaves the meaning plain, such as a blank line before the declaration. */
export const isHarmlessXmlFault = (message: string): boolean =>
  /XML declaration must \w+ at the start|"]]>" is disallowed/.test(message);

export interface XmlElement {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: XmlElement[];
  /** All the text that stands directly in it. */
  text: string;
  hasCdata: boolean;
  /** Offsets: of its start tag, after that tag, and after its end tag. */
  readonly start: number;
  readonly inside: number;
  end: number;
}

/** Takes text in pieces. Throws a `TextError`, and is then of no more use. */
export class XmlParser {
  /** The outermost elements that are complete. */
  readonly done: XmlElement[] = [];
  readonly open: XmlElement[] = [];
  source = '';
  /** The offset after the last tag, comment or CDATA. */
  settled = 0;
  private closed: XmlElement | undefined;
  private readonly sax;

  /** @param only Keeps just the elements of this name, from text that need not be one whole document. */
  constructor(private readonly only?: string) {
    const sax = (this.sax = new SaxesParser({ fragment: only !== undefined, xmlns: false, position: false } as const));
    sax.on('opentag', ({ name, attributes }) => this.enter(name, attributes));
    sax.on('closetag', () => this.leave());
    sax.on('text', (text) => this.add(text));
    sax.on('cdata', (text) => this.addCdata(text));
    sax.on('comment', () => (this.settled = sax.position));
    sax.on('doctype', () => this.refuse('doctype'));
    sax.on('error', ({ message }) => this.refuse(message));
  }

  write(text: string): void {
    this.source += text;
    this.sax.write(text);
  }

  close(): void {
    this.sax.close();
  }

  /** The library takes all from a bare & to the next semicolon for an entity, and so notices it late and far away. */
  checkReferences(end = this.source.length): void {
    decodeXmlText(this.source.slice(this.settled, end).split(/<[!?]/, 1)[0]!, this.settled);
  }

  private enter(name: string, attributes: XmlElement['attributes']): void {
    const { open, only } = this;
    const inside = this.sax.position;
    const start = this.source.lastIndexOf('<', inside - 1);
    if (open.length && name === only) throw new TextError(`<${only}> is never closed.`, open[0]!.start);
    this.settled = inside;
    if (!open.length && only !== undefined && name !== only) return;
    const element = { name, attributes, children: [], text: '', hasCdata: false, start, inside, end: inside };
    open[open.length - 1]?.children.push(element);
    if (open.push(element) > MAX_XML_DEPTH) throw new TextError(TOO_DEEP, start);
  }

  private leave(): void {
    const element = (this.closed = this.open.pop());
    this.settled = this.sax.position;
    if (!element) return;
    element.end = this.settled;
    if (!this.open.length) this.done.push(element);
  }

  private add(text: string): void {
    const element = this.open[this.open.length - 1];
    if (element) element.text += text;
  }

  private addCdata(text: string): void {
    this.settled = this.sax.position;
    this.add(text);
    if (this.open.length) this.open.at(-1)!.hasCdata = true;
  }

  private refuse(message: string): void {
    const { source, closed, open } = this;
    const at = Math.min(this.sax.position, source.length);
    if (isHarmlessXmlFault(message)) return;
    if (/^(?:unexpected close|unmatched closing) tag/.test(message) && closed?.end === at) {
      // The library closes the element first, and only then compares the names.
      if (this.done.at(-1) === closed) this.done.pop();
      open.push(closed);
      throw new TextError(`Expected </${closed.name}>.`, source.lastIndexOf('<', at - 1));
    }
    // In a part of a document, an end tag may close what began before it.
    if (this.only !== undefined && /^(?:unexpected close|un(?:matched closing|closed)) tag/.test(message))
      if (!open.length) return;
    if (message.startsWith('malformed comment')) throw new TextError(DASHES_IN_COMMENT, at - 3);
    this.checkReferences(at);
    if (message.includes('doctype')) throw new TextError(DTD_REFUSAL, source.indexOf('<!DOCTYPE', this.settled));
    if (message.startsWith('unclosed tag'))
      throw new TextError(`<${open.at(-1)!.name}> is never closed. Is the text cut short?`, source.length);
    throw new TextError(message[0]!.toUpperCase() + message.slice(1).replace(/\.?$/, '.'), Math.max(0, at - 1));
  }
}

/** Gives `read` a document's root and its text. A `TextError` of either becomes an `InputError` with line and column. */
export function parseXml<Result>(text: string, read: (root: XmlElement, source: string) => Result): Result {
  const source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  try {
    const parser = new XmlParser();
    parser.write(source);
    parser.close();
    return read(parser.done[0]!, source);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const { line, column } = problemAt(source, error.span, error.message);
    throw new InputError(`The XML cannot be read at line ${line}, column ${column}: ${error.message}`, {
      line,
      column,
    });
  }
}
