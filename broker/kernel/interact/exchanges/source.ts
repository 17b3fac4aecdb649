import {
  InputError,
  MAX_DOCUMENT_LENGTH,
  TextError,
  locateProblem,
  problemAt,
  quote,
  readXml,
  suggest,
  type Document,
  type Element,
  type Problem,
  type TocsinError,
} from '../../../../sdk/internal.ts';

const NAME = /^[A-Za-z][\w.-]{0,63}$/;

function refusal(problem: Problem, Refusal: typeof TocsinError = InputError): TocsinError {
  const { line, column, message } = problem;
  const detail = `The exchange is wrong at line ${line}, column ${column}: ${message}`;
  return new Refusal(detail, { line, column, problems: [problem] });
}

/** An exchange's XML, with the checks that are the same for every tag. Each throws, naming the place. */
export class Source {
  readonly document: Document;

  constructor(written: string) {
    const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    try {
      if (text.length > MAX_DOCUMENT_LENGTH)
        throw new TextError(`A description can have ${MAX_DOCUMENT_LENGTH} characters at most. Split it.`);
      this.document = readXml(text);
    } catch (error) {
      throw error instanceof TextError ? refusal(problemAt(text, error.span, error.message)) : error;
    }
  }

  refuse(element: Element, attribute: string | undefined, message: string, Refusal?: typeof TocsinError): never {
    throw refusal(locateProblem(this.document, { element, attribute }, message), Refusal);
  }

  expectTag(element: Element, tags: readonly string[]): void {
    const advice = suggest(element.tag, tags, (tag) => `<${tag}>`);
    if (!tags.includes(element.tag)) this.refuse(element, undefined, `<${element.tag}> cannot stand here. ${advice}`);
  }

  /** Refuses whatever else the element has. */
  allow(element: Element, attributes: readonly string[], children: readonly string[]): void {
    const { tag } = element;
    const unknown = Object.keys(element.attributes).find((name) => !attributes.includes(name));
    if (unknown !== undefined)
      this.refuse(element, unknown, `<${tag}> has no attribute ${unknown}. ${suggest(unknown, attributes)}`);
    if (element.text !== undefined)
      this.refuse(element, undefined, `<${tag}> takes no text. Remove it, or make it a comment.`);
    for (const child of element.children) this.expectTag(child, children);
  }

  /** Its `name`, which must not be among `taken`. */
  name(element: Element, taken: Iterable<string> = []): string {
    const name = this.required(element, 'name');
    if (!NAME.test(name))
      this.refuse(
        element,
        'name',
        `${quote(name)} is no name. Use a letter, then up to 63 letters, digits, -, _ or dots.`,
      );
    if ([...taken].includes(name)) this.refuse(element, 'name', `The name ${name} is taken. Choose another.`);
    return name;
  }

  oneOf<Word extends string>(element: Element, attribute: string, words: readonly Word[], what: string): Word {
    const word = this.required(element, attribute) as Word;
    if (!words.includes(word)) this.refuse(element, attribute, `${quote(word)} is no ${what}. ${suggest(word, words)}`);
    return word;
  }

  private required(element: Element, attribute: string): string {
    const advice = `<${element.tag}> needs ${attribute}. Add ${attribute}="...".`;
    return element.attributes[attribute] ?? this.refuse(element, undefined, advice);
  }
}
