/** Sigma read straight from its specification, slowly, and with nothing of the converter or the language. */
import { BlockList, isIPv4 } from 'node:net';

const leaves = (value) =>
  value === null || value === undefined
    ? []
    : typeof value === 'object'
      ? Object.values(value).flatMap(leaves)
      : [String(value)];

/** What has this name once the names of nested fields are joined by dots. */
function valuesNamed(value, name, prefix = '') {
  if (Array.isArray(value)) return value.flatMap((item) => valuesNamed(item, name, prefix));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    prefix + key === name ? [inner] : valuesNamed(inner, name, `${prefix}${key}.`),
  );
}

const RUN = 0;
const ONE = 1;

function parse(text) {
  const [characters, pattern] = [[...text], []];
  while (characters.length) {
    const next = characters.shift();
    if (next === '\\' && ['*', '?', '\\'].includes(characters[0])) pattern.push(characters.shift());
    else pattern.push(next === '*' ? RUN : next === '?' ? ONE : next);
  }
  return pattern;
}

function fits([first, ...rest], text, same) {
  if (first === undefined) return !text.length;
  if (first === RUN) return fits(rest, text, same) || (text.length > 0 && fits([RUN, ...rest], text.slice(1), same));
  return text.length > 0 && (first === ONE || same(first, text[0])) && fits(rest, text.slice(1), same);
}

function dashed(pattern) {
  const isWord = (piece) => typeof piece === 'string' && /[\wé]/i.test(piece);
  return pattern.reduce(
    (starts, piece, at) => {
      const isFlag = ['-', '/'].includes(piece) && !isWord(pattern[at - 1]) && isWord(pattern[at + 1]);
      return starts.flatMap((start) => (isFlag ? [...'-/–—―'] : [piece]).map((each) => [...start, each]));
    },
    [[]],
  );
}

/** The characters of its Base64 that are the same whatever bytes are around it. */
function steady(bytes, offset) {
  const [low, high] = [0, 255].map((fill) =>
    Buffer.concat([
      Buffer.alloc(offset, fill),
      bytes,
      Buffer.alloc(5 - ((offset + bytes.length + 2) % 3), fill),
    ]).toString('base64'),
  );
  return [...low].filter((character, at) => character === high[at]);
}

function meetsValue(text, value, modifiers, event) {
  const has = (modifier) => modifiers.includes(modifier);
  if (has('re')) {
    const source = has('m') ? value : value.replace(/\$$/, '(?=\\n?$)');
    return new RegExp(source, `u${['i', 'm', 's'].filter(has).join('')}`).test(text);
  }
  if (has('cidr')) {
    const [list, [address, bits]] = [new BlockList(), value.split('/')];
    list.addSubnet(address, Number(bits));
    return isIPv4(text) && list.check(text);
  }
  const number = /^\s*-?\d+(?:\.\d+)?\s*$/.test(text) ? Number(text) : NaN;
  const orders = { lt: number < value, lte: number <= value, gt: number > value, gte: number >= value };
  if (modifiers[0] in orders) return orders[modifiers[0]];
  let patterns = has('fieldref') ? leaves(event[value]).map((other) => [...other]) : [parse(String(value))];
  if (has('windash')) patterns = patterns.flatMap(dashed);
  const bytesOf = (pattern) => Buffer.from(pattern.join(''), has('wide') ? 'utf16le' : 'utf8');
  if (has('base64')) patterns = patterns.map((each) => [...bytesOf(each).toString('base64')]);
  if (has('base64offset')) patterns = patterns.flatMap((each) => [0, 1, 2].map((n) => steady(bytesOf(each), n)));
  if (has('contains') || has('endswith')) patterns = patterns.map((each) => [RUN, ...each]);
  if (has('contains') || has('startswith')) patterns = patterns.map((each) => [...each, RUN]);
  const same = has('cased') ? (a, b) => a === b : (a, b) => a.toLowerCase() === b.toLowerCase();
  return patterns.some((pattern) => fits(pattern, [...text], same));
}

function meetsLine(key, wanted, event) {
  const [name, ...modifiers] = key.split('|');
  const found = name ? valuesNamed(event, name) : [event];
  if (modifiers.includes('exists')) return found.length > 0 === wanted;
  const meets = (value) =>
    value === null
      ? found.every((each) => each === null)
      : leaves(found).some((text) => meetsValue(text, value, name ? modifiers : [...modifiers, 'contains'], event));
  return [wanted].flat()[modifiers.includes('all') ? 'every' : 'some'](meets) !== modifiers.includes('neq');
}

export function meetsSearch(search, event) {
  if (Array.isArray(search)) return search.some((each) => meetsSearch(each, event));
  if (typeof search !== 'object') return meetsLine('', search, event);
  return Object.entries(search).every(([key, wanted]) => meetsLine(key, wanted, event));
}
