/** The cookbook's page is the one source of the recipes. Its tests run each of them. */
import cookbook from '../../docs/cookbook.md?raw';

export interface Recipe {
  title: string;
  about: string;
  xml: string;
  /** Made-up events, as a file of this kind. */
  events: string;
  format: string;
  tables: { name: string; text: string }[];
}

function readRecipe(section: string): Recipe {
  const [title = '', ...lines] = section.split('```')[0]!.split('\n');
  const blocks = [...section.matchAll(/^```(\w+) ?(.*)\n([^]*?)^```/gm)].map(([, kind, name, text]) => ({
    kind,
    name: name!,
    text: text!,
  }));
  const files = blocks.filter(({ kind }) => kind === 'csv' || kind === 'jsonl');
  const events = files.find(({ name }) => !name)!;
  return {
    title,
    about: lines
      .join(' ')
      .trim()
      .replace(/\[(.*?)\]\(.*?\)/g, '$1'),
    xml: blocks.find(({ kind }) => kind === 'xml')!.text,
    events: events.text,
    format: events.kind!,
    tables: files.filter(({ name }) => name).map(({ name, text }) => ({ name: name.replace(/\.csv$/, ''), text })),
  };
}

export const RECIPES = cookbook
  .split(/\r?\n## /)
  .slice(1)
  .map((section) => readRecipe(section.replaceAll('\r', '')));
