/** The results of tests, for people and as JUnit's XML. */
import type { TestFailure, TestResult } from '../../broker/features/analysis/api/index.ts';
import { printXml, type Element } from '../../engine/language/index.ts';

/** With an `error`, the file or what it names could not be read, and none of its tests has a result. */
export interface FileResult {
  file: string;
  seconds: number;
  results: TestResult[];
  error?: string;
}

function linesOfFailure(file: string, { line, column, message, expected, got, why }: TestFailure): string[] {
  return [
    `${file}:${line}:${column}: ${message}`,
    ...(expected ? [`  - ${expected}`] : []),
    ...(got ? [`  + ${got}`] : []),
    ...(why.length ? ['  Why:', ...why.map((reason) => `    ${reason}`)] : []),
  ];
}

const linesOfTest = (file: string, { failures, notes }: TestResult): string[] => [
  ...failures.flatMap((failure) => linesOfFailure(file, failure)),
  ...notes,
];

export function linesOf({ file, results, error }: FileResult): string[] {
  if (error) return [`ERROR ${file}`, `  ${error}`];
  return results.flatMap((result) => [
    `${result.failures.length ? 'FAIL' : 'ok  '}  ${file}: ${result.name}`,
    ...linesOfTest(file, result).map((line) => `      ${line}`),
  ]);
}

/** XML 1.0 has no way to write these. */
const writable = (text: string): string => text.replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');

function element(tag: string, values: Record<string, string | number>, inside: Element[] | string = []): Element {
  const attributes = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, writable(String(value))]));
  return typeof inside === 'string'
    ? { tag, attributes, children: [], text: writable(inside) }
    : { tag, attributes, children: inside };
}

export function countsOf(files: FileResult[]): { tests: number; failures: number; errors: number } {
  const [results, errors] = [files.flatMap((each) => each.results), files.filter(({ error }) => error).length];
  return { tests: results.length + errors, failures: results.filter(({ failures }) => failures.length).length, errors };
}

export function junitOf(files: FileResult[]): string {
  const suites = files.map((each) => {
    const { file, seconds, results, error } = each;
    const cases = results.map((result) => {
      const failures = result.failures
        .slice(0, 1)
        .map(({ message }) => element('failure', { message }, linesOfTest(file, result).join('\n')));
      return element('testcase', { name: result.name, classname: file, file, line: result.line }, failures);
    });
    if (error)
      cases.push(element('testcase', { name: file, classname: file, file }, [element('error', { message: error })]));
    return element('testsuite', { name: file, ...countsOf([each]), time: seconds.toFixed(3) }, cases);
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n${printXml(element('testsuites', { name: 'tocsin', ...countsOf(files) }, suites))}`;
}
