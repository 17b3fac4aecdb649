import type { Content } from './content.ts';
import type { EventInit, Headers, TocsinEvent } from './event.ts';

/** A body as it came in. */
export interface Payload {
  readonly topic: string;
  readonly body: Uint8Array;
  readonly contentType?: string | undefined;
  readonly headers?: Headers;
}

/** How well a body suits an adapter. The one that it suits best reads it. */
export const Fit = { none: 0, lastResort: 1, byLook: 2, byContentType: 3, byTopic: 4 } as const;

/** Reads bodies of one format. Both methods throw an `InputError` that names the fault and its place. */
export interface Adapter {
  /** One of {@link Fit}. `mediaType` is the content type in lower case without its parameters, or empty. */
  fit(payload: Payload, mediaType: string): number;
  read(payload: Payload, mediaType: string): Content;
  /** For a format that gives events their own ids or times, or holds several. Without it a body is one event. */
  unpack?(payload: Payload, mediaType: string): EventInit[];
  /** For a format that a receiver may ask for by this name. `write` gives nothing for an event that is in it already. */
  readonly writer?: {
    format: string;
    write(event: TocsinEvent): { body: Uint8Array; contentType: string } | undefined;
  };
}

export function mediaTypeOf(contentType = ''): string {
  if (contentType === '' || contentType === 'application/json') return contentType;
  const end = contentType.indexOf(';');
  return (end < 0 ? contentType : contentType.slice(0, end)).trim().toLowerCase();
}
