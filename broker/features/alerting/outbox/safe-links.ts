/** Escaping keeps a value inside its attribute, but not from being a `javascript:` address there. Imported lazily. */
import { Parser } from 'htmlparser2';

const USUAL_SCHEMES = ['http', 'https', 'mailto', 'tel', 'sms', 'cid'];
const NEVER = /^(?:javascript|vbscript|data)$/;
/** SVG is left out, since it can hold script. */
const INLINE_PICTURE = /^data:image\/(?:png|gif|jpeg|webp)[;,]/i;

const HOLDS_URL =
  /^(?:.*:)?(?:.*href|.*src|.*action|background|poster|cite|data|codebase|classid|longdesc|usemap|manifest|icon|profile|base)$/;
/** Those of pictures, of SVG's animations and of a refresh, which hold several or have other text around them. */
const HOLDS_URLS = /^(?:.*srcset|ping|archive|values|from|to|by)$/;
const HOLDS_CODE = /^(?:on.*|srcdoc)$/;
const CSS_URL = /(?:url\(|@import(?=\s*["']))\s*["']?([^"')]*)/gi;

/** As a browser reads it, which skips control characters. Undefined for a relative address. */
const schemeOf = (url: string): string | undefined =>
  /^([a-z][a-z\d+.-]*):/i.exec(url.replace(/\p{Cc}/gu, '').trimStart())?.[1]!.toLowerCase();

/** The usual schemes, and those that a template's author has spelt out, as for an app's own links. */
export function schemesFor(source: string): ReadonlySet<string> {
  const own = [...source.matchAll(/(?:href|src)\s*=\s*["']?([a-z][a-z\d+.-]*):/gi)].map(([, name]) =>
    name!.toLowerCase(),
  );
  return new Set([...USUAL_SCHEMES, ...own.filter((name) => !NEVER.test(name))]);
}

/** Empties each attribute and style sheet that leads to another scheme or holds code. All else stays as it was written. */
export function withSafeLinks(html: string, schemes: ReadonlySet<string>): string {
  const isSafe = (url: string): boolean => schemes.has(schemeOf(url) ?? 'https');
  const isPicture = (url: string): boolean => isSafe(url) || INLINE_PICTURE.test(url);
  // A backslash in CSS can spell any letter.
  const isSafeStyle = (css: string): boolean =>
    [...css.matchAll(CSS_URL)].every(([, url]) => isPicture(url!) && !url!.includes('\\'));
  let tag = '';
  let [result, copied] = ['', 0];

  function isSafeAttribute(name: string, value: string): boolean {
    if (name === 'style') return isSafeStyle(value);
    if (name === 'background' || (name === 'src' && tag === 'img')) return isPicture(value);
    if (name === 'content' && tag === 'meta')
      return isSafe(value.replace(/^[\d.\s]*[;,\s]\s*(?:url\s*=\s*)?["']?/i, ''));
    if (HOLDS_URLS.test(name)) return value.split(/[,;]/).every(isSafe) && value.split(/\s/).every(isSafe);
    return HOLDS_URL.test(name) ? isSafe(value) : !HOLDS_CODE.test(name);
  }

  function replace(start: number, end: number, text: string): void {
    result += html.slice(copied, start) + text;
    copied = end;
  }

  const parser: Parser = new Parser({
    onopentagname: (name) => (tag = name),
    onclosetag: () => (tag = ''),
    onattribute(name, value) {
      if (!isSafeAttribute(name, value)) replace(parser.startIndex, parser.endIndex, `${name}=""`);
    },
    ontext(text) {
      if (tag === 'script' || (tag === 'style' && !isSafeStyle(text)))
        replace(parser.startIndex, parser.endIndex + 1, '');
    },
    // Outlook shows the markup in a conditional comment.
    oncomment(text) {
      const start = html.indexOf(text, parser.startIndex);
      if (text.startsWith('[if')) replace(start, start + text.length, withSafeLinks(text, schemes));
    },
  });
  parser.end(html);
  return result + html.slice(copied);
}
