import { TextError } from '../problem.ts';
import type { Document, Element } from './element.ts';

/** Puts the names of tags and attributes in lower case, which spares every later step from knowing that they ignore it. */
export function foldNames(document: Document, element: Element = document.root): void {
  const spans = document.spans.get(element)!;
  const attributes = new Map<string, string>();
  for (const [written, value] of Object.entries(element.attributes)) {
    const name = /^(?:xmlns|xsi):/.test(written) ? written : written.toLowerCase();
    const place = spans.attributes.get(written)!;
    if (attributes.has(name))
      throw new TextError(`${name} is given twice. Remove one.`, place.name.start, place.name.end);
    attributes.set(name, value);
    spans.attributes.set(name, place);
  }
  element.tag = element.tag.toLowerCase();
  element.attributes = Object.fromEntries(attributes);
  for (const child of element.children) foldNames(document, child);
}
