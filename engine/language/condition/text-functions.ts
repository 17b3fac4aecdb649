import { parsePayload } from '../json.ts';
import { toText } from '../value-text.ts';
import { UntypedText, asNumber, asText, equalValues, type Value } from '../value.ts';
import type { Literal } from './expression.ts';
import { compileRegex } from './regex.ts';
import { attempt, rememberLast, type Apply, type Functions, type LanguageFunction } from './function.ts';

const NO_REGEX = "its regular expression is not in RE2's syntax";
/** Each `replace` can multiply a text's length. */
const LONGEST_TEXT = 2 ** 22;
const utf8 = new TextDecoder('utf-8', { fatal: true });

function regexFault([, source]: (Literal | undefined)[]): string | undefined {
  try {
    if (typeof source === 'string') compileRegex(source);
    return undefined;
  } catch (error) {
    const cause = (error as Error).message.replace('error parsing regexp: ', '').slice(0, 200);
    return `The regular expression is wrong: ${cause}. Use RE2 syntax, which has no back-references or look-ahead.`;
  }
}

function groupFault([, source, group]: (Literal | undefined)[]): string | undefined {
  if (typeof source !== 'string' || group === undefined) return undefined;
  const { groupCount, namedGroups } = compileRegex(source);
  const exists = typeof group === 'string' ? Object.hasOwn(namedGroups, group) : Number(group) <= groupCount;
  return exists ? undefined : `The regular expression has no group ${toText(group)}. Put that part in brackets.`;
}

function ofText(name: string, summary: string, apply: (text: string) => Value): LanguageFunction {
  const make = (): Apply => (args) => {
    const text = asText(args[0]!);
    return text === undefined ? null : apply(text);
  };
  return { usage: `${name}(text)`, summary, takes: [1, 1], make };
}

/** A part of a text has no type, so that `substring(line, 4, 2) > 50` compares numbers. */
const piece = (text: string): Value => new UntypedText(text);

const contains: Apply = ([whole = null, part = null]) => {
  if (whole === null || part === null) return null;
  if (Array.isArray(whole)) return whole.some((item) => equalValues(item, part));
  const wanted = asText(part);
  return wanted !== undefined && (asText(whole)?.includes(wanted) ?? false);
};

/** As in SQL, the places before the first count towards the length. */
const substring: Apply = ([value = null, start = null, count]) => {
  const [text, from] = [asText(value), Math.trunc(Number(asNumber(start)))];
  const length = count === undefined ? Infinity : Math.trunc(Number(asNumber(count)));
  if (text === undefined || Number.isNaN(from) || !(length >= 0)) return null;
  return piece([...text].slice(Math.max(0, from - 1), Math.max(0, from - 1 + length)).join(''));
};

export const OF_TEXTS: Functions = {
  lower: ofText('lower', 'The text in lower case', (text) => text.toLowerCase()),
  upper: ofText('upper', 'The text in upper case', (text) => text.toUpperCase()),
  length: {
    usage: 'length(text or list)',
    summary: 'How many characters, or items',
    takes: [1, 1],
    make:
      () =>
      ([value = null]) => {
        const text = asText(value);
        return Array.isArray(value) ? value.length : text === undefined ? null : [...text].length;
      },
  },
  concat: {
    usage: 'concat(value, value, ...)',
    summary: 'The values joined as text; NULLs are skipped',
    takes: [1, 64],
    make: () => (args) => args.map((value) => (value === null ? '' : toText(value))).join(''),
  },
  contains: {
    usage: 'contains(text or list, part)',
    summary: 'Whether the text holds the part, or the list the item',
    takes: [2, 2],
    make: () => contains,
  },
  matches: {
    usage: "matches(text, 'regular expression')",
    summary: 'Whether the regular expression is found in the text',
    takes: [2, 2],
    fault: regexFault,
    make(_environment, giveUp) {
      const regexOf = rememberLast(compileRegex);
      return ([value = null, source]) => {
        const regex = regexOf(source);
        if (!regex && source !== null) return giveUp(NO_REGEX);
        const text = asText(value);
        return value === null || !regex ? null : text !== undefined && regex.test(text);
      };
    },
  },
  extract: {
    usage: "extract(text, 'regular expression') or extract(text, 'regular expression', group)",
    summary: 'What the first group found, or the whole find if there is no group',
    takes: [2, 3],
    fault: (literals) => regexFault(literals) ?? groupFault(literals),
    make(_environment, giveUp) {
      const regexOf = rememberLast(compileRegex);
      return ([value = null, source, group]) => {
        const regex = regexOf(source);
        if (!regex && source !== null) return giveUp(NO_REGEX);
        const text = asText(value);
        const groups = text === undefined ? undefined : regex?.find(text);
        if (!groups) return null;
        const { groupCount, namedGroups } = regex!;
        const wanted = group === undefined ? Math.min(1, groupCount) : (asText(group) ?? Number(asNumber(group)));
        const found = groups[typeof wanted === 'string' ? (namedGroups[wanted] ?? -1) : wanted];
        return typeof found === 'string' ? new UntypedText(found) : null;
      };
    },
  },
  trim: {
    usage: 'trim(text)',
    summary: 'The text without the white space at its ends',
    takes: [1, 1],
    make:
      () =>
      ([value = null]) =>
        value instanceof UntypedText ? piece(value.text.trim()) : (asText(value)?.trim() ?? null),
  },
  substring: {
    usage: 'substring(text, from) or substring(text, from, length)',
    summary: 'A part of the text; the first character is number 1',
    takes: [2, 3],
    make: () => substring,
  },
  replace: {
    usage: 'replace(text, old, new)',
    summary: 'The text with each old part replaced',
    takes: [3, 3],
    make: (_environment, giveUp) => (args) => {
      const [text, old, fresh] = args.map(asText);
      if (text === undefined || old === undefined || fresh === undefined) return null;
      const parts = old ? text.split(old) : [text];
      if ((parts.length - 1) * (fresh.length - old.length) + text.length > LONGEST_TEXT)
        return giveUp(`its result would have over ${LONGEST_TEXT} characters`);
      return piece(parts.join(fresh));
    },
  },
  split: {
    usage: "split(text, ',')",
    summary: 'A list of the parts between the separators',
    takes: [2, 2],
    make: () => (args) => {
      const [text, separator] = args.map(asText);
      if (text === undefined || separator === undefined) return null;
      return (separator ? text.split(separator) : [text]).map(piece);
    },
  },
  from_base64: {
    usage: 'from_base64(text)',
    summary: 'The text that Base64 stands for',
    takes: [1, 1],
    make: (_environment, giveUp) => (args) => {
      const text = asText(args[0]!)?.replaceAll('-', '+').replaceAll('_', '/');
      if (text === undefined) return null;
      const decoded = attempt(() => utf8.decode(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))));
      return decoded === undefined ? giveUp('its text is not Base64 of UTF-8') : piece(decoded);
    },
  },
  json: {
    usage: 'json(text) or json(text).name',
    summary: 'The value that JSON stands for',
    takes: [1, 1],
    make(_environment, giveUp) {
      const parse = rememberLast(parsePayload);
      return ([value = null]) => {
        const parsed = asText(value) === undefined ? value : parse(value);
        return parsed === undefined ? giveUp('its text is not JSON') : parsed;
      };
    },
  },
};
