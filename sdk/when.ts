import { TextError, parseCondition, quote, type Expression } from '../engine/contracts/index.ts';
import { InputError } from './api/index.ts';

/** A receiver's condition, which may be left out or empty. Throws an `InputError` that names the place. */
export function readWhen(when = ''): Expression | undefined {
  try {
    return when.trim() ? parseCondition(when) : undefined;
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new InputError(
      `The condition ${quote(when)} is wrong at character ${error.span.start + 1}: ${error.message}`,
    );
  }
}
