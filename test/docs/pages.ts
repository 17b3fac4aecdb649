/** Reads the manual's pages, and their fenced blocks. */
import { readFileSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';

export const PAGES = [
  'README.md',
  ...['docs', 'docs/reference'].flatMap((folder) =>
    readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])),
  ),
];

/** A page is known by its file's name, in whichever folder it is. */
export const textOf = (page) =>
  readFileSync(
    PAGES.find((path) => basename(path, '.md') === page),
    'utf8',
  );

export const BLOCKS = PAGES.flatMap((path) => {
  const text = readFileSync(path, 'utf8');
  return [...text.matchAll(/^ *```(\w*) ?(.*)\n([^]*?)^ *```/gm)].map(({ 1: language, 2: name, 3: body, index }) => {
    const before = text.slice(0, index).split('\n');
    const section = before.findLast((line) => line.startsWith('## '))?.slice(3);
    return { page: basename(path, '.md'), place: `${path}:${before.length}`, section, language, name, body };
  });
});

export const blocksOf = (page) => BLOCKS.filter((each) => each.page === page);

/** The one block of a page that holds these words. */
export function block(page, words) {
  const found = blocksOf(page).filter(({ body }) => body.includes(words));
  if (found.length !== 1) throw new Error(`${found.length} blocks of the page ${page} hold "${words}", not one.`);
  return found[0];
}
