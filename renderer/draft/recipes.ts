/** The cookbook's page is the one source of the recipes. Its tests run each of them. */
import cookbook from '../../docs/cookbook.md?raw';

const TESTS = import.meta.glob<string>('../../examples/cookbook/*.test.yaml', {
  query: '?raw',
  import: 'default',
  eager: true,
});

export interface Recipe {
  title: string;
  about: string;
  xml: string;
  /** Made-up events, as a file of this kind. */
  events: string;
  format: string;
  tables: { name: string; text: string }[];
  tests: string | undefined;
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
  const xml = blocks.find(({ kind }) => kind === 'xml')!.text;
  return {
    title,
    xml,
    tests: TESTS[`../../examples/cookbook/${/id="(.*?)"/.exec(xml)![1]}.test.yaml`]?.replace(/^#.*\n/gm, ''),
    about: lines
      .join(' ')
      .trim()
      .replace(/\[(.*?)\]\(.*?\)/g, '$1'),
    events: events.text,
    format: events.kind!,
    tables: files.filter(({ name }) => name).map(({ name, text }) => ({ name: name.replace(/\.csv$/, ''), text })),
  };
}

export const RECIPES = cookbook
  .split(/\r?\n## /)
  .slice(1)
  .map((section) => readRecipe(section.replaceAll('\r', '')));
