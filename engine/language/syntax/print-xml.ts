import { isAction, type Element } from './element.ts';
import { escapeXmlAttribute, escapeXmlText } from './xml-text.ts';

const INDENT = '  ';

function commentLines(comments: string[] = [], indent: string): string[] {
  return comments.map((comment) => `${indent}<!--${comment.replaceAll('-->', '-- >')}-->`);
}

function linesOf(element: Element, indent: string): string[] {
  const { tag, text, children } = element;
  const attributes = Object.entries(element.attributes).map(
    ([name, value]) => ` ${name}="${escapeXmlAttribute(value)}"`,
  );
  const open = `${indent}<${tag}${attributes.join('')}`;
  const content = text === undefined ? '' : escapeXmlText(text);
  const inner = [
    ...children.flatMap((child) => linesOf(child, indent + INDENT)),
    ...commentLines(element.closingComments, indent + INDENT),
  ];
  const lines = commentLines(element.comments, indent);
  // A line break before a comment would become part of the body.
  if (inner.length && isAction(tag) && !children.length)
    lines.push(`${open}>${content}${commentLines(element.closingComments, '').join('')}</${tag}>`);
  else if (inner.length) lines.push(`${open}>${content}`, ...inner, `${indent}</${tag}>`);
  else lines.push(content ? `${open}>${content}</${tag}>` : `${open}/>`);
  return lines;
}

export function printXml(root: Element): string {
  return `${linesOf(root, '').join('\n')}\n`;
}
