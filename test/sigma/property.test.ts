import { expect, test } from 'vitest';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { seeded } from '../../conformance/seeded.ts';
import { builtIn } from '../../meta-services/index.ts';
import { convert } from './convert.ts';
import { meetsSearch } from './plain.ts';

const random = seeded(23);
const one = (choices) => choices[random(choices.length)];
const some = (most, make) => Array.from({ length: 1 + random(most) }, make);

const PIECES = [
  'a',
  'A',
  'b',
  'é',
  'É',
  '😀',
  '-a',
  '/a',
  '–a',
  '\\',
  '%',
  '_',
  '!',
  '[',
  ']',
  "'",
  '<',
  '\n',
  ' ',
  '*',
  '?',
  '7',
];
const word = (pieces = PIECES) => some(3, () => one(random(2) ? ['a', 'b', 'A'] : pieces)).join('');
const plainWord = () => one(['ab', 'abé', 'a-b /a']);
const encoded = () => Buffer.from(word() + plainWord() + word(), one(['utf8', 'utf16le'])).toString('base64');
const scalar = () =>
  one([word, word, word, encoded, () => one([7, '7', 12.5, true, 'TRUE', '', null, '10.1.2.3', 'YWI='])])();
const value = () => one([scalar, scalar, scalar, () => some(3, scalar), () => [], () => ({ inner: scalar() })])();

function makeEvent() {
  const dotted = one([
    () => ({ 'p.q': value() }),
    () => ({ p: { q: value() } }),
    () => ({ p: some(2, () => ({ q: scalar() })) }),
  ]);
  const parts = [{ x: value() }, { y: value() }, { value: scalar() }, dotted()];
  return Object.assign({}, ...parts.filter(() => random(5)));
}

const place = () => one(['', '|contains', '|startswith', '|endswith']);
const pattern = () => word([...PIECES, '*', '*', '?', '\\*', '\\\\']);
const LINES = [
  () => [place() + one(['', '|all', '|cased', '|neq']), some(2, pattern)],
  () => [`|windash${place()}${one(['', '|cased'])}`, some(2, () => one(['-a', '/a', 'b-a', ' -a*']))],
  () => [one(['', '|neq']), some(2, () => one([7, '7', 12.5, true, '', null, '*']))],
  () => [`${one(['', '|wide'])}${one(['|base64', '|base64offset|contains'])}`, plainWord()],
  () => [
    `|re${one(['', '|i', '|m', '|s', '|i|s'])}`,
    some(2, () => one(['^a', 'a$', 'a.b', '[ab]{2}', '\\s\\S', 'é|7'])),
  ],
  () => [one(['|lt', '|lte', '|gt', '|gte']), one([7, 10, 12.5])],
  () => ['|cidr', one(['10.0.0.0/8', '10.2.0.0/16'])],
  () => ['|exists', one([true, false])],
  () => [`|fieldref${place()}${one(['', '|cased', '|neq'])}`, 'value'],
];

function line() {
  const [modifiers, wanted] = one([LINES[0], one(LINES), one(LINES)])();
  return [one(['x', 'y', 'p.q', 'value']) + modifiers, wanted];
}

const map = () => Object.fromEntries(some(2, line));
const search = () =>
  one([map, map, map, () => some(2, map), () => some(2, pattern), () => ({ '|all': some(2, pattern) })])();
const NAMES = ['s1', 's2', 'f1', '_own'];
const GROUPS = { them: ['s1', 's2', 'f1'], 's*': ['s1', 's2'], '*1': ['s1', 'f1'] };

/** Its text with as few brackets as it needs, how tightly that binds, and its truth given that of the searches. */
function condition(depth) {
  const inner = (least) => {
    const { text, binds, holds } = condition(depth - 1);
    return { text: binds < least ? `(${text})` : text, holds };
  };
  const kind = one(depth ? ['name', 'of', 'not', 'and', 'or'] : ['name', 'name', 'of']);
  if (kind === 'name') {
    const name = one(NAMES);
    return { text: name, binds: 3, holds: (met) => met[name] };
  }
  if (kind === 'of') {
    const [count, group] = [one(['1', 'all']), one(Object.keys(GROUPS))];
    const holds = (met) => GROUPS[group][count === '1' ? 'some' : 'every']((name) => met[name]);
    return { text: `${count} of ${group}`, binds: 3, holds };
  }
  const binds = ['or', 'and', 'not'].indexOf(kind);
  const a = inner(binds);
  if (kind === 'not') return { text: `not ${a.text}`, binds, holds: (met) => !a.holds(met) };
  const b = inner(binds);
  const holds = (met) => (kind === 'and' ? a.holds(met) && b.holds(met) : a.holds(met) || b.holds(met));
  return { text: `${a.text} ${kind} ${b.text}`, binds, holds };
}

test('made-up rules match just the events that a plain reading of Sigma says', async () => {
  const rules = Array.from({ length: 160 }, () => ({
    searches: Object.fromEntries(NAMES.map((name) => [name, search()])),
    ...condition(random(3)),
  }));
  const events = Array.from({ length: 40 }, makeEvent);
  const documents = rules.map(({ searches, text }, n) => ({
    title: `${n}`,
    detection: { ...searches, condition: text },
  }));
  // They are checked as they are added.
  const { subscriptions, refusals } = convert(documents, { check: () => [] });
  expect(refusals).toEqual([]);
  const found = new Set();
  const onMatch = (match) => found.add(`${match.subscription} ${match.events[0].id}`);
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch });
  expect(subscriptions.flatMap(({ xml }) => backtest.add(xml)).filter(({ severity }) => severity === 'error')).toEqual(
    [],
  );
  for (const [n, data] of events.entries()) backtest.feed({ id: `${n}`, topic: 't', time: n, data });
  await backtest.finish();
  const wrong = rules.flatMap(({ searches, holds }, r) =>
    events.flatMap((event, e) => {
      const met = new Proxy(searches, { get: (all, name) => meetsSearch(all[name], event) });
      return holds(met) === found.has(`${r} ${e}`) ? [] : { xml: subscriptions[r].xml, event, wanted: holds(met) };
    }),
  );
  expect(wrong.slice(0, 2)).toEqual([]);
  const share = found.size / (rules.length * events.length);
  expect(Math.min(share, 1 - share)).toBeGreaterThan(0.2);
});
