import { InputError } from '../../engine/contracts/index.ts';
import { declaredEncoding } from '../text/encoding.ts';
import {
  APOSTROPHE,
  BANG,
  CLOSE_BRACKET,
  DASH,
  GREATER,
  LESS,
  OPEN_BRACKET,
  QUESTION,
  QUOTE,
  SLASH,
  beginsName,
} from './characters.ts';
import { DTD_REFUSAL, MAX_XML_DEPTH, TOO_DEEP } from './parser.ts';

const MAX_DECLARATION = 200;
/** The byte-order mark, as one unit and as UTF-8. */
const MARK = [0xfeff, 0xef, 0xbb, 0xbf];

/** In these a character's second byte can be `]`, so in CDATA it must be stepped over. No other markup is at risk. */
function isLeadByte(byte: number, encoding = ''): boolean {
  if (/^(?:gb|x-gbk|big5|cp936|ms936)/.test(encoding)) return byte > 0x80;
  return /jis|932|31j/.test(encoding) && byte > 0x80 && (byte < 0xa0 || byte >= 0xe0);
}

type State = 'text' | 'less' | 'start-tag' | 'quoted' | 'end-tag' | 'bang' | 'aside' | 'trail-byte';

/**
 * Finds where each document of a stream ends, before its bytes are decoded, since each may declare its own encoding.
 * A parser cannot do this, since it takes text, and cannot go on after a fault.
 * It looks at a byte once and holds none. It only counts tags: whether they match is for whoever reads the document.
 */
export class XmlSplitter {
  /** What the latest declaration named. It holds for the documents after it that have none. */
  encoding: string | undefined;
  private hasBegun = false;
  private order: 'bytes' | 'utf-16le' | 'utf-16be' | undefined;
  private firstHalf: number | undefined;
  private state: State = 'text';
  private depth = 0;
  /** What ends the attribute's value. For a comment, an instruction or CDATA, what stands before the `>` that ends it. */
  private closer = 0;
  /** How many of those have just passed; in a start tag, 1 after a slash. */
  private run = 0;
  private instruction = '';

  /** @param charset What the whole stream is known to be in, whatever it declares. */
  constructor(private readonly charset?: string) {}

  /** Whether the stream could end here: no element is open, and no markup. */
  get isIdle(): boolean {
    return !this.depth && this.state === 'text';
  }

  /** Where the next document begins. Some senders put a NUL between two. */
  skipBlanks(bytes: Uint8Array, at: number): number {
    if (!this.hasBegun && this.order === 'bytes') while (at < bytes.length && bytes[at]! <= 32) at++;
    return at;
  }

  /** The offset after the end of the document, or -1 if it needs more bytes. Throws if the stream is no XML. */
  findEnd(bytes: Uint8Array, at: number): number {
    while (at < bytes.length) {
      const byte = bytes[at++]!;
      const unit = this.order === 'bytes' ? byte : this.assemble(byte);
      if (unit !== undefined && this.step(unit)) return at;
      // Most bytes are letters, which mean nothing inside an element's tags or text.
      if (this.order === 'bytes' && this.depth && this.isAmongWords)
        while (at < bytes.length && bytes[at]! > GREATER) at++;
    }
    return -1;
  }

  private get isAmongWords(): boolean {
    const { state } = this;
    return state === 'start-tag' || state === 'end-tag' || state === 'quoted' || state === 'text';
  }

  /** The first two bytes tell whether the stream is in UTF-16. */
  private assemble(byte: number): number | undefined {
    const first = this.firstHalf;
    this.firstHalf = first === undefined ? byte : undefined;
    if (first === undefined) return undefined;
    this.order ??= first === 0 || first === 0xfe ? 'utf-16be' : byte === 0 || first === 0xff ? 'utf-16le' : 'bytes';
    if (this.order !== 'bytes') return this.order === 'utf-16le' ? first | (byte << 8) : (first << 8) | byte;
    this.step(first);
    return byte;
  }

