/** For logs, whose senders disagree on whether a field is a number or text, one value or a list, flat or nested. */
import { spellingIn } from '../spelling.ts';
import { toText } from '../value-text.ts';
import { asText, isRecord, type Value } from '../value.ts';
import type { Functions } from './function.ts';
import { foldCase } from './like.ts';
import { compileWildcard, wildcardFault } from './wildcard.ts';

/** The value, or all those inside it, as text. */
export function textsOf(value: Value, found: string[] = []): string[] {
  if (Array.isArray(value)) for (const item of value) textsOf(item, found);
  else if (isRecord(value)) for (const name in value) textsOf(value[name] ?? null, found);
  else if (value !== null) found.push(toText(value));
  return found;
}

/** All that a name reaches. Each of its dots may stand in a field's name, or between two. */
function reach(value: Value, name: string, found: Value[] = []): Value[] {
  if (Array.isArray(value)) for (const item of value) reach(item, name, found);
  if (!isRecord(value)) return found;
  for (let end = 0; end >= 0;) {
    end = name.indexOf('.', end + 1);
    const head = end < 0 ? name : name.slice(0, end);
    for (const spelling of head === '*' ? Object.keys(value) : [spellingIn([value], head)]) {
      if (spelling === undefined) continue;
      const inner = value[spelling] ?? null;
      if (end < 0) found.push(inner);
      else reach(inner, name.slice(end + 1), found);
    }
  }
  return found;
}

const reached = ([record = null, name = null]: Value[]): Value[] => (name === null ? [] : reach(record, toText(name)));

export const OF_SEARCHES: Functions = {
  wildcard: {
    usage: "wildcard(value, 'a*', '*b?', ...)",
    summary: 'Whether the value, or one inside it, fits one of the patterns, in any case; never NULL',
    takes: [2, Infinity],
    fault: ([, ...patterns]) => patterns.map(wildcardFault).find(Boolean),
    make() {
      let tests: ((folded: string) => boolean)[] | undefined;
      const fits = (text: string): boolean => {
        const folded = foldCase(text);
        return tests!.some((test) => test(folded));
      };
      return (args) => {
        tests ??= args.slice(1).map((pattern) => compileWildcard(asText(pattern)!));
        return textsOf(args[0]!).some(fits);
      };
    },
  },
  texts: {
    usage: 'texts(value)',
    summary: 'A list of the value, or of all those inside it, as text',
    takes: [1, 1],
    make: () => (args) => textsOf(args[0]!),
  },
  pick: {
    usage: "pick($data, 'source.ip')",
    summary: 'The field with a dotted name, whether it is flat or nested; a list if there are several',
    takes: [2, 2],
    make: () => (args) => {
      const values = reached(args).filter((value) => value !== null);
      return values.length > 1 ? values : (values[0] ?? null);
    },
  },
  has: {
    usage: "has($data, 'source.ip')",
    summary: 'Whether there is such a field, even one that is null',
    takes: [2, 2],
    make: () => (args) => reached(args).length > 0,
  },
};
