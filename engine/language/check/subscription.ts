import type { Expression } from '../condition/expression.ts';
import type { Problem } from '../problem.ts';
import { eventNodesOf, type PatternNode, type Subscription } from '../subscription.ts';
import type { Document, Element } from '../syntax/element.ts';
import { readDocument } from '../syntax/read.ts';
import { findTag, type Vocabulary } from '../vocabulary.ts';
import { closest, plural, quote } from '../words.ts';
import { Aliases } from './aliases.ts';
import { NAME_RULE, isName, readAttributes } from './attributes.ts';
import { Checker, valueOf, type ParsedConditions } from './checker.ts';
import { buildNotify } from './notify.ts';
import { PatternBuilder } from './pattern.ts';

const MAX_ELEMENTS = 500;

export interface CheckOptions {
  /** The id that it is being stored under. A different one in the text is an error. */
  id?: string;
  /** The id to use if it has none. */
  fallbackId?: string;
  /** Lets equal conditions, in this and other subscriptions, be parsed once. */
  parsed?: ParsedConditions;
}

export interface CheckResult {
  /** Present unless the text could not be read at all. */
  document?: Document;
  /** Present when no problem is an error. */
  subscription?: Subscription;
  problems: Problem[];
}

const countElements = (element: Element): number =>
  element.children.reduce((sum, child) => sum + countElements(child), 1);

function chooseId(checker: Checker, root: Element, written: string | undefined, options: CheckOptions): string {
  const { id, fallbackId = 'subscription' } = options;
  if (id !== undefined && !isName(id)) checker.error({ element: root }, `${quote(id)} is not a name. ${NAME_RULE}`);
  else if (id !== undefined && written !== undefined && written !== id) {
    const message = `The id here is ${quote(written)}, but it is being stored as ${quote(id)}. Make them the same.`;
    checker.error(valueOf(root, 'id'), message);
  }
  return id ?? written ?? fallbackId;
}

/** The one pattern among the root's children. */
function choosePattern(checker: Checker, root: Element): Element | undefined {
  const belongs = (child: Element): boolean => findTag(checker.vocabulary, child.tag)?.place === 'pattern';
  const others = root.children.filter(({ tag }) => tag !== 'notify');
  const pattern = others.find(belongs) ?? others[0];
  if (!pattern)
    checker.error({ element: root }, 'The subscription has no pattern. Add one, such as <event topic="plant/temp"/>.');
  for (const other of others) {
    if (other === pattern || !checker.tagOf(other, 'pattern')) continue;
    checker.error(
      { element: other },
      'A subscription has one pattern, and this is a second. Put both inside <seq>, <and> or <or>.',
    );
  }
  return pattern;
}

/** Events meet only when their keys are equal, so all need keys of the same number of parts, or none. */
function checkKeys(checker: Checker, pattern: PatternNode): boolean {
  const events = eventNodesOf(pattern).filter(({ by }) => by !== '*');
  const keyed = events.find(({ by }) => by.length > 0);
  const odd = keyed && events.find(({ by }) => by.length !== keyed.by.length);
  if (odd) {
    const own = odd.by.length ? `a key of ${plural(odd.by.length, 'part')}` : 'no key';
    const message = `This event has ${own}, and another has a key of ${plural(keyed.by.length, 'part')}, so they never meet. Give them the same kind of by.`;
    checker.error({ element: odd.element, attribute: 'by' }, message);
  }
  return keyed !== undefined;
}

function build(checker: Checker, root: Element, options: CheckOptions): Subscription | undefined {
  const { vocabulary } = checker;
  if (root.tag !== 'subscription') {
    const advice = closest(root.tag, ['subscription'])
      ? 'Did you mean that?'
      : 'Put this inside one, and the id on it.';
    checker.error({ element: root }, `The outermost tag is <${root.tag}>, not <subscription>. ${advice}`);
    return undefined;
  }
  if (countElements(root) > MAX_ELEMENTS) {
    checker.error({ element: root }, `A subscription can have ${MAX_ELEMENTS} tags at most. Split it.`);
    return undefined;
  }
  const settings = readAttributes(checker, root, findTag(vocabulary, 'subscription')!);
  const id = chooseId(checker, root, settings.id as string | undefined, options);
  if (settings.by === '*')
    checker.error(valueOf(root, 'by'), 'by="*" is only for an <event> inside <not>. Name a field instead.');
  if (settings.time && (settings.time as Expression).kind !== 'field')
    checker.error(valueOf(root, 'time'), 'time names a field, such as Time or meta.sent. Give just that.');
  // Whoever names the field that times the events wants them timed by it.
  const clock = settings.time && !('clock' in root.attributes) ? 'event' : (settings.clock as Subscription['clock']);
  if (settings.at === 'publisher' && clock === 'arrival')
    checker.error(valueOf(root, 'at'), 'A publisher cannot know when events arrive at the broker. Add clock="event".');
  const pin = (kind: 'filter' | 'detector'): string | undefined => {
    const name = settings[kind] as string | undefined;
    return name && checker.choose(vocabulary[`${kind}s`], name, kind, valueOf(root, kind))?.service;
  };
  const pins = { filter: pin('filter'), detector: pin('detector') };

  const patternElement = choosePattern(checker, root);
  if (!patternElement) return undefined;
  const aliases = new Aliases(patternElement);
  const builder = new PatternBuilder(checker, aliases, Array.isArray(settings.by) ? (settings.by as Expression[]) : []);
  const pattern = builder.build(patternElement);
  const written = root.children.filter(({ tag }) => tag === 'notify');
  const notifyElements = written.length ? written : [{ tag: 'notify', attributes: {}, children: [] }];
  const notify = notifyElements.map((element) => buildNotify(checker, element, id, aliases.guardScope(patternElement)));
  if (!pattern || checker.failed) return undefined;

  const durableMode = (mode: string): boolean => vocabulary.modes.some(({ name, durable }) => durable && name === mode);
  const keepsMatches = notify.some(
    ({ mode, sends, actions }) => sends.length + actions.length > 0 || durableMode(mode),
  );
  const outermost = findTag(vocabulary, pattern.tag)!;
  return {
    id,
    keyed: checkKeys(checker, pattern),
    ends:
      !!outermost.ends &&
      !outermost.attributes.some(({ name, isOver }) => isOver && name in pattern.element.attributes),
    clock,
    time: settings.time as Expression | undefined,
    zone: settings.zone as string | undefined,
    at: settings.at as Subscription['at'],
    lateness: settings.lateness as number,
    idle: settings.idle as number,
    durable: settings.durable === true || keepsMatches,
    needsDisk: (settings.durable === true && 'durable' in root.attributes) || keepsMatches,
    ...pins,
    pattern,
    nodes: builder.nodes,
    aliases: builder.aliasNodes,
    notify,
    services: [...checker.services],
    root,
  };
}

/** Reads XML or shorthand and checks it against the words that are available. It never throws for bad input. */
export function checkSubscription(text: string, vocabulary: Vocabulary, options: CheckOptions = {}): CheckResult {
  const { document, problem } = readDocument(text);
  if (!document) return { problems: [problem] };
  const checker = new Checker(document, vocabulary, options.parsed);
  const subscription = build(checker, document.root, options);
  const problems = checker.problems.sort((a, b) => a.line - b.line || a.column - b.column);
  return { document, subscription: checker.failed ? undefined : subscription, problems };
}
