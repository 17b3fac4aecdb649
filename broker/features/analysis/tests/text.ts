/** The text of a file of tests: reading it with errors at their places, and adding to it. */
import { Document, isSeq, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { YamlError, readYaml, type YamlDocument, type YamlPath } from '../../../../formats/yaml/read.ts';
import { InputError, closest, formatProblem, isRecord, quote, type Problem } from '../../../../sdk/internal.ts';
import { TestFile, WORDS, type Test } from './format.ts';

export class TestText {
  readonly suite: TestFile;
  private readonly document: YamlDocument;

  /** Throws an `InputError` with the place. */
  constructor(
    text: string,
    private readonly file?: string,
  ) {
    try {
      const [first, second] = readYaml(text);
      if (second) throw second.errorAt([], 'A file has one document of tests. Put this one in a file of its own.');
      if (!first) throw this.placed({ ...NOWHERE, message: 'It has no tests. Begin with "tests:".' });
      if (!isRecord(first.data))
        throw first.errorAt([], 'This is no file of tests. Those are YAML, and have "tests:".');
      this.document = first;
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const { line, message } = error.problem;
      const isShorthand = /^subscription: *\[/.test(text.split('\n')[line - 1] ?? '');
      throw this.placed({
        ...error.problem,
        message: isShorthand ? `${message} Put this shorthand in quotes.` : message,
      });
    }
    const { data, error } = TestFile.safeParse(this.document.data, { reportInput: true });
    // A misspelt name also leaves the right one missing, and is the better thing to tell.
    if (error) throw this.refusalOf(error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!);
    this.suite = data;
  }

  refusal(path: YamlPath, message: string, part?: 'key'): InputError {
    return this.placed(this.document.errorAt(path, message, part).problem);
  }

  placeOf(path: YamlPath, part: 'key' | 'value' = 'key'): Pick<Problem, 'line' | 'column'> {
    const { line, column } = this.document.errorAt(path, '', part).problem;
    return { line, column };
  }

  /** A key such as 007 or 1.10 is text, which as a number would be another. */
  spellingAt(path: YamlPath): string | undefined {
    return this.document.spellingAt(path);
  }

  private placed(problem: Problem): InputError {
    return new InputError(formatProblem(problem, this.file), { line: problem.line, column: problem.column });
  }

  private refusalOf(issue: z.core.$ZodIssue): InputError {
    const { path, message } = issue;
    if (issue.code === 'unrecognized_keys') {
      const [name = ''] = issue.keys;
      const likely = closest(name, WORDS);
      const holder = { events: 'data', matches: 'fields' }[String(path.at(-2))];
      const otherwise = holder ? `If it is a field, put it in ${holder}.` : 'Remove it.';
      const mend = likely === name ? 'It belongs at another level.' : likely ? `Did you mean ${likely}?` : otherwise;
      return this.refusal([...path, name], `${quote(name)} has no meaning here. ${mend}`, 'key');
    }
    const name = path.findLast((step) => typeof step === 'string');
    const what =
      issue.input === undefined && issue.code === 'invalid_type' ? `${name} is missing. ` : name ? `In ${name}: ` : '';
    return this.refusal(
      path,
      `${what}${message.replace(/^Invalid input: e(.*), received undefined/, 'E$1').replace(/^Invalid input: /, '')}.`,
    );
  }
}

const NOWHERE = { severity: 'error', line: 1, column: 1, endLine: 1, endColumn: 1 } as const;
const LAYOUT = { lineWidth: 0, aliasDuplicateObjects: false };

/** With each event, match and row on one line. */
export function printTests(suite: TestFile): string {
  return tidied(new Document(suite, LAYOUT)).toString(LAYOUT);
}

function tidied(document: Document): Document {
  visit(document, {
    Map(key, node) {
      if (typeof key === 'number' && !node.has('matches')) node.flow = true;
    },
  });
  return document;
}

/** The comments and the order of what was there stay. */
export function withTest(text: string, test: Test): string {
  if (!text.trim()) return printTests({ tests: [test] });
  const { length } = new TestText(text).suite.tests;
  const document = parseDocument(text, { intAsBigInt: true });
  const list = document.get('tests');
  if (!isSeq(list)) throw new InputError('Its tests are no plain list, so none can be added.');
  list.items[length] = tidied(new Document(test, LAYOUT)).contents;
  return document.toString(LAYOUT);
}
