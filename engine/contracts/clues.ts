/** The words without which a text condition cannot be true. An index looks for all of them at once, and tests only what it finds. */
import { likeRuns, regexRuns, wildcardRuns, type Expression } from '../language/index.ts';

/** The subject, or a text inside it, holds the word in some letter case. */
export interface Clue {
  readonly subject: Expression;
  readonly word: string;
}

/** Lower case may add a dot above, and pairs of surrogates and letters such as ß do not change case a unit at a time. */
const isSteady = (character: string): boolean =>
  character.length === 1 && character.toUpperCase().length === 1 && !/[\u0307\u1e9e\ud800-\udfff]/.test(character);

function longestWord(runs: readonly string[]): string {
  let [longest, word] = ['', ''];
  for (const run of runs) {
    for (const character of run) {
      word = isSteady(character) ? word + character : '';
      if (word.length > longest.length) longest = word;
    }
    word = '';
  }
  return longest;
}

/** Each choice is the runs of text that one way of being true needs. */
function oneOf(operand: Expression, choices: (readonly string[])[] | undefined): Clue[] | undefined {
  const subject = operand.kind === 'call' && operand.name === 'lower' ? operand.args[0]! : operand;
  const words = choices?.map(longestWord);
  return words?.every(Boolean) ? words.map((word) => ({ subject, word })) : undefined;
}

const textOf = (part: Expression): string | undefined =>
  part.kind === 'literal' && typeof part.value === 'string' ? part.value : undefined;

export const shortestOf = (clues: readonly Pick<Clue, 'word'>[]): number =>
  clues.reduce((least, { word }) => Math.min(least, word.length), Infinity);

/** If the expression is true, so is one of these. Undefined where there is no such list. */
export function cluesOf(expression: Expression): Clue[] | undefined {
  if (expression.kind === 'like')
    return expression.negated
      ? undefined
      : oneOf(expression.operand, [likeRuns(expression.pattern, expression.escape)]);
  if (expression.kind === 'and' || expression.kind === 'or') {
    const found = expression.operands.map(cluesOf).filter((clues) => clues !== undefined);
    if (expression.kind === 'and') return found.sort((a, b) => shortestOf(b) - shortestOf(a))[0];
    return found.length === expression.operands.length ? found.flat() : undefined;
  }
  if (expression.kind !== 'call' || expression.args.length < 2) return undefined;
  const [subject, texts] = [expression.args[0]!, expression.args.slice(1).map(textOf)];
  if (!texts.every((text) => text !== undefined)) return undefined;
  if (expression.name === 'contains') return oneOf(subject, [texts]);
  if (expression.name === 'wildcard') return oneOf(subject, texts.map(wildcardRuns));
  return expression.name === 'matches' ? oneOf(subject, regexRuns(texts[0]!)) : undefined;
}
