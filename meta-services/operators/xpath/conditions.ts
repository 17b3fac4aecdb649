import { DOMParser, onErrorStopParsing, type Document, type Node } from '@xmldom/xmldom';
import xpath from 'xpath';
import {
  InputError,
  decodeXml,
  messageOf,
  type Counter,
  type Operator,
  type TocsinEvent,
} from '../../../broker/sdk/index.ts';

const MAX_BODY_BYTES = 262_144;
const MAX_DEPTH = 64;
const MAX_EXPRESSION_LENGTH = 2000;
const LESS_THAN = 0x3c;

/** The package has this, though its types do not say so. */
const library = xpath as unknown as {
  parse: (expression: string) => { evaluateBoolean(options: { node: Document }): boolean };
};

function isDeeperThan(node: Node, depth: number): boolean {
  if (depth < 0) return true;
  for (let child = node.firstChild; child; child = child.nextSibling) if (isDeeperThan(child, depth - 1)) return true;
  return false;
}

function compile(expression: string): ReturnType<typeof library.parse> {
  try {
    if (expression.length > MAX_EXPRESSION_LENGTH)
      throw new Error(`it has more than ${MAX_EXPRESSION_LENGTH} characters`);
    return library.parse(expression);
  } catch (error) {
    throw new InputError(
      `This is not XPath 1.0 (${messageOf(error).split('\n')[0]}). Write an expression such as //item[@price > 50].`,
    );
  }
}

export class XPathConditions implements Operator {
  /** An event meets all its conditions one after another, so it is parsed once. */
  private last: { event: TocsinEvent; document: Document | undefined } | undefined;

  constructor(private readonly tooLarge: Counter) {}

  condition(_attribute: string, expression: string): (event: TocsinEvent) => boolean {
    const compiled = compile(expression);
    return (event) => {
      if (this.last?.event !== event) this.last = { event, document: this.documentOf(event) };
      const node = this.last.document;
      try {
        return node !== undefined && compiled.evaluateBoolean({ node });
      } catch {
        // Such as a prefix that this body does not declare.
        return false;
      }
    };
  }

  /** Undefined for a body that is not XML, or has a DTD. */
  private documentOf({ body, contentType }: TocsinEvent): Document | undefined {
    if (!body.subarray(0, 100).includes(LESS_THAN)) return undefined;
    if (body.length > MAX_BODY_BYTES) return void this.tooLarge.add();
    try {
      const parser = new DOMParser({ onError: onErrorStopParsing, locator: false });
      const document = parser.parseFromString(decodeXml(body, contentType).trim(), 'text/xml');
      if (isDeeperThan(document, MAX_DEPTH)) return void this.tooLarge.add();
      return document.doctype ? undefined : document;
    } catch {
      return undefined;
    }
  }
}
