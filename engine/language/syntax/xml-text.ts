import { TextError } from '../problem.ts';
import { quote } from '../words.ts';

const NAMED = new Map([
  ['lt', '<'],
  ['gt', '>'],
  ['amp', '&'],
  ['quot', '"'],
  ['apos', "'"],
]);
const REFERENCE = /&(?:([^\s&;<]{1,32});)?/g;

function resolve(name: string | undefined, offset: number): string {
  if (name === undefined) throw new TextError('A bare & is not XML. Write &amp;, or AND in a condition.', offset);
  const code = /^#(?:\d+|x[\da-fA-F]+)$/.test(name) ? Number(`0${name.slice(1)}`) : 0;
  const character = code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : NAMED.get(name);
  if (character !== undefined) return character;
  const message = `The entity ${quote(`&${name};`)} is refused. Write the character itself, or &lt; &gt; &amp; &quot; &apos;.`;
  throw new TextError(message, offset, offset + name.length + 2);
}

/** Resolves character references and XML's five entities, and refuses any other. `raw` stands at `start`. */
export function decodeXmlText(raw: string, start = 0): string {
  if (!raw.includes('&')) return raw;
  return raw.replace(REFERENCE, (_all, name: string | undefined, at: number) => resolve(name, start + at));
}

/** The offset in `raw` of what is at `offset` once it is decoded. */
export function rawOffset(raw: string, offset: number): number {
  let shift = 0;
  for (const { 0: reference, 1: name, index } of raw.matchAll(REFERENCE)) {
    if (index - shift >= offset) break;
    shift += reference.length - resolve(name, index).length;
  }
  return offset + shift;
}

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escape = (character: string): string => ESCAPES[character] ?? `&#${character.charCodeAt(0)};`;

/** `>` may stand in an attribute, and `value > 90` reads better than the alternative. */
export function escapeXmlAttribute(value: string): string {
  return value.replace(/[&<"\t\n\r]/g, escape);
}

export function escapeXmlText(text: string): string {
  return text.replace(/[&<>]|(?![\t\n\0])\p{Cc}/gu, escape);
}
