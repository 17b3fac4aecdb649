/** Runs the examples that the documentation shows. */
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BrokerLimits } from '../broker/limits.ts';
import { AGGREGATES, FUNCTIONS, attributesOf, checkSubscription, readDocument } from '../broker/sdk/index.ts';
import { folderWith, jsonLines, tocsin } from './cli/tocsin.ts';
import { testBroker } from './support/broker.ts';
import { vocabulary } from './support/vocabulary.ts';

const page = (name) => readFileSync(`docs/${name}.md`, 'utf8');
const blocksOf = (text, kind) =>
  [...text.matchAll(/^```(\w+) ?(.*)\n([^]*?)^```/gm)]
    .filter((block) => block[1] === kind)
    .map(([, , name, body]) => ({ name, body }));

describe('the cookbook', () => {
  const recipes = page('cookbook')
    .split('\n## ')
    .slice(1)
    .map((text) => [text.split('\n')[0], text]);

  test.each(recipes)('%s', async (_title, text) => {
    const files = Object.fromEntries(blocksOf(text, 'csv').map(({ name, body }) => [name || 'events.csv', body]));
    const tables = Object.keys(files)
      .slice(1)
      .flatMap((name) => ['--table', name]);
    const cwd = folderWith({ ...files, 'recipe.xml': blocksOf(text, 'xml')[0].body });
    const { stdout, stderr } = await tocsin(['backtest', 'recipe.xml', 'events.csv', ...tables], { cwd });
    const lines = jsonLines(stdout).map(({ time, key, fields, cleared }) =>
      [
        time.slice(11, 16),
        key,
        ...Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
        cleared && '(cleared)',
      ]
        .filter(Boolean)
        .join(' '),
    );
    expect(`${lines.join('\n')}\n`).toBe(blocksOf(text, 'text')[0].body);
    expect(stderr).toMatch(/^\d+ records read.*\n(limited.*\n)?$/);
  });
});

describe('the language reference', () => {
  const text = page('language');

  test('shows a sound subscription', () => {
    for (const { body } of blocksOf(text, 'xml')) expect(checkSubscription(body, vocabulary).problems).toEqual([]);
  });

  test.each([...text.split('## Shorthand')[1].matchAll(/^\| `(.+?)` +\| `(.+?)` +\|$/gm)].map((row) => row.slice(1)))(
    '%s is its XML',
    (shorthand, xml) => {
      expect(readDocument(shorthand).document.root).toEqual(readDocument(xml).document.root);
    },
  );

  test('names every tag, attribute and function', () => {
    const words = vocabulary.tags.flatMap((tag) => [
      tag.name,
      ...attributesOf(tag, vocabulary).map(({ name }) => name),
    ]);
    const code = text.match(/`[^`\n]+`/g).join(' ');
    expect(
      [...words, ...FUNCTIONS.keys(), ...AGGREGATES].filter((word) => !new RegExp(`\\b${word}\\b`).test(code)),
    ).toEqual([]);
  });
});

test('the explanation that is shown is the one that is given', async () => {
  const [, file, content, pattern, rest, output] = /^\$ cat (\S+)\n([^]*)\$ tocsin backtest '(.*)' (.*)\n([^]*)/.exec(
    blocksOf(page('detection'), 'console')[0].body,
  );
  const { stderr } = await tocsin(['backtest', pattern, ...rest.split(' ')], { cwd: folderWith({ [file]: content }) });
  expect(stderr).toBe(output);
});

test('the requests that are shown are taken', async () => {
  const { request } = await testBroker();
  for (const { body } of blocksOf(page('delivery') + page('operations'), 'http')) {
    const [, method, path, json] = /^(\w+) (\S+)\n\n(.*)/.exec(body);
    expect((await request(method, path, json)).ok, body).toBe(true);
  }
});

test('every limit is listed', () => {
  const text = page('operations') + page('detection');
  expect(Object.keys(BrokerLimits.shape).filter((name) => !text.includes(`\`${name}\``))).toEqual([]);
});

test('every link leads to a page, and to a heading on it', () => {
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const headingsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((from) =>
    [
      ...readFileSync(from, 'utf8')
        .replace(/`[^`\n]+`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, file, heading]) => {
      const path = file ? join(dirname(from), file) : from;
      return existsSync(path) && (!heading || headingsOf(path).includes(heading)) ? [] : `${from}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
