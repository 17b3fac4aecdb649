import { XMLParser } from 'fast-xml-parser';
import { SyntaxValidator } from 'fast-xml-validator';
import { TextError } from '../problem.ts';
import { MAX_DOCUMENT_DEPTH, type AttributeSpans, type Document, type Element, type ElementSpans } from './element.ts';
import { SECOND_ROOT, describeXmlFault, xmlFaultOf } from './xml-faults.ts';
import { decodeXmlText, rawOffset } from './xml-text.ts';

/** fast-xml-parser's ordered form: one key names the node, and holds its children or its text. */
type Parsed = Record<string | symbol, unknown>;

const METADATA = XMLParser.getMetaDataSymbol() as symbol;
const MARKUP = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|<!(?:DOCTYPE|ENTITY)/gi;
const TAG_OR_MARKUP = new RegExp(`${MARKUP.source}|(<(?:"[^"<]*"|'[^'<]*'|[^<>"'])*>)`, 'g');
const ATTRIBUTE = /(\s+)([^\s=/>]+)(\s*=\s*)(?:"([^"]*)"|'([^']*)')/y;

const parser = new XMLParser({
  preserveOrder: true,
  captureMetaData: true,
  commentPropName: '#comment',
  cdataPropName: '#cdata',
  ignoreDeclaration: true,
  ignorePiTags: true,
  // Attributes and entities are read here, from the start tag, because an error inside one needs its position.
  ignoreAttributes: true,
  processEntities: false,
  parseTagValue: false,
  trimValues: false,
});

function offsetOf(text: string, line: number, column: number): number {
  const before = text.split('\n').slice(0, line - 1);
  return before.reduce((length, each) => length + each.length + 1, 0) + Math.max(0, column - 1);
}

/** Text copied from a web page has no-break spaces. Those in a value or a comment are the author's own. */
function withPlainSpaces(text: string): string {
  if (!text.includes('\xa0')) return text;
  return text.replace(TAG_OR_MARKUP, (found, tag?: string) =>
    tag ? tag.replace(/("[^"]*"|'[^']*')|\xa0/g, (_, value?: string) => value ?? ' ') : found,
  );
}

function refuseDtd(text: string): void {
  for (const { 0: found, index } of text.matchAll(MARKUP)) {
    if (/^<![DE]/i.test(found))
      throw new TextError('DTDs and entities are refused. Remove this.', index, index + found.length);
  }
}

function refuseMalformed(text: string): void {
  // People indent a whole document, though its declaration must stand first.
  const indent = text.length - text.trimStart().length;
  const body = text.slice(indent);
  try {
    SyntaxValidator.validate(body);
  } catch (error) {
    const fault = xmlFaultOf(error);
    const advice = describeXmlFault(fault);
    // The validator gives no position for these, so the innermost is looked for.
    if (fault.kind === 'several-unclosed') {
      const opening = `<${fault.name}`;
      const start = Math.max(0, text.lastIndexOf(opening));
      throw new TextError(advice, start, start + opening.length);
    }
    throw new TextError(`Malformed XML: ${advice.slice(0, 300)}`, indent + offsetOf(body, fault.line, fault.column));
  }
}

class TreeBuilder {
  readonly spans = new Map<Element, ElementSpans>();

  constructor(
    private readonly text: string,
    private readonly isExact: (tag: string) => boolean,
  ) {}

  /** Fills `parent` from its parsed content. `start` is where it stands, for errors in its text. */
  fill(parent: Element, content: Parsed[], start: number, depth: number): void {
    let text = '';
    let comments: string[] = [];
    for (const node of content) {
      const [name, value] = Object.entries(node)[0]!;
      const inner = (): string => ((value as Parsed[])[0]?.['#text'] as string | undefined) ?? '';
      if (name === '#text') text += decodeXmlText(value as string, this.text.indexOf(value as string, start));
      else if (name === '#cdata') text += inner();
      else if (name === '#comment') comments.push(inner());
      else {
        const { startIndex } = node[METADATA] as { startIndex: number };
        const child = this.element(name, value as Parsed[], startIndex, depth + 1);
        if (comments.length) [child.comments, comments] = [comments, []];
        parent.children.push(child);
      }
    }
    if (!this.isExact(parent.tag)) text = text.trim();
    if (text) parent.text = text;
    if (comments.length) parent.closingComments = comments;
  }

  private element(tag: string, content: Parsed[], start: number, depth: number): Element {
    const name = { start: start + 1, end: start + 1 + tag.length };
    if (depth > MAX_DOCUMENT_DEPTH) throw tooDeep(start);
    const element: Element = { tag, attributes: {}, children: [] };
    this.spans.set(element, { name, attributes: this.readAttributes(element, name.end) });
    this.fill(element, content, start, depth);
    return element;
  }

  private readAttributes(element: Element, from: number): Map<string, AttributeSpans> {
    const spans = new Map<string, AttributeSpans>();
    const values: [string, string][] = [];
    ATTRIBUTE.lastIndex = from;
    for (let found; (found = ATTRIBUTE.exec(this.text));) {
      const [, space = '', name = '', equals = '', double, single] = found;
      const raw = double ?? single!;
      const start = found.index + space.length;
      const valueStart = start + name.length + equals.length + 1;
      if (raw.includes('<')) {
        throw new TextError(
          'Malformed XML: < cannot stand inside an attribute. Write &lt; for it.',
          valueStart + raw.indexOf('<'),
        );
      }
      // XML reads a line break inside an attribute as a space.
      values.push([name, decodeXmlText(raw.replace(/[\t\n]/g, ' '), valueStart)]);
      spans.set(name, { name: { start, end: start + name.length }, locate: (at) => valueStart + rawOffset(raw, at) });
    }
    element.attributes = Object.fromEntries(values);
    return spans;
  }
}

function tooDeep(start: number): TextError {
  return new TextError(`Elements can be nested ${MAX_DOCUMENT_DEPTH} deep at most. Flatten them.`, start);
}

function parse(text: string): Parsed[] {
  try {
    return parser.parse(text) as Parsed[];
  } catch (error) {
    const { kind, message } = xmlFaultOf(error);
    throw kind === 'too-deep' ? tooDeep(0) : new TextError(`Malformed XML: ${message.slice(0, 200)}`);
  }
}

/** Reads any XML whose lines end in `\n`, keeping the case of names. Text is trimmed unless its tag `isExact`. Throws a {@link TextError}. */
export function readXml(written: string, isExact: (tag: string) => boolean = () => false): Document {
  const text = withPlainSpaces(written);
  refuseDtd(text);
  refuseMalformed(text);
  const builder = new TreeBuilder(text, isExact);
  const top: Element = { tag: '', attributes: {}, children: [] };
  builder.fill(top, parse(text), 0, 0);
  const [root, second] = top.children;
  if (!root) throw new TextError('Malformed XML: there is no element here. Add one.');
  if (second) {
    const { start, end } = builder.spans.get(second)!.name;
    throw new TextError(SECOND_ROOT, start, end);
  }
  if (top.closingComments) root.closingComments = [...(root.closingComments ?? []), ...top.closingComments];
  return { text, root, spans: builder.spans };
}
