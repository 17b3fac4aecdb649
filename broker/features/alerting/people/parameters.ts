/** What a recipient gives for an offer's parameters. It is data from first to last, and never part of a condition's text. */
import {
  InputError,
  listWords,
  quote,
  readNumber,
  suggest,
  type OfferSettings,
  type Parameter,
  type ParameterValues,
} from '../../../../sdk/internal.ts';

const LONGEST_TEXT = 200;

export function usageOf({ number, parameters }: OfferSettings): string {
  const words = parameters.map((each) => (each.default === undefined ? each.name : `[${each.name}]`).toUpperCase());
  return ['SUB', number, ...words].join(' ');
}

export function readValue(parameter: Parameter, given: string | number): string | number {
  const { name, label, type, min, max, choices, upperCase } = parameter;
  const text = String(given).trim();
  const refuse = (fault: string): never => {
    throw new InputError(`${label || name} ${fault}.`);
  };
  if (type === 'number') {
    // A comma before three digits may be either mark, and is refused.
    const number = Number(
      readNumber(text.replace(/%$/, '').replace(/,(?=\d{1,2}$)/, '.')) ??
        refuse(`must be a number, not ${quote(text)}`),
    );
    if (min !== undefined && number < min) refuse(`must be ${min} or more`);
    return max !== undefined && number > max ? refuse(`can be ${max} at most`) : number;
  }
  if (!text || text.length > LONGEST_TEXT || /\p{Cc}/u.test(text))
    refuse(`must be one line of up to ${LONGEST_TEXT} characters`);
  if (!choices?.length) return upperCase ? text.toUpperCase() : text;
  const hint = (): string => (choices.length > 10 ? 'It is not on the list' : `Use ${listWords(choices)}`);
  return (
    choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ??
    refuse(`cannot be ${quote(text)}. ${hint()}`)
  );
}

/** Those that are given, checked, in the order of the parameters. With `whole`, all of them, with the defaults. */
export function readValues(offer: OfferSettings, given: ParameterValues, whole = true): ParameterValues {
  const names = offer.parameters.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new InputError(`Offer ${offer.number} has no parameter ${quote(unknown)}. ${suggest(unknown, names)}`);
  return Object.fromEntries(
    offer.parameters.flatMap((parameter) => {
      const own =
        Object.hasOwn(given, parameter.name) && given[parameter.name] !== '' ? given[parameter.name] : undefined;
      const value = own ?? (whole ? parameter.default : undefined);
      if (value !== undefined) return [[parameter.name, readValue(parameter, value)]];
      if (whole) throw new InputError(`${parameter.label || parameter.name} is missing.`);
      return [];
    }),
  );
}

/** Values by position, as in a text or a cell. */
export function nameValues({ number, parameters }: OfferSettings, words: readonly string[]): ParameterValues {
  if (words.length > parameters.length)
    throw new InputError(`That is too many values for ${number}. Put quotes around one that has a space.`);
  return Object.fromEntries(words.map((word, index) => [parameters[index]!.name, word]));
}

/** The words of each part between semicolons. Quotes, straight or as a phone curls them, keep a word together. */
export function splitWords(text: string): string[][] {
  const parts: string[][] = [[]];
  for (const [word, quoted] of text.matchAll(/["“„]((?:""|[^"“”])*)["”“]|;|[^\s;]+/g)) {
    if (word === ';') parts.push([]);
    else parts.at(-1)!.push(quoted?.replaceAll('""', '"') ?? word);
  }
  return parts.filter((words) => words.length);
}

export function joinWords(words: readonly (string | number)[]): string {
  return words
    .map((word) => (/[\s;"“„]/.test(String(word)) ? `"${String(word).replaceAll('"', '""')}"` : word))
    .join(' ');
}

/** Equal for two choices of an offer when the one replaces the other. */
export function identityOfChoice({ parameters }: OfferSettings, values: ParameterValues): string {
  return JSON.stringify(parameters.flatMap((each) => (each.default === undefined ? [values[each.name]] : [])));
}
