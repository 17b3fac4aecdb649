/** What can be typed at a place in the XML. It knows nothing of Monaco, and works on text that is not yet well-formed. */
import type { FieldInfo } from '../../../sdk/api/index.ts';
import {
  AGGREGATES,
  CALENDAR_UNITS,
  FORMS,
  FUNCTIONS,
  attributesOf,
  escapeXmlAttribute,
  findTag,
} from '../../../engine/language/index.ts';
import type { AttributeSpec, TagSpec, Vocabulary } from '../../../engine/language/index.ts';
import { choicesOf } from '../../draft/choices.ts';

export interface Completion {
  kind: 'tag' | 'attribute' | 'value' | 'field' | 'function';
  label: string;
  detail?: string;
  /** In snippet syntax. Without it the label is put in as it is. */
  snippet?: string;
}

export interface Completions {
  /** How many characters before the cursor an accepted one replaces. */
  typed: number;
  items: Completion[];
}

/** What the broker has seen. Without a topic filter, `fields` gives those of the whole draft. */
export interface Known {
  topics(search: string): Promise<string[]>;
  fields(filter?: string): Promise<Pick<FieldInfo, 'name' | 'type'>[]>;
}

const NONE: Completions = { typed: 0, items: [] };
const WHOLE_TAG = /<!--[^]*?-->|<(\/?)([\w-]+)(?:"[^"<]*"|'[^'<]*'|[^"'<>])*>/g;
const ATTRIBUTE = /([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/g;

const lengthAtEnd = (pattern: RegExp, text: string): number => pattern.exec(text.slice(-200))![0].length;

function innermostOpen(text: string): string | undefined {
  const open: string[] = [];
  for (const [whole, closing, name] of text.matchAll(WHOLE_TAG)) {
    if (closing) open.pop();
    else if (name && !whole.endsWith('/>')) open.push(name.toLowerCase());
  }
  return open.at(-1);
}

function fitsInside(parent: string | undefined, { name, place }: TagSpec): boolean {
  if (parent === undefined) return name === 'subscription';
  if (parent === 'notify') return place === 'notify';
  return place === 'pattern' || (parent === 'subscription' && name === 'notify');
}

function tagCompletion({ name, summary, attributes, children, place }: TagSpec): Completion {
  const needed = attributes.filter(({ required }) => required).map((spec, index) => ` ${spec.name}="$${index + 1}"`);
  const end = children || place === 'frame' ? `>\n\t$0\n</${name}>` : '/>';
  return { kind: 'tag', label: name, detail: summary, snippet: name + needed.join('') + end };
}

function readableNames(seen: Pick<FieldInfo, 'name' | 'type'>[]): Completion[] {
  const fields = new Map(seen.map(({ name, type }) => [name, type]));
  return [
    ...[...fields].map(([name, type]): Completion => ({
      kind: 'field',
      label: escapeXmlAttribute(name),
      detail: type,
    })),
    ...[...FUNCTIONS, ...Object.entries({ ...AGGREGATES, ...FORMS })].map(
      ([label, { usage, summary }]): Completion => ({
        kind: 'function',
        label,
        detail: `${usage}. ${summary}`,
        snippet: `${label}($0)`,
      }),
    ),
    {
      kind: 'function',
      label: 'CASE',
      detail: 'CASE WHEN a THEN x ELSE y END',
      snippet: 'CASE WHEN $1 THEN $2 ELSE $3 END',
    },
  ];
}

async function valueCompletions(
  spec: AttributeSpec,
  choices: string[] | undefined,
  value: string,
  filter: string | undefined,
  known: Known,
): Promise<Completions> {
  if (['condition', 'expression', 'keys'].includes(spec.type)) {
    return { typed: lengthAtEnd(/\w*$/, value), items: readableNames(await known.fields(filter)) };
  }
  const labels =
    spec.type === 'topic-filter'
      ? (await known.topics(value)).map(escapeXmlAttribute)
      : (choices ??
        [
          spec.example ?? [],
          spec.type === 'period' ? CALENDAR_UNITS : spec.type === 'range' ? ['1+', '2+', '0-1'] : [],
        ].flat());
  return { typed: value.length, items: labels.map((label) => ({ kind: 'value', label })) };
}

/** `before` is all the text up to the cursor. */
export async function complete(before: string, vocabulary: Vocabulary, known: Known): Promise<Completions> {
  const start = before.lastIndexOf('<');
  const [, closing, name = '', rest = ''] = /^<(\/?)([\w-]*)([^]*)$/.exec(before.slice(start)) ?? [];
  if (closing === undefined) return NONE;
  if (rest === '') {
    const parent = innermostOpen(before.slice(0, start));
    const tags = vocabulary.tags.filter((tag) => fitsInside(parent, tag)).map(tagCompletion);
    const ends: Completion[] = parent ? [{ kind: 'tag', label: parent, snippet: `${parent}>` }] : [];
    return { typed: name.length, items: closing ? ends : tags };
  }

  const tag = findTag(vocabulary, name.toLowerCase());
  if (!tag || closing) return NONE;
  const specs = attributesOf(tag, vocabulary, innermostOpen(before.slice(0, start)));
  const given = new Map([...rest.matchAll(ATTRIBUTE)].map(([, name, double, single]) => [name, double ?? single]));
  const unfinished = rest.replace(ATTRIBUTE, '');
  const [, attribute, value] = /^\s*([\w-]+)\s*=\s*["']([^]*)$/.exec(unfinished) ?? [];
  if (value !== undefined) {
    const spec = specs.find((each) => each.name === attribute);
    return spec
      ? valueCompletions(spec, choicesOf(tag.name, spec, vocabulary), value, given.get('topic'), known)
      : NONE;
  }
  if (!/^\s+[\w-]*$/.test(unfinished) || /["']$/.test(rest)) return NONE;
  const items = specs
    .filter((spec) => !given.has(spec.name))
    .map(({ name, summary }): Completion => ({
      kind: 'attribute',
      label: name,
      detail: summary,
      snippet: `${name}="$1"`,
    }));
  return { typed: lengthAtEnd(/[\w-]*$/, rest), items };
}
