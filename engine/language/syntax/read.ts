import { TextError, problemAt, type Problem } from '../problem.ts';
import { MAX_DOCUMENT_LENGTH, isAction, type Document, type Element } from './element.ts';
import { foldNames } from './fold-names.ts';
import { readShorthand } from './read-shorthand.ts';
import { readXml } from './read-xml.ts';

/** An event's text is its topic. */
function settleTopics(element: Element): void {
  if (element.tag === 'event' && element.text !== undefined && !('topic' in element.attributes)) {
    element.attributes = { topic: element.text, ...element.attributes };
    delete element.text;
  }
  element.children.forEach(settleTopics);
}

function readSubscriptionXml(text: string): Document {
  const document = readXml(text, isAction);
  const { root, spans } = document;
  foldNames(document);
  settleTopics(root);
  // A pattern may stand alone. A root that looks like a misspelt <subscription> is left for the check to name.
  if (root.tag === 'subscription' || 'id' in root.attributes) return document;
  const wrapper: Element = { tag: 'subscription', attributes: {}, children: [root] };
  spans.set(wrapper, { name: spans.get(root)!.name, attributes: new Map() });
  return { ...document, root: wrapper };
}

export function isXml(text: string): boolean {
  return text.trimStart().startsWith('<');
}

/** Reads XML or shorthand into a tree whose root is `<subscription>`. It checks the spelling, not the meaning. */
export function readDocument(
  source: string,
): { document: Document; problem?: never } | { document?: never; problem: Problem } {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  try {
    if (text.length > MAX_DOCUMENT_LENGTH) {
      throw new TextError(`A subscription can have ${MAX_DOCUMENT_LENGTH} characters at most. Split it.`);
    }
    if (!text.trim()) throw new TextError('The subscription is empty. Write XML, or shorthand such as A; B.');
    return { document: isXml(text) ? readSubscriptionXml(text) : readShorthand(text) };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    return { problem: problemAt(text, error.span, error.message) };
  }
}
