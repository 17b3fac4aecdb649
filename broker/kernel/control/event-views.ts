import { checkTopicFilter } from '../interact/session.ts';
import {
  DataContent,
  InputError,
  TextError,
  UnreadableContent,
  bodyAsText,
  formatTime,
  parseCondition,
  parseExpression,
  plural,
  stringifyJson,
  topicFault,
  topicMatches,
  tryUtf8,
  type EventDetail,
  type EventInfo,
  type Expression,
  type Match,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Traffic } from '../publish/traffic.ts';

const PREVIEW_LENGTH = 200;
const lenient = new TextDecoder();

export function previewOf(event: TocsinEvent): string {
  const { body } = event;
  if (event.form === 'match') {
    // Its id and its name, which come first in its body, say nothing at a glance.
    const { key, fields, cleared, events } = event.data as unknown as Match;
    return stringifyJson({ key: key ?? undefined, ...fields, cleared, events: events.length }).slice(0, PREVIEW_LENGTH);
  }
  const start = lenient.decode(body.subarray(0, 4 * PREVIEW_LENGTH));
  // Text that was cut may end inside a character, which is no sign of a binary body.
  // eslint-disable-next-line no-control-regex
  const binary = /[\0-\x08]/.test(start) || (start.includes('\uFFFD') && tryUtf8(body) === undefined);
  const shown = !binary ? start : event.data === null ? plural(body.length, 'byte') : stringifyJson(event.data);
  return shown.replace(/\s+/g, ' ').trim().slice(0, PREVIEW_LENGTH);
}

export function infoOf(event: TocsinEvent, traffic: Traffic): EventInfo {
  const { sequence, id, topic, source, time, arrival, priority, expires, contentType, body } = event;
  return {
    ...{ sequence, id, topic, source, priority, contentType, time: formatTime(time), arrival: formatTime(arrival) },
    expires: expires === Infinity ? undefined : formatTime(expires),
    size: body.length,
    preview: previewOf(event),
    simulated: traffic.isSimulated(event),
  };
}

export function detailOf(event: TocsinEvent, traffic: Traffic): EventDetail {
  const { headers, content, body } = event;
  const unreadable = content instanceof UnreadableContent ? content.reason : undefined;
  const untyped = (content instanceof DataContent && content.hasNoTypes) || undefined;
  const sending = {
    retained: event.retained || undefined,
    qos: event.qos === 1 ? undefined : event.qos,
    untypedHeaders: event.untypedHeaders || undefined,
  };
  return {
    ...infoOf(event, traffic),
    ...sending,
    headers,
    data: content.data,
    untyped,
    unreadable,
    ...bodyAsText(body),
  };
}

/** Reads a caller's expression. `what` names it in a refusal. */
export function readExpression(text: string, what: string, parse = parseExpression): Expression {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const column = error.span.start + 1;
    throw new InputError(`${what} is wrong at column ${column}: ${error.message}`, { line: 1, column });
  }
}

export function readCondition(when: string | undefined): Expression | undefined {
  return when?.trim() ? readExpression(when, 'The condition', parseCondition) : undefined;
}

/** Tests each topic against a filter once, however many events have it. */
export function topicTest(filter: string): (topic: string) => boolean {
  checkTopicFilter(filter);
  // The console asks with these three shapes twice a second, and they need no memory of ten thousand topics.
  if (filter === '#') return (topic) => !topic.startsWith('$');
  if (!topicFault(filter)) return (topic) => topic === filter;
  const [parent, prefix] = [filter.slice(0, -2), filter.slice(0, -1)];
  if (!filter.includes('+')) return (topic) => topic.startsWith(prefix) || topic === parent;
  const known = new Map<string, boolean>();
  return (topic) => known.get(topic) ?? known.set(topic, topicMatches(filter, topic)).get(topic)!;
}
