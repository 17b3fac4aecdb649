/** A rule's searches, joined as its condition says. */
import { MAX_DOCUMENT_LENGTH, compileLike, isRecord, printExpression } from '../../engine/language/index.ts';
import { quote, suggest, type Expression } from '../../engine/language/index.ts';
import { joined, not } from './build.ts';
import { testOfItem } from './item.ts';
import type { Names } from './mapping.ts';
import type { Part } from './part.ts';

const MAX_DEPTH = 50;

/** All of a map, any of a list of maps, or any of some keywords. */
export function testOfSearch(search: Part, names: Names): Expression {
  const parts = isRecord(search.data) ? search.entries() : search.items();
  if (!parts.length) throw search.refuse('This search is empty. Give it fields or keywords.', 'key');
  if (isRecord(search.data))
    return joined(
      'and',
      parts.map((line) => testOfItem(line.key, line, names)),
    );
  if (parts.every(({ data }) => typeof data !== 'object')) return testOfItem('', search, names);
  return joined(
    'or',
    parts.map((part) => testOfSearch(part, names)),
  );
}

function readCondition(condition: Part, known: string[], testOf: (name: string) => Expression): Expression {
  const words: string[] = condition.text().match(/[()|]|[^\s()|]+/g) ?? [];
  if (words.includes('|'))
    throw condition.refuse('What follows | in a condition is no longer part of Sigma. Write a correlation rule.');
  let at = 0;
  const take = (word: string): boolean => words[at]?.toLowerCase() === word && ++at > 0;
  const expected = (what: string): Error =>
    condition.refuse(
      `Expected ${what} in this condition, but ${words[at] ? `found ${quote(words[at]!)}` : 'it ends'}.`,
    );

  function several(quantifier: string): Expression {
    if (!['1', 'any', 'all'].includes(quantifier))
      throw condition.refuse(`Sigma has "1 of" and "all of", but no ${quote(`${quantifier} of`)}.`);
    const pattern = words[at];
    if (pattern === undefined) throw expected('them, or a pattern');
    const fits = compileLike(pattern === 'them' ? '%' : pattern.replace(/[%_!]/g, '!$&').replaceAll('*', '%'), '!');
    const chosen = known.filter((name) => fits(name) && (pattern.startsWith('_') || !name.startsWith('_')));
    if (!chosen.length) throw condition.refuse(`No search has a name like ${quote(pattern)}.`);
    at++;
    return joined(quantifier === 'all' ? 'and' : 'or', chosen.map(testOf));
  }

  function operand(depth: number): Expression {
    if (depth > MAX_DEPTH) throw condition.refuse(`A condition can be nested ${MAX_DEPTH} deep at most.`);
    if (take('not')) return not(operand(depth + 1));
    if (take('(')) {
      const inner = chain('or', depth + 1);
      if (!take(')')) throw expected('")"');
      return inner;
    }
    const word = words[at];
    if (word === undefined || word === ')') throw expected('the name of a search');
    at++;
    if (take('of')) return several(word.toLowerCase());
    if (!known.includes(word)) throw condition.refuse(`There is no search ${quote(word)}. ${suggest(word, known)}`);
    return testOf(word);
  }

  function chain(kind: 'and' | 'or', depth: number): Expression {
    const tests: Expression[] = [];
    do tests.push(kind === 'or' ? chain('and', depth) : operand(depth));
    while (take(kind));
    return joined(kind, tests);
  }

  const whole = chain('or', 0);
  if (at < words.length) throw expected('"and" or "or"');
  return whole;
}

/** @param others Keys that are no searches, besides `condition`. */
export function testOfDetection(detection: Part, names: Names, others: string[] = []): Expression {
  const known = detection.entries().flatMap(({ key }) => (key === 'condition' || others.includes(key) ? [] : key));
  const conditions = detection.get('condition').items();
  if (!conditions.length) throw detection.refuse(`${detection.key} has no condition. Add one.`, 'key');
  const timeframe = detection.get('timeframe');
  if (typeof timeframe.data === 'string')
    throw timeframe.refuse('timeframe is no longer part of Sigma. Write a correlation rule.', 'key');
  let length = 0;
  function testOf(name: string): Expression {
    const test = testOfSearch(detection.get(name), names);
    // A short condition can name a long search many times.
    if ((length += printExpression(test).length) > MAX_DOCUMENT_LENGTH)
      throw detection.refuse('This is too long for one subscription. Split the rule.', 'key');
    return test;
  }
  return joined(
    'or',
    conditions.map((condition) => readCondition(condition, known, testOf)),
  );
}
