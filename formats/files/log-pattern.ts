import { InputError, compileRegex, messageOf, type Regex } from '../../engine/contracts/index.ts';

/** A line's fields, in which empty text is no value. Undefined if the line does not fit. */
export type LineParser = (line: string) => Record<string, string> | undefined;

/** It takes time in proportion to the line, whatever a stranger has got into the log. Throws an `InputError`. */
export function compileLogPattern(pattern: string): LineParser {
  let expression: Regex;
  try {
    expression = compileRegex(pattern);
  } catch (error) {
    throw new InputError(`The pattern cannot be read: ${messageOf(error).replace('error parsing regexp: ', '')}.`);
  }
  const groups = Object.entries(expression.namedGroups);
  if (!groups.length) throw new InputError('The pattern has no named group. Write each field like (?<level>\\w+).');
  return (line) => {
    const found = expression.find(line);
    return found && Object.fromEntries(groups.map(([name, index]) => [name, found[index] ?? '']));
  };
}
