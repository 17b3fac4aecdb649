/** Liquid reads a variable that does not exist as nothing, and says nothing of it. */
import { closest, type Match } from '../../../../sdk/internal.ts';
import { readsOf } from '../../../kernel/notify/action-liquid.ts';
import type { Wordings } from '../api/index.ts';

const OF_A_MATCH = [
  ...(['id', 'subscription', 'topic', 'time', 'key', 'fields', 'events', 'cleared'] satisfies (keyof Match)[]),
  'event',
];
const OF_A_MESSAGE = ['param', 'reason', 'business', 'channel', 'offer', 'count', 'matches'];
const OF_A_RECIPIENT = ['recipient', 'zone', 'links', 'code'];

export const VARIABLES = {
  title: OF_A_MATCH,
  action: [...OF_A_MATCH, 'severity', 'title'],
  template: [...OF_A_MATCH, ...OF_A_MESSAGE, ...OF_A_RECIPIENT],
};

/** A sentence for each variable that is not `known`. `fields` are the match's, where those are known. Throws a `TextError`. */
export function unknownVariables(source: string, known: string[], fields?: string[]): string[] {
  const sentences = readsOf(source).flatMap(([name = '', inner]) => {
    const isField = name === 'fields' && fields !== undefined && inner !== undefined && inner !== 'size';
    if (isField ? fields.includes(inner) : known.includes(name)) return [];
    const field = closest(isField ? inner : name, fields ?? []);
    const likely = (!isField && closest(name, known)) || (field && `fields.${field}`);
    const otherwise = isField ? 'Add a <field> of that name.' : `For a field of the event, write event.${name}.`;
    return `There is no variable ${isField ? `fields.${inner}` : name}, so it is empty. ${likely ? `Did you mean ${likely}?` : otherwise}`;
  });
  return [...new Set(sentences)];
}

/** Of a template that compiles. */
export const templateWarnings = (wordings: Wordings): string[] =>
  Object.entries(wordings).flatMap(([wording, parts]) =>
    Object.entries(parts).flatMap(([part, source]) =>
      unknownVariables(source, VARIABLES.template).map((sentence) => `In the ${part} for ${wording}: ${sentence}`),
    ),
  );
