import type { Literal } from './expression.ts';
import type { Environment, ReadableEvent } from './scope.ts';
import { asText, type Value } from '../value.ts';

export type Apply = (args: Value[], event: ReadableEvent | undefined) => Value;

export interface LanguageFunction {
  usage: string;
  summary: string;
  /** The least and the most arguments. */
  takes: [number, number];
  /** Checks the arguments that are written out; the others are undefined. */
  fault?(literals: (Literal | undefined)[]): string | undefined;
  /** Called once for each place where the function is used, so that each can keep what it has compiled. */
  make(environment: Environment, giveUp: (cause: string) => null): Apply;
}

export type Functions = Record<string, LanguageFunction>;

export function attempt<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

/** An argument such as a regular expression is nearly always the same text as last time. */
export function rememberLast<T>(make: (text: string) => T): (value: Value | undefined) => T | undefined {
  let lastText: string | undefined;
  let last: T | undefined;
  return (value = null) => {
    const text = asText(value);
    if (text !== lastText) [lastText, last] = [text, text === undefined ? undefined : attempt(() => make(text))];
    return last;
  };
}
