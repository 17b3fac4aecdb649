/** Reads YAML 1.2 as plain data, and remembers where each value stood. */
import { isAlias, isMap, isNode, isScalar, isSeq, parseAllDocuments, visit, type Document } from 'yaml';
import { narrow, problemAt, type Data, type Problem, type Span } from '../../engine/language/index.ts';

/** Keys and positions, from the top of a document down to one value. */
export type YamlPath = readonly PropertyKey[];

/** A mistake at a place in the text. `formatProblem` puts the file's name before it. */
export class YamlError extends Error {
  override readonly name = 'YamlError';

  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export interface YamlDocument {
  readonly data: Data;
  /** An error at the value, or at its key. If the path leads nowhere, it is at the last value that exists. */
  errorAt(path: YamlPath, message: string, part?: 'value' | 'key'): YamlError;
  /** A single value as it was typed, without quotes: `0x10` or `1.10`, where `data` has 16 or 1.1. */
  spellingAt(path: YamlPath): string | undefined;
}

function find(document: Document, path: YamlPath): { key: unknown; value: unknown; isWhole: boolean } {
  let key: unknown;
  let value: unknown = document.contents;
  for (const step of path) {
    const parent = isAlias(value) ? value.resolve(document) : value;
    const pair = isMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && item.key.value === String(step))
      : isSeq(parent) && typeof step === 'number' && step < parent.items.length
        ? { key: undefined, value: parent.items[step] }
        : undefined;
    if (!pair) return { key, value, isWhole: false };
    ({ key, value } = pair);
  }
  return { key, value, isWhole: true };
}

function spanOf(node: unknown): Span {
  const [start = 0, end = start] = (isNode(node) && node.range) || [];
  return { start, end };
}

function toDocument(document: Document, text: string): YamlDocument {
  const refuse = (span: Span, message: string): YamlError => new YamlError(problemAt(text, span, message));
  // An unknown tag, such as the one in `!important`, is only a warning to the library, which then drops it.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw refuse({ start: fault.pos[0], end: fault.pos[1] }, `This is not valid YAML: ${fault.message}.`);
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'bigint') node.value = narrow(node.value);
    },
    Alias(_key, node, around) {
      const target = node.resolve(document);
      if (!target)
        throw refuse(spanOf(node), `There is no anchor &${node.source}. Put text that begins with * in quotes.`);
      if (around.includes(target)) throw refuse(spanOf(node), `*${node.source} stands inside what it names.`);
    },
  });
  let data: Data;
  try {
    data = document.toJS() as Data;
  } catch (error) {
    throw refuse(spanOf(document.contents), `This YAML cannot be read: ${(error as Error).message}.`);
  }
  return {
    data,
    errorAt(path, message, part = 'value') {
      const { key, value, isWhole } = find(document, path);
      return refuse(spanOf(part === 'key' || !isWhole ? (key ?? value) : (value ?? key)), message);
    },
    spellingAt(path) {
      const { value, isWhole } = find(document, path);
      const node = isAlias(value) ? value.resolve(document) : value;
      return isWhole && isScalar(node) ? node.source : undefined;
    },
  };
}

/** Each document of the text that is not empty. Throws a {@link YamlError}. */
export function readYaml(written: string): YamlDocument[] {
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const options = { prettyErrors: false, intAsBigInt: true, stringKeys: true, resolveKnownTags: false };
  return parseAllDocuments(text, options)
    .map((document) => toDocument(document, text))
    .filter(({ data }) => data !== null);
}
