/** The manual's tables name all that the product has, and its links lead somewhere. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGGREGATES, FORMS, FUNCTIONS, attributesOf, readDocument } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';
import { vocabulary } from '../support/vocabulary.ts';
import { PAGES, textOf } from './pages.ts';

describe('the language reference', () => {
  const text = textOf('language');

  test.each(
    [
      ...text
        .split('## Shorthand')[1]
        .split('\n## ')[0]
        .matchAll(/^\| `(.+?)` +\| `(.+?)` +\|$/gm),
    ].map((row) => row.slice(1)),
  )('%s is its XML', (shorthand, xml) => {
    expect(readDocument(shorthand).document.root).toEqual(readDocument(xml).document.root);
  });

  test('names every tag, attribute and function', () => {
    const words = vocabulary.tags.flatMap((tag) => [
      tag.name,
      ...attributesOf(tag, vocabulary, 'run').map(({ name }) => name),
    ]);
    const code = text.match(/`[^`\n]+`/g).join(' ');
    expect(
      [...words, ...FUNCTIONS.keys(), ...Object.keys({ ...AGGREGATES, ...FORMS })].filter(
        (word) => !new RegExp(`\\b${word}\\b`).test(code),
      ),
    ).toEqual([]);
  });
});

test.each([
  ['tocsin/sdk', 'sdk/index.ts'],
  ['tocsin/sdk/node', 'sdk/node/index.ts'],
])('the SDK page lists what %s exports, and nothing else', (entry, file) => {
  const exported = [...readFileSync(file, 'utf8').matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, names]) =>
    names.match(/\w+/g).filter((word) => word !== 'type'),
  );
  const [section] = textOf('sdk').split(`## ${entry}\n`)[1].split('\n## ');
  const listed = [...section.matchAll(/`(\w+)`/g)].map(([, name]) => name);
  expect(listed.sort()).toEqual(exported.sort());
});

test('the ports that are listed are the usual ones', async () => {
  const usual = (await builtIn.load())
    .filter(({ manifest }) => manifest.kind === 'protocol' && 'port' in manifest.settings.shape)
    // The others are inputs, whose page lists what each needs.
    .filter(({ manifest }) => !manifest.startsStopped)
    .map(({ manifest: { settings } }) => settings.parse(settings.shape.tls ? { tls: { cert: '', key: '' } } : {}))
    .map(({ port, tls }) => [port, tls?.port].join());
  const listed = [
    ...textOf('protocols')
      .split('\n## ')[0]
      .matchAll(/\| (\d+) +\| (\d*)/g),
  ].map((row) => row.slice(1).join());
  expect(listed.sort()).toEqual(usual.sort());
});

test('the README leads to every page', () => {
  expect(PAGES.slice(1).filter((path) => !textOf('README').includes(`](${path})`))).toEqual([]);
});

test('every link leads to a page, and to a heading on it', () => {
  const headingsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...PAGES, 'CONTRIBUTING.md', 'CHANGELOG.md'].flatMap((from) =>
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
