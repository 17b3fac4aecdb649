import {
  InputError,
  quote,
  readTime,
  stringifyJson,
  topicFault,
  type Data,
  type EventInit,
} from '../../../sdk/internal.ts';

export type Attributes = Record<string, Data>;

const VERSIONS = ['1.0', '0.3'];
/** These become the event's own. Every other attribute is a header. */
const OWN = ['specversion', 'id', 'source', 'time', 'datacontenttype', 'data', 'data_base64'];

/** Null is how the JSON format says that an attribute is absent. */
export function optionalText(attributes: Attributes, name: string): string | undefined {
  const value = attributes[name] ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw new InputError(`The CloudEvent's ${name} must be text, not ${quote(stringifyJson(value))}.`);
}

function requiredText(attributes: Attributes, name: string): string {
  const text = optionalText(attributes, name);
  if (!text) throw new InputError(`The CloudEvent has no ${name}. Each needs specversion, id, source and type.`);
  return text;
}

function timeOf(attributes: Attributes): number | undefined {
  const text = optionalText(attributes, 'time');
  if (text === undefined) return undefined;
  const time = readTime(text);
  if (time !== undefined) return time;
  throw new InputError(`The CloudEvent's time, ${quote(text)}, is not a time. Write one such as 2026-01-05T10:00:00Z.`);
}

/** A type's dots part its levels, as those of a STOMP destination do. */
function topicOf(type: string): string {
  const topic = type.replaceAll('.', '/');
  const fault = topicFault(topic);
  if (fault) throw new InputError(`The CloudEvent's type is its topic here, and ${quote(topic)} ${fault}.`);
  return topic;
}

/** All of an event but its body. `topic` is the one that it was sent to, or empty. */
export function eventOf(attributes: Attributes, topic: string): EventInit {
  const version = requiredText(attributes, 'specversion');
  if (!VERSIONS.includes(version)) throw new InputError(`CloudEvents ${quote(version)} is not supported. Send 1.0.`);
  const type = requiredText(attributes, 'type');
  const time = timeOf(attributes);
  return {
    topic: topic || topicOf(type),
    id: requiredText(attributes, 'id'),
    source: requiredText(attributes, 'source'),
    ...(time !== undefined && { time }),
    headers: Object.fromEntries(
      Object.entries(attributes).filter(([name, value]) => !OWN.includes(name) && value !== null),
    ),
  };
}
