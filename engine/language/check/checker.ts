import type { Expression } from '../condition/expression.ts';
import { problemAt, type Problem, type Span } from '../problem.ts';
import { pathTo, type Document, type Element } from '../syntax/element.ts';
import { findTag, type Provided, type TagSpec, type Vocabulary } from '../vocabulary.ts';
import { closest, quote, suggest } from '../words.ts';

const MAX_PROBLEMS = 50;

export interface ParsedConditions {
  get(key: string, parse: () => Expression): Expression;
}

/** What a problem points at: an element's name, an attribute's name, or a stretch of that attribute's value. */
export interface Target {
  element: Element;
  attribute?: string;
  inValue?: Span;
}

export function valueOf(element: Element, attribute: string): Target {
  return { element, attribute, inValue: { start: 0, end: element.attributes[attribute]?.length ?? 0 } };
}

export function locateProblem(document: Document, { element, attribute, inValue }: Target, message: string): Problem {
  const spans = document.spans.get(element);
  const place = attribute === undefined ? undefined : spans?.attributes.get(attribute);
  const inText = place && inValue && { start: place.locate(inValue.start), end: place.locate(inValue.end) };
  const span = inText ?? place?.name ?? spans?.name ?? { start: 0, end: 0 };
  return { ...problemAt(document.text, span, message), path: pathTo(element, document.root), attribute };
}

/** What the steps of one check share. It goes on after an error, so that one run shows them all. */
export class Checker {
  readonly problems: Problem[] = [];
  readonly services = new Set<string>();
  failed = false;

  constructor(
    readonly document: Document,
    readonly vocabulary: Vocabulary,
    readonly parsed: ParsedConditions = { get: (_key, parse) => parse() },
  ) {}

  error(target: Target, message: string): void {
    this.failed = true;
    this.report(target, message, 'error');
  }

  warn(target: Target, message: string): void {
    this.report(target, message, 'warning');
  }

  /** Notes that the subscription depends on whoever brings `word`, and refuses it if that service is stopped. */
  use({ service, stopped }: Provided, word: string, target: Target): void {
    if (service === undefined) return;
    this.services.add(service);
    if (stopped)
      this.error(target, `${word} needs the service ${service}, which is stopped. Start that service first.`);
  }

  /** Looks an attribute's value up among words that services bring. */
  choose<T extends Provided & { name: string }>(known: T[], name: string, what: string, target: Target): T | undefined {
    const found = known.find((each) => each.name === name.toLowerCase() || each.service === name);
    const names = known.map((each) => each.name);
    if (found) this.use(found, `The ${what} ${quote(name)}`, target);
    else this.error(target, `There is no ${what} ${quote(name)}. ${suggest(name, names)}`);
    return found;
  }

  /** The element's tag, if it is one that may stand in this place. */
  tagOf(element: Element, place: 'pattern' | 'notify'): (TagSpec & Provided) | undefined {
    const tag = findTag(this.vocabulary, element.tag);
    if (tag?.place === place) {
      this.use(tag, `<${tag.name}>`, { element });
      return tag;
    }
    this.error({ element }, tag ? misplaced(tag) : this.unknown(element.tag, place));
    return undefined;
  }

  private unknown(name: string, place: 'pattern' | 'notify'): string {
    const { tags } = this.vocabulary;
    const here = tags.filter((tag) => tag.place === place).map((tag) => tag.name);
    const everywhere = tags.map((tag) => tag.name);
    const likely = closest(name, [...here, ...everywhere]);
    return `There is no tag <${name.slice(0, 60)}>. ${suggest(name, likely ? [likely] : here, (word) => `<${word}>`)}`;
  }

  private report(target: Target, message: string, severity: Problem['severity']): void {
    if (this.problems.length < MAX_PROBLEMS)
      this.problems.push({ ...locateProblem(this.document, target, message), severity });
  }
}

function misplaced({ name, place }: TagSpec): string {
  if (name === 'subscription') return '<subscription> is the outermost tag, and there is only one. Remove this one.';
  const home =
    place === 'notify' ? 'inside <notify>' : place === 'frame' ? 'directly inside <subscription>' : 'in the pattern';
  return `<${name}> cannot stand here. Move it ${home}.`;
}
