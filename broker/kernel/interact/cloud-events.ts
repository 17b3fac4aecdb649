/** Finds the source and id of CloudEvents, which by their specification together name one event. */
import {
  MAX_JSON_DEPTH,
  TocsinError,
  charsetOf,
  decodeBody,
  isRecord,
  mediaTypeOf,
  readJsonBody,
  stringifyJson,
  type Data,
  type EventInit,
  type Payload,
} from '../../../sdk/internal.ts';

const ENVELOPE = /^\s*application\/cloudevents/i;
const BATCH = 'application/cloudevents-batch+json';

export type CloudEventName = [source: string, id: string];

/** The CloudEvents that one event holds. */
export interface CloudEvents {
  /** Undefined for an item of a batch that is none. */
  readonly names: (CloudEventName | undefined)[];
  /** For a batch: the event with only the items that are marked. */
  only?(marked: boolean[]): EventInit;
}

function nameIn(attributes: Data | undefined, prefix = ''): CloudEventName | undefined {
  if (!isRecord(attributes)) return undefined;
  const [version, type, source, id] = ['specversion', 'type', 'source', 'id'].map((name) => attributes[prefix + name]);
  return version && type && source && id && typeof source === 'string' && typeof id === 'string'
    ? [source, id]
    : undefined;
}

function inEnvelope(event: EventInit): CloudEvents | undefined {
  const { body, contentType } = event;
  let data = event.data;
  try {
    if (body) data = readJsonBody(decodeBody(body, charsetOf(contentType)), 1, MAX_JSON_DEPTH + 2);
  } catch (error) {
    // A body that cannot be read is passed on, as any other is.
    if (error instanceof TocsinError) return undefined;
    throw error;
  }
  if (mediaTypeOf(contentType) !== BATCH || !Array.isArray(data)) return { names: [nameIn(data)] };
  const items: Data[] = data;
  return {
    names: items.map((item) => nameIn(item)),
    only(marked) {
      const rest = Buffer.from(stringifyJson(items.filter((_, index) => marked[index])));
      return { ...event, body: rest, data: undefined, contentType: BATCH };
    },
  };
}

/** For an event whose protocol passes bodies on as they are. */
export function cloudEventsIn(event: EventInit): CloudEvents | undefined {
  const { contentType, headers, source } = event;
  // One that has its source is only being relayed, and many accounts' events may pass through that session.
  if (source !== undefined) return undefined;
  if (contentType !== undefined && ENVELOPE.test(contentType)) return inEnvelope(event);
  if (headers?.specversion !== undefined) return { names: [nameIn(headers)] };
  return headers?.['ce-specversion'] === undefined ? undefined : { names: [nameIn(headers, 'ce-')] };
}

/** For an event that an adapter has taken out of a body. Other formats give ids too, which need not be unique. */
export function cloudEventFrom({ contentType = '', headers }: Payload, event: EventInit): CloudEvents | undefined {
  if (!ENVELOPE.test(contentType) && headers?.['ce-specversion'] === undefined) return undefined;
  const { source, id } = event;
  return source && id && event.headers?.type ? { names: [[source, id]] } : undefined;
}
