import { InputError, formatProblem, type Problem } from '../contracts/index.ts';

/** Throws for the first error among the problems. */
export function refuse(problems: Problem[]): never {
  const first = problems.find(({ severity }) => severity === 'error')!;
  throw new InputError(formatProblem(first), { line: first.line, column: first.column, problems });
}
