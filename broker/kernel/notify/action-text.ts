/** Fills in an action's topic, path and body. A value stays one value, wherever it stands. */
import {
  TextError,
  escapeXmlAttribute,
  messageOf,
  pathFault,
  stringifyJson,
  topicFault,
} from '../../../sdk/internal.ts';
import type { Action, Match, Notify } from '../../../sdk/internal.ts';
import { HOLE, JsonText, renderLiquid, type Skeleton } from './action-liquid.ts';

const MAX_BODY = 2 ** 20;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/** What an action reads of its `<notify>`. */
export type Heading = Pick<Notify, 'severity' | 'title' | 'shares'>;

/** With a `fault`, it is the action as it was written. */
export type FilledAction = Action & { fault?: string };

function textOf(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  return typeof value === 'string' || value instanceof JsonText ? value.toString() : stringifyJson(value);
}

/** `write` also gets the author's text since the value before. */
function fill({ text, values }: Skeleton, write: (value: unknown, before: string) => string): string {
  const parts = text.split(HOLE);
  return parts.map((part, at) => (at < values.length ? part + write(values[at], part) : part)).join('');
}

/** By way of bytes, since half a surrogate pair would make the encoding throw. */
const percentEncode = (text: string): string => encodeURIComponent(Buffer.from(text).toString());

/** A level that a missing value leaves empty would name something else, such as all devices in place of one. */
function fillLevels(skeleton: Skeleton, escape: (text: string) => string): string {
  const text = fill(skeleton, (value) => escape(textOf(value)) || HOLE);
  const levels = (text.startsWith('/') || text.startsWith('?') ? text.split('?')[0]! : text).split('/');
  if (levels.some((level) => level && !level.replaceAll(HOLE, '')))
    throw new TextError('a value is missing or empty, which leaves nothing between two slashes');
  return text.replaceAll(HOLE, '');
}

function looksLikeJson(text: string): boolean {
  if (/^\s*(?:\[\s*)*(?:\{\s*"|\[\s*")/.test(text)) return true;
  try {
    return /^\s*[[{"]/.test(text) && JSON.parse(text.replaceAll(HOLE, '0')) !== undefined;
  } catch {
    return false;
  }
}

function fillJson(skeleton: Skeleton): string {
  let isInString = false;
  return fill(skeleton, (value, before) => {
    for (const [token] of before.matchAll(/\\[^]?|"/g)) {
      if (token === '\\') throw new TextError('a value follows a lone backslash');
      if (token === '"') isInString = !isInString;
    }
    if (isInString) return JSON.stringify(textOf(value)).slice(1, -1);
    // Keys, and the cells of a file, are text even where they are numbers.
    const isBare = value instanceof JsonText || (typeof value === 'string' && JSON_NUMBER.test(value));
    return isBare ? value.toString() : stringifyJson(value);
  });
}

function fillBody(skeleton: Skeleton, given: string | undefined): Pick<Action, 'body' | 'type'> {
  const isJson = /json/i.test(given ?? '') || looksLikeJson(skeleton.text);
  let escape = (text: string): string => text;
  if (/x-www-form-urlencoded/i.test(given ?? '')) escape = percentEncode;
  else if (/xml|html/i.test(given ?? ''))
    escape = (text) => escapeXmlAttribute(text).replaceAll('>', '&gt;').replaceAll("'", '&#39;');
  const body = isJson ? fillJson(skeleton) : fill(skeleton, (value) => escape(textOf(value)));
  if (body.length > MAX_BODY) throw new TextError(`it is longer than ${MAX_BODY} characters`);
  return { body, type: given ?? (isJson ? 'application/json' : undefined) };
}

/**
 * What is wrong with a body that is meant as JSON, where it has two events and values are missing, as they may be at any match.
 * Throws a `TextError`.
 */
export function jsonFaultOf(body: string, type: string | undefined): string | undefined {
  const skeleton = renderLiquid(body, { key: 'key', events: [{}, {}] });
  const startsAsObject = /^\s*(?:\[\s*)*\{\s*(?:'|[\w$]+\s*:)/.test(skeleton.text);
  if (type === undefined ? !startsAsObject && !looksLikeJson(skeleton.text) : !/[/+]json\b/i.test(type))
    return undefined;
  try {
    // A value that is text can stand for a name too.
    JSON.parse(fillJson({ ...skeleton, values: skeleton.values.map(() => 'value') }));
    return undefined;
  } catch (error) {
    return messageOf(error).replace(/ in JSON at position.*| is not valid JSON$/s, '');
  }
}

function titleOf(source: string | undefined, variables: object): string {
  try {
    return fill(renderLiquid(source ?? '', variables), textOf)
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, 200);
  } catch {
    // The plain title is better than no action.
    return '';
  }
}

/** Whether it is made only from what `share="fields"` opens, so that whoever may read its topic may have it. */
export const isShared = (action: Action, { shares }: Heading): boolean =>
  shares &&
  action.kind === 'publish' &&
  !/\b(?:events?|title)\b/.test(`${action.topic} ${action.body}`.match(/\{[{%][^]*?[%}]\}/g)?.join() ?? '');

function variablesOf(action: Action, heading: Heading, match: Match): object {
  const { subscription, key, cleared = false } = match;
  const events = isShared(action, heading) ? [] : match.events;
  const own = { ...match, cleared, events, event: events.at(-1)?.data ?? null, severity: heading.severity ?? 'minor' };
  return {
    ...own,
    title: titleOf(heading.title, own) || (key === null ? subscription : `${subscription} (${key.slice(0, 80)})`),
  };
}

export function fillAction(action: Action, heading: Heading, match: Match): FilledAction {
  const variables = variablesOf(action, heading, match);
  let part = 'body';
  try {
    const content = fillBody(renderLiquid(action.body, variables), action.type);
    if (action.kind === 'publish') {
      part = 'topic';
      const topic = fillLevels(renderLiquid(action.topic, variables), (text) =>
        text.replace(/[%/+#\p{Cc}]/gu, percentEncode),
      );
      const fault = topicFault(topic);
      return fault ? { ...action, fault: `The topic ${fault}.` } : { ...action, ...content, topic };
    }
    part = 'path';
    const path = fillLevels(renderLiquid(action.path, variables), percentEncode);
    const fault = pathFault(path);
    return fault ? { ...action, fault: `The path ${fault}.` } : { ...action, ...content, path };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    return { ...action, fault: `The ${part} cannot be filled in: ${error.message}.` };
  }
}
