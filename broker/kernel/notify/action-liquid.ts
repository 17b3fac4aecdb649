/** Liquid that keeps what the author wrote apart from the values, so that each can be escaped for the place where it stands. */
import { Liquid, toValue, type LiquidError, type Template } from 'liquidjs';
import { TextError, messageOf, stringifyJson } from '../../../sdk/internal.ts';

/** Stands for a value in a {@link Skeleton}. */
export const HOLE = '\0';
const MAX_PARSED = 10_000;
/** The other tags read files, or write a value without its escape. */
const TAGS = ['if', 'unless', 'case', 'for', 'break', 'continue', 'assign', 'comment', 'raw', '#'];

/** What the filter `json` gives. It is one JSON value already. */
export class JsonText {
  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export interface Skeleton {
  text: string;
  /** One for each {@link HOLE}. */
  values: unknown[];
}

let engine: Liquid | undefined;
let analyser: Liquid | undefined;
/** Rendering never waits, so one variable can gather them for the one that is under way. */
let values: unknown[] = [];
const parsed = new Map<string, Template[]>();

/** Not before the first use, which is when the command line loads the package. */
function load(): Liquid {
  const made = new Liquid({
    ...{ templates: {}, strictFilters: true, ownPropertyOnly: true, timezoneOffset: 0, locale: 'en-US' },
    ...{ parseLimit: 65_536, renderLimit: 250, memoryLimit: 2 ** 22 },
    outputEscape: (value) => (values.push(toValue(value)), HOLE),
  });
  for (const tag of Object.keys(made.tags)) if (!TAGS.includes(tag)) delete made.tags[tag];
  delete made.filters.raw;
  made.registerFilter('json', (value: unknown) => new JsonText(stringifyJson(toValue(value))));
  return made;
}

function faultOf(error: unknown): TextError {
  const { begin = 0, end = begin } = (error as Partial<LiquidError>).token ?? {};
  const reason = messageOf(error).replace(/, line:\d+, col:\d+$/, '');
  return new TextError(reason.slice(0, 300), begin, end);
}

/** Throws a `TextError`. */
export function parseLiquid(source: string): Template[] {
  if (source.includes(HOLE)) throw new TextError('it holds a NUL character', source.indexOf(HOLE));
  if (parsed.size >= MAX_PARSED) parsed.clear();
  try {
    return parsed.get(source) ?? parsed.set(source, (engine ??= load()).parse(source)).get(source)!;
  } catch (error) {
    throw faultOf(error);
  }
}

/** Throws a `TextError`. */
export function renderLiquid(source: string, variables: object): Skeleton {
  if (!/\{[{%]/.test(source)) return { text: source, values: [] };
  const templates = parseLiquid(source);
  values = [];
  try {
    return { text: engine!.renderSync(templates, variables) as string, values };
  } catch (error) {
    throw faultOf(error);
  }
}

/** The variables that any Liquid reads from outside itself, each as its path so far as that is plain. Throws a `TextError`. */
export function readsOf(source: string): string[][] {
  if (!/\{[{%]/.test(source)) return [];
  try {
    analyser ??= new Liquid({ templates: {}, strictFilters: true, parseLimit: 65_536 });
    return analyser
      .globalVariableSegmentsSync(source, { partials: false })
      .flatMap(([name, inner]) =>
        typeof name === 'string' ? [typeof inner === 'string' ? [name, inner] : [name]] : [],
      );
  } catch (error) {
    throw faultOf(error);
  }
}
