import { InputError, messageOf } from '../../../sdk/internal.ts';
import { XmlDocument } from './document.ts';
import { meter, useNumbering, within } from './evaluation.ts';
import { library, type Expression } from './library.ts';

const MAX_LENGTH = 2000;

/** An expression and all those in it, the innermost first. */
function partsOf(tree: unknown): Expression[] {
  if (typeof tree !== 'object' || !tree) return [];
  const parts = Object.values(tree).flatMap(partsOf);
  return 'evaluate' in tree ? [...parts, tree as Expression] : parts;
}

/** Types in XPath 1.0 do not depend on the document, so a part that works on one works on all. */
function tryOut(part: Expression): void {
  if ('variable' in part) throw new Error('there are no variables');
  const document = new XmlDocument('<a/>');
  const context = Object.assign(new library.XPathContext(), {
    ...{ contextNode: document, contextPosition: 1, contextSize: 1 },
    namespaceResolver: { getNamespace: (prefix: string) => prefix },
  });
  within(document, () => part.evaluate(context));
}

function parse(text: string): ReturnType<typeof library.parse> {
  try {
    if (text.length > MAX_LENGTH) throw new Error(`it has more than ${MAX_LENGTH} characters`);
    useNumbering();
    const parsed = library.parse(text);
    for (const part of partsOf(parsed.expression.expression)) {
      meter(part);
      tryOut(part);
    }
    return parsed;
  } catch (error) {
    throw new InputError(
      `This is not XPath 1.0 (${messageOf(error).split('\n')[0]}). Write an expression such as //item[@price > 50].`,
    );
  }
}

/** Throws an `InputError` for an expression that can never work. So does the result, when it cannot tell. */
export function compile(text: string): (document: XmlDocument) => boolean {
  const parsed = parse(text);
  return (document) => {
    function namespaces(prefix: string): string {
      const uri = document.prefixes.get(prefix);
      if (uri) return uri;
      throw new InputError(`The xpath has the prefix ${prefix}, which the XML body does not declare.`);
    }
    return within(document, () =>
      parsed.evaluateBoolean({ node: document, namespaces, allowAnyNamespaceForNoPrefix: true }),
    );
  };
}