  /** True at the end of a document. */
  private step(unit: number): boolean {
    switch (this.state) {
      case 'text':
        if (unit === LESS) [this.state, this.hasBegun] = ['less', true];
        else if (!this.depth && unit > 32 && !MARK.includes(unit))
          throw new InputError('This is not XML: there is text outside any element.');
        return false;
      case 'less':
        return this.openMarkup(unit);
      case 'start-tag':
        if (unit === GREATER) return this.closeTag(this.run ? 0 : 1);
        this.run = unit === SLASH ? 1 : 0;
        if (unit === QUOTE || unit === APOSTROPHE) [this.state, this.closer] = ['quoted', unit];
        return this.refuseLess(unit);
      case 'quoted':
        if (unit === this.closer) this.state = 'start-tag';
        return this.refuseLess(unit);
      case 'end-tag':
        return unit === GREATER ? this.closeTag(-1) : this.refuseLess(unit);
      case 'bang':
        if (unit !== DASH && unit !== OPEN_BRACKET) throw new InputError(DTD_REFUSAL);
        // The second dash of <!-- is none of those that end it.
        return unit === DASH ? this.openAside(DASH, -1) : this.openAside(CLOSE_BRACKET, 0);
      case 'aside':
        return this.stepAside(unit);
      case 'trail-byte':
        this.state = 'aside';
        return false;
    }
  }

  private openMarkup(unit: number): false {
    if (unit === QUESTION) return this.openAside(QUESTION, 0);
    if (unit !== SLASH && unit !== BANG && !beginsName(unit))
      throw new InputError('This is not XML: a < begins no tag. In text, write it as &lt;.');
    this.state = unit === SLASH ? 'end-tag' : unit === BANG ? 'bang' : 'start-tag';
    this.run = 0;
    return false;
  }

  private openAside(closer: number, run: number): false {
    [this.state, this.closer, this.run, this.instruction] = ['aside', closer, run, '<?'];
    return false;
  }

  private stepAside(unit: number): false {
    const { closer } = this;
    if (unit === GREATER && this.run >= (closer === QUESTION ? 1 : 2)) {
      this.state = 'text';
      if (/^<\?xml\s/.test(this.instruction)) this.declare();
    } else if (closer === QUESTION && this.instruction.length < MAX_DECLARATION)
      this.instruction += String.fromCharCode(unit);
    else if (
      closer === CLOSE_BRACKET &&
      unit > 0x80 &&
      this.order === 'bytes' &&
      isLeadByte(unit, this.charset ?? this.encoding)
    )
      this.state = 'trail-byte';
    this.run = unit === closer ? this.run + 1 : 0;
    return false;
  }

  private declare(): void {
    if (this.depth)
      throw new InputError('A document begins before the last one has ended. Close each of its elements.');
    this.encoding = declaredEncoding(this.instruction);
  }

  private closeTag(change: number): boolean {
    this.state = 'text';
    this.depth += change;
    if (this.depth < 0) throw new InputError('This is not XML: a closing tag closes nothing.');
    if (this.depth > MAX_XML_DEPTH) throw new InputError(TOO_DEEP);
    this.hasBegun = this.depth > 0;
    return !this.hasBegun;
  }

  private refuseLess(unit: number): false {
    if (unit === LESS) throw new InputError('This is not XML: a tag holds a <. Is a quote or a > missing?');
    return false;
  }
}

/** A syslog line such as `<34>Oct 11` is no XML. Zeros and marks are passed over, so that UTF-16 looks alike. */
export function looksLikeXml(body: Uint8Array): boolean {
  const at = body.findIndex((byte) => byte > 32 && byte < 0xfe && byte !== 0xef && byte !== 0xbb && byte !== 0xbf);
  return body[at] === LESS && /[?!A-Za-z_\x80-\xff]/.test(String.fromCharCode(body[at + 1] || (body[at + 2] ?? 0)));
}

/** The content type of a document that was cut from a stream, which may have left its declaration behind. */
export const xmlTypeFor = (encoding: string | undefined): string =>
  encoding ? `application/xml; charset=${encoding}` : 'application/xml';
