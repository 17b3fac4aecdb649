/** How a message becomes an event, and an event a message's properties. */
import {
  DEFAULT_PRIORITY,
  bodyAsText,
  toText,
  topicFault,
  type Clock,
  type Data,
  type EventInit,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { NO_PROPERTIES, type Properties } from './wire/properties.ts';
import type { Message } from './wire/read.ts';
import { printable } from './wire/replies.ts';

const REPLY_TO = 'reply-to';
const CORRELATION_ID = 'correlation-id';

/** What receivers must get unaltered, and headers cannot hold: [MQTT-3.3.2-4], [MQTT-3.3.2-15] to [MQTT-3.3.2-18]. */
type Native = { mqtt?: Pick<Properties, 'payloadFormat' | 'responseTopic' | 'correlationData' | 'user'> } | undefined;

function headersOf({ user = [], responseTopic, correlationData }: Properties): Map<string, string> {
  const headers = new Map<string, string>();
  if (responseTopic !== undefined) headers.set(REPLY_TO, responseTopic);
  if (correlationData !== undefined)
    headers.set(CORRELATION_ID, bodyAsText(Buffer.from(correlationData, 'base64')).body);
  for (const [name, value] of user) if (!headers.has(name)) headers.set(name, value);
  return headers;
}

export function toEvent({ topic, body, qos, retain: retained, properties }: Message, clock: Clock): EventInit {
  if (properties === NO_PROPERTIES) return { topic, body, qos, retained };
  const { contentType, messageExpiry, topicAlias: _alias, willDelay: _delay, ...mqtt } = properties;
  const headers = headersOf(mqtt);
  const priority = headers.get('priority') ?? '';
  return {
    topic,
    body,
    qos,
    retained,
    contentType,
    // Any other value means something to the publisher's own programs, and is a header like the rest.
    priority: /^\d$/.test(priority) ? Number(priority) : undefined,
    expires: messageExpiry === undefined ? undefined : clock.now() + messageExpiry * 1000,
    headers: headers.size ? Object.fromEntries(headers) : undefined,
    untypedHeaders: true,
    native: Object.keys(mqtt).length ? { mqtt } : undefined,
  };
}

function fromHeaders({ headers, priority }: TocsinEvent): Properties {
  const properties: Properties = {};
  const all: Record<string, Data> = priority === DEFAULT_PRIORITY ? headers : { ...headers, priority };
  for (const [name, value] of Object.entries(all)) {
    const text = toText(value);
    if (name === REPLY_TO && !topicFault(text)) properties.responseTopic = printable(text);
    else if (name === CORRELATION_ID) properties.correlationData = Buffer.from(text).toString('base64');
    else (properties.user ??= []).push([printable(name), printable(text)]);
  }
  return properties;
}

export function propertiesOf(event: TocsinEvent): Properties {
  const { contentType, native } = event;
  return { ...((native as Native)?.mqtt ?? fromHeaders(event)), contentType: contentType && printable(contentType) };
}
