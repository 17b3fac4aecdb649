/** Something wrong, or doubtful, in a subscription. The message says what, and how to mend it. */
export interface Problem {
  severity: 'error' | 'warning';
  message: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  /** Child positions from the root element down to the one at fault, so that a canvas can mark it. */
  path?: number[];
  attribute?: string;
}

/** A stretch of text, as offsets. */
export interface Span {
  start: number;
  end: number;
}

/** Text that cannot be read. Whoever knows where that text stands turns it into a {@link Problem}. */
export class TextError extends Error {
  override readonly name = 'TextError';
  readonly span: Span;

  constructor(message: string, start = 0, end = start + 1) {
    super(message);
    this.span = { start, end };
  }
}

function lineAndColumn(text: string, offset: number): [number, number] {
  const lines = text.slice(0, offset).split('\n');
  return [lines.length, lines.at(-1)!.length + 1];
}

export function problemAt(text: string, span: Span, message: string): Problem {
  const [line, column] = lineAndColumn(text, span.start);
  const [endLine, endColumn] = lineAndColumn(text, span.end);
  return { severity: 'error', message, line, column, endLine, endColumn };
}

/** `file:line:column: message`, the form that editors and terminals turn into links. */
export function formatProblem(problem: Problem, file?: string): string {
  const place = file ? `${file}:${problem.line}:${problem.column}` : `line ${problem.line}, column ${problem.column}`;
  return `${place}: ${problem.severity === 'warning' ? 'warning: ' : ''}${problem.message}`;
}
