import { RE2JS } from 're2js';
import { InputError, messageOf } from '../api/index.ts';

const MAX_PATTERN_LENGTH = 4096;

/** A line's fields, in which empty text is no value. Undefined if the line does not fit. */
export type LineParser = (line: string) => Record<string, string> | undefined;

/** RE2 takes time in proportion to the line, whatever a stranger has got into the log. Throws an `InputError`. */
export function compileLogPattern(pattern: string): LineParser {
  let expression: RE2JS;
  try {
    if (pattern.length > MAX_PATTERN_LENGTH) throw new Error(`it has more than ${MAX_PATTERN_LENGTH} characters`);
    expression = RE2JS.compile(pattern);
  } catch (error) {
    throw new InputError(`The pattern cannot be read: ${messageOf(error).replace('error parsing regexp: ', '')}.`);
  }
  const groups = Object.entries(expression.namedGroups());
  if (!groups.length) throw new InputError('The pattern has no named group. Write each field like (?<level>\\w+).');
  return (line) => {
    const matcher = expression.matcher(line);
    return matcher.find()
      ? Object.fromEntries(groups.map(([name, index]) => [name, matcher.group(index) ?? '']))
      : undefined;
  };
}
