/**
 * The template by which an operator is read back in words: `{when} on {$children}[ for {for}]`.
 *
 * - `{name}` is an attribute, said as suits its type. `{name:noun}` counts a noun: "1 time", "3 times".
 * - `{$children}` names the children: "a and b". `{$clauses}` tells them in full: "a arrives and b arrives".
 *   `{$steps}` tells them in order: "a, then b".
 * - What stands in `[ ]` is left out if an attribute in it is not given, or is zero.
 */
import type { TagSpec } from './vocabulary.ts';
import { listWords } from './words.ts';

const PLACEHOLDER = /\{([^{}:]*)(?::([^{}]*))?\}/g;
const OPTIONAL_OR_PLAIN = /\[([^[\]]*)\]|[^[\]]+/g;

export interface TemplateValues {
  isSet(name: string): boolean;
  say(name: string, noun: string | undefined): string;
}

const namesIn = (template: string): string[] => [...template.matchAll(PLACEHOLDER)].map(([, name]) => name!);

export function fillSentence(template: string, values: TemplateValues): string {
  return template.replace(OPTIONAL_OR_PLAIN, (part, optional?: string) =>
    optional !== undefined && !namesIn(optional).every((name) => values.isSet(name))
      ? ''
      : (optional ?? part).replace(PLACEHOLDER, (_, name: string, noun?: string) => values.say(name, noun)),
  );
}

/** What is wrong with a template, and how to mend it. */
export function sentenceFault(template: string, { attributes }: Pick<TagSpec, 'attributes'>): string | undefined {
  const known = [...attributes.map(({ name }) => name), '$children', '$clauses', '$steps'];
  const unknown = namesIn(template).find((name) => !known.includes(name));
  if (unknown !== undefined) return `{${unknown}} is unknown. Use ${listWords(known.map((name) => `{${name}}`))}`;
  const rest = fillSentence(template, { isSet: () => true, say: () => '' });
  return /[[\]{}]/.test(rest) ? 'Close each [ and {, and put no [ ] inside another' : undefined;
}
