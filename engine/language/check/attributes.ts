import { parseCondition, parseExpression, parseExpressions, type AliasScope } from '../condition/parse.ts';
import { formatDuration, parseDuration } from '../duration.ts';
import { parseJson } from '../json.ts';
import { TextError } from '../problem.ts';
import type { Range, Setting, Settings } from '../subscription.ts';
import { isAction, type Element } from '../syntax/element.ts';
import { topicFault, topicFilterFault } from '../topic.ts';
import { toText } from '../value-text.ts';
import type { Data } from '../value.ts';
import { attributesOf, type AttributeSpec, type TagSpec } from '../vocabulary.ts';
import { closest, listWords, quote, suggest } from '../words.ts';
import { CALENDAR_UNITS, isZone } from '../zone.ts';
import type { Checker } from './checker.ts';

export const NAME_RULE = 'Use up to 100 letters, digits, "_", "." and "-", and start with a letter, a digit or "_".';
const MAX_COUNT = 1_000_000_000;

export function isName(text: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,99}$/u.test(text);
}

/** A condition's meaning depends on the aliases around it, but only before a dot or inside a call. */
function keyOf(condition: string, { readable, unreadable, ...rest }: AliasScope): string {
  const aliases = /[.(]/.test(condition) ? [readable && [...readable], [...(unreadable?.keys() ?? [])], rest] : [];
  return JSON.stringify([condition, ...aliases]);
}

function readKeyList(written: string, refuse: (message: string) => never): Setting {
  const text = written.trim();
  if (text.startsWith('table:')) {
    const name = text.slice('table:'.length).trim();
    // As a lookup, it is seen by all that guards and follows the tables that a subscription reads.
    if (isName(name)) return { kind: 'call', name: 'lookup', args: [{ kind: 'literal', value: name }] };
    return refuse(`${quote(name)} is not the name of a table. ${NAME_RULE}`);
  }
  if (!text.startsWith('[')) return text.split(/\s+/);
  const items = parseJson(written) as Data[];
  if (items.some((item) => typeof item === 'object')) refuse('List the keys as texts or numbers, as in ["a b", 7].');
  return items.map(toText);
}

/** Reads one value as its type. Throws a {@link TextError}. */
function readSetting({ parsed }: Checker, spec: AttributeSpec, written: string, scope: AliasScope): Setting {
  const text = written.trim();
  const refuse = (message: string): never => {
    throw new TextError(message, 0, written.length);
  };
  const inRange = (number: number, show: (bound: number) => string): number => {
    const { min = 1, max = Infinity } = spec;
    if (number < min) refuse(`${spec.name} must be at least ${show(min)}.`);
    return number > max ? refuse(`${spec.name} can be ${show(max)} at most.`) : number;
  };
  const oneOf = (choices: string[]): string =>
    choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ??
    refuse(`${spec.name} cannot be ${quote(text)}. ${suggest(text, choices)}`);

  if (text === '' && !spec.type.startsWith('topic')) {
    refuse(`${spec.name} is empty. Give it a value${spec.required ? '' : ', or remove it'}.`);
  }
  switch (spec.type) {
    case 'text':
      return text;
    case 'name':
      return isName(text) ? text : refuse(`${quote(text)} is not a name. ${NAME_RULE}`);
    case 'topic':
    case 'topic-filter': {
      const fault = spec.type === 'topic' ? topicFault(text) : topicFilterFault(text);
      return fault ? refuse(`The topic ${fault}.`) : text;
    }
    case 'duration':
      return inRange(parseDuration(written), formatDuration);
    case 'period': {
      const unit = CALENDAR_UNITS.find((each) => each === text.toLowerCase());
      if (!unit && /^\p{L}/u.test(text))
        refuse(
          `${spec.name} cannot be ${quote(text)}. Write a duration such as 5m, or ${listWords([...CALENDAR_UNITS])}.`,
        );
      return unit ?? inRange(parseDuration(written), formatDuration);
    }
    case 'range': {
      const [, least, plus, most = least] = /^(\d{1,9})(?:(\+)|-(\d{1,9}))?$/.exec(text) ?? [];
      const range: Range = [Number(least), plus ? Infinity : Number(most)];
      return range[1] >= Math.max(1, range[0])
        ? range
        : refuse(`${spec.name} cannot be ${quote(text)}. Write 3, 2-5, 0-1 or 1+.`);
    }
    case 'key-list':
      return readKeyList(written, refuse);
    case 'count':
      if (!/^\d+$/.test(text) || Number(text) > MAX_COUNT) refuse(`${spec.name} takes a whole number, such as 3.`);
      return inRange(Number(text), String);
    case 'boolean':
      return oneOf(['true', 'false']) === 'true';
    case 'choice':
      return oneOf(spec.choices ?? []);
    case 'condition':
      return parsed.get(keyOf(written, scope), () => parseCondition(written, scope));
    case 'expression':
      // An event's list is its own, whatever came before it.
      return parseExpression(written, scope.isEvent ? { own: scope.own } : scope);
    case 'keys':
      return text === '*' ? text : parseExpressions(written, { own: scope.own });
    case 'words':
      return text.split(/\s+/);
    case 'zone':
      return isZone(text) ? text : refuse(`There is no time zone ${quote(text)}. Use a name such as Europe/Paris.`);
  }
}

function unknownAttribute(element: Element, name: string, known: string[]): string {
  const head = `<${element.tag}> has no attribute ${quote(name)}.`;
  if (name === 'by' && !closest(name, known)) return `${head} Put it on <subscription>, or on each <event>.`;
  if (name === 'times' && element.tag === 'event') return `${head} Put it inside a <run>, or a <repeat> round it.`;
  return `${head} ${suggest(name, known)}`;
}

/** Checks an element's attributes against its tag, and gives their values with the defaults filled in. */
export function readAttributes(
  checker: Checker,
  element: Element,
  tag: TagSpec,
  scope: AliasScope = {},
  parent?: string,
): Settings {
  const specs = attributesOf(tag, checker.vocabulary, parent);
  const known = specs.map(({ name }) => name);
  const unknown = Object.keys(element.attributes).filter(
    (name) => !known.includes(name) && !/^(?:xmlns|xsi:)/.test(name),
  );
  for (const name of unknown) checker.error({ element, attribute: name }, unknownAttribute(element, name, known));
  if (element.text !== undefined && !isAction(tag.name)) {
    const advice =
      tag.name === 'event'
        ? 'It already has a topic.'
        : 'Only an <event> can, as its topic, and an action, as its body.';
    checker.error({ element }, `<${tag.name}> cannot hold the text ${quote(element.text)}. ${advice}`);
  }

  const { oneOf = [] } = tag;
  const [chosen, surplus] = oneOf.filter((name) => name in element.attributes);
  if (surplus)
    checker.error(
      { element, attribute: surplus },
      `<${tag.name}> has only one of ${listWords(oneOf, 'and')}. Remove ${surplus}, or ${chosen}.`,
    );
  const misspelt = (attribute: string): boolean => unknown.some((name) => closest(name, known) === attribute);
  if (oneOf.length && !chosen && !oneOf.some(misspelt)) {
    const { name, example = '...' } = specs.find((spec) => spec.name === oneOf[0])!;
    checker.error({ element, attribute: name }, `<${tag.name}> needs ${listWords(oneOf)}. Add ${name}="${example}".`);
  }

  const settings: Record<string, Setting> = {};
  for (const spec of specs) {
    const attribute = spec.name;
    const given = element.attributes[attribute];
    const written = given ?? spec.default;
    if (given !== undefined) checker.use(spec, attribute, { element, attribute });
    if (written === undefined) {
      // A misspelling of it has been reported already, and one slip gets one message.
      if (spec.required && !misspelt(attribute)) {
        checker.error(
          { element, attribute },
          `<${tag.name}> needs ${attribute}. Add ${attribute}="${spec.example ?? '...'}".`,
        );
      }
      continue;
    }
    try {
      settings[attribute] = readSetting(checker, spec, written, scope);
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      checker.error({ element, attribute, inValue: error.span }, error.message);
    }
  }
  return settings;
}
