import type { AttributeSpec, Vocabulary } from '../../engine/language/index.ts';

/** The attributes whose values are words that meta-services bring, and where the vocabulary lists those. */
const PROVIDED = new Map<string, 'modes' | 'filters' | 'detectors'>([
  ['notify mode', 'modes'],
  ['subscription filter', 'filters'],
  ['subscription detector', 'detectors'],
]);

/** The values that an attribute can have, if they can be listed. */
export function choicesOf(tag: string, spec: AttributeSpec, vocabulary: Vocabulary): string[] | undefined {
  const list = PROVIDED.get(`${tag} ${spec.name}`);
  if (list) return vocabulary[list].map(({ name }) => name);
  return spec.type === 'boolean' ? ['true', 'false'] : spec.choices;
}
