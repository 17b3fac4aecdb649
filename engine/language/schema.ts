/** The language as an XML Schema, for editors and other tools. It knows the shape; `check` also knows the meaning. */
import { isAction, type Element } from './syntax/element.ts';
import { printXml } from './syntax/print-xml.ts';
import { attributesOf, type AttributeSpec, type Provided, type TagSpec, type Vocabulary } from './vocabulary.ts';

const PATTERNS: Partial<Record<AttributeSpec['type'], string>> = {
  duration: String.raw`(\d+(\.\d+)?|\.\d+) ?(ms|s|m|h|d)`,
  period: String.raw`(\d+(\.\d+)?|\.\d+) ?(ms|s|m|h|d)|hour|day|week|month`,
  range: String.raw`\d+(\+|-\d+)?`,
  name: String.raw`[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.\-]{0,99}`,
  topic: '[^+#]+',
  boolean: 'true|false',
};

const xs = (name: string, attributes: Record<string, string> = {}, ...children: Element[]): Element => ({
  tag: `xs:${name}`,
  attributes,
  children,
});
const note = (text: string): Element => xs('annotation', {}, { ...xs('documentation'), text });
const runs = ({ stopped }: Provided): boolean => !stopped;

function typeOf({ type, choices, min = 1, max }: AttributeSpec): Element {
  const pattern = PATTERNS[type];
  const facets =
    type === 'count'
      ? [
          xs('minInclusive', { value: `${min}` }),
          ...(max === undefined ? [] : [xs('maxInclusive', { value: `${max}` })]),
        ]
      : (choices?.map((value) => xs('enumeration', { value })) ?? [
          pattern ? xs('pattern', { value: pattern }) : xs('minLength', { value: '1' }),
        ]);
  return xs('simpleType', {}, xs('restriction', { base: type === 'count' ? 'xs:integer' : 'xs:token' }, ...facets));
}

class SchemaWriter {
  private readonly tags: TagSpec[];

  constructor(private readonly vocabulary: Vocabulary) {
    this.tags = vocabulary.tags.filter(runs);
  }

  write(): Element {
    const nodes = this.tags.filter(({ place, name }) => place === 'pattern' && name !== 'not');
    const group = xs(
      'group',
      { name: 'node' },
      xs('choice', {}, ...nodes.map(({ name }) => xs('element', { ref: name }))),
    );
    return xs(
      'schema',
      { 'xmlns:xs': 'http://www.w3.org/2001/XMLSchema' },
      group,
      ...this.tags.map((tag) => this.element(tag)),
    );
  }

  private element(tag: TagSpec): Element {
    // One declaration serves an <event> wherever it stands.
    const parents = [undefined, ...this.tags.map(({ name }) => name)];
    const specs = parents.flatMap((parent) => attributesOf(tag, this.vocabulary, parent));
    const attributes = [...new Map(specs.map((spec) => [spec.name, spec])).values()]
      .filter(runs)
      .map((spec) => this.attribute(tag, spec));
    // An event's text may be its topic, and an action's is its body.
    const content =
      tag.name === 'event' || isAction(tag.name)
        ? [xs('simpleContent', {}, xs('extension', { base: 'xs:string' }, ...attributes))]
        : [...this.children(tag), ...attributes];
    return xs('element', { name: tag.name }, note(tag.summary), xs('complexType', {}, ...content));
  }

  private attribute(tag: TagSpec, spec: AttributeSpec): Element {
    const { modes, filters, detectors } = this.vocabulary;
    const offered =
      tag.place === 'frame' ? { mode: modes, filter: filters, detector: detectors }[spec.name] : undefined;
    const names = offered
      ?.filter(runs)
      .flatMap(({ name, service = name }) => (spec.name === 'mode' ? [name] : [name, service]));
    const required = spec.required && tag.name !== 'event';
    const type = typeOf(names?.length ? { ...spec, choices: names } : spec);
    return xs('attribute', { name: spec.name, ...(required && { use: 'required' }) }, note(spec.summary), type);
  }

  private children({ name, children }: TagSpec): Element[] {
    const any = { minOccurs: '0', maxOccurs: 'unbounded' };
    const node = xs('group', { ref: 'node' });
    if (name === 'subscription') {
      const notify = xs('element', { ref: 'notify', ...any });
      return [xs('sequence', {}, notify, node, notify)];
    }
    if (name === 'notify') {
      return [
        xs(
          'choice',
          any,
          ...this.tags.filter(({ place }) => place === 'notify').map((tag) => xs('element', { ref: tag.name })),
        ),
      ];
    }
    if (!children) return [];
    const allowed = children.onlyEvents
      ? [xs('element', { ref: 'event' })]
      : name === 'seq'
        ? [node, xs('element', { ref: 'not' })]
        : [node];
    return [xs('choice', { minOccurs: `${children.min}`, maxOccurs: `${children.max ?? 'unbounded'}` }, ...allowed)];
  }
}

/** It has the tags of the services that run, in lower case. */
export function printSchema(vocabulary: Vocabulary): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n${printXml(new SchemaWriter(vocabulary).write())}`;
}
