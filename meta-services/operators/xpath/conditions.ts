import {
  InputError,
  decodeXml,
  looksLikeXml,
  type Counter,
  type Operator,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { XmlDocument } from './document.ts';
import { compile } from './expression.ts';

const MAX_BODY_BYTES = 2 ** 20;

function textOf({ body, contentType }: TocsinEvent): string {
  try {
    return decodeXml(body, contentType);
  } catch {
    throw new InputError('The XML body is not in the encoding that it declares, so xpath cannot read it.');
  }
}

export class XPathConditions implements Operator {
  /** An event meets all its conditions one after another, so it is parsed once. */
  private last: { event: TocsinEvent; read: XmlDocument | InputError } | undefined;

  constructor(private readonly tooLarge: Counter) {}

  /** The condition is false of a body that is not XML. Where it cannot tell, it throws an `InputError` with the cause. */
  condition(_attribute: string, expression: string): (event: TocsinEvent) => boolean {
    const isTrueOf = compile(expression);
    return (event) => {
      if (!looksLikeXml(event.body)) return false;
      if (this.last?.event !== event) this.last = { event, read: this.read(event) };
      if (this.last.read instanceof InputError) throw this.last.read;
      return isTrueOf(this.last.read);
    };
  }

  private read(event: TocsinEvent): XmlDocument | InputError {
    if (event.body.length > MAX_BODY_BYTES) {
      this.tooLarge.add();
      return new InputError('The XML body is over 1 MiB, which is too large for xpath.');
    }
    try {
      return new XmlDocument(textOf(event));
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  }
}
