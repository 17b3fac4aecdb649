import type { Span } from '../problem.ts';

export const MAX_DOCUMENT_LENGTH = 262_144;
export const MAX_DOCUMENT_DEPTH = 32;

/** Whether it is a `<publish>` or a `<call>`, whose text is a body and is kept to the last space. */
export const isAction = (tag: string): boolean => /^(?:publish|call)$/i.test(tag);

/**
 * A subscription as it was written, before anything is known about its tags. XML, shorthand and the composer's
 * canvas are three views of this one tree, which is why a tag from a plug-in works in all three at once.
 */
export interface Element {
  tag: string;
  attributes: Record<string, string>;
  children: Element[];
  text?: string;
  /** The comments that stand before it. */
  comments?: string[];
  /** The comments after its last child. */
  closingComments?: string[];
}

export interface AttributeSpans {
  name: Span;
  /** Where an offset in the value stands in the document. They differ by more than a constant after `&lt;`. */
  locate(offset: number): number;
}

export interface ElementSpans {
  name: Span;
  attributes: Map<string, AttributeSpans>;
}

/** Positions are kept beside the tree, so that the tree stays plain data that can be edited and compared. */
export interface Document {
  /** With every line ending as `\n`. All offsets refer to this. */
  text: string;
  root: Element;
  spans: Map<Element, ElementSpans>;
}

/** The element that a problem's `path` leads to. */
export function elementAt(root: Element, path: readonly number[]): Element | undefined {
  return path.reduce<Element | undefined>((element, index) => element?.children[index], root);
}

/** The reverse of {@link elementAt}. */
export function pathTo(wanted: Element, from: Element): number[] | undefined {
  if (from === wanted) return [];
  for (const [index, child] of from.children.entries()) {
    const rest = pathTo(wanted, child);
    if (rest) return [index, ...rest];
  }
  return undefined;
}
