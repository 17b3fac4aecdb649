import { expect } from 'vitest';
import { folderWith, jsonLines, tocsinHere } from '../cli/tocsin.ts';
import { blocksOf } from './pages.ts';
import { example } from './rig.ts';

const lineOf = ({ time, key, fields, cleared }) =>
  [
    time.slice(11, 16),
    key,
    ...Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
    cleared && '(cleared)',
  ]
    .filter(Boolean)
    .join(' ');

const blocks = blocksOf('cookbook');

/** A recipe is a subscription, its events, any lookup tables, and its matches. */
export default [...new Set(blocks.map(({ section }) => section))].map((title) => {
  const recipe = blocks.filter(({ section }) => section === title);
  return example(title, recipe, async ([subscription, events, ...rest]) => {
    const tables = Object.fromEntries(recipe.slice(2, -1).map(({ name, body }) => [name, body]));
    const file = events.startsWith('{') ? 'events.jsonl' : 'events.csv';
    const cwd = folderWith({ 'recipe.xml': subscription, [file]: events, ...tables });
    const flags = Object.keys(tables).flatMap((name) => ['--table', name]);
    const { stdout, stderr } = await tocsinHere(['backtest', 'recipe.xml', file, ...flags], { cwd });
    expect(`${jsonLines(stdout).map(lineOf).join('\n')}\n`).toBe(rest.at(-1));
    expect(stderr).toMatch(/^\d+ records read.*\n(limited.*\n)?$/);
  });
});
