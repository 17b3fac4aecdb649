import {
  InputError,
  quote,
  type BrokerContext,
  type Disposable,
  type LookupTables,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { readDestination, type Destination } from './destination.ts';
import { flagHeader, requiredHeader, wholeHeader, type Frame, type Version } from './frame.ts';
import { readSelector, type Selector } from './selector.ts';
import type { Settings } from './settings.ts';

const ACK_MODES = ['auto', 'client', 'client-individual'] as const;

/** Which events a subscription wants. */
export interface Choice {
  readonly destination: Destination;
  readonly selector: Selector | undefined;
}

/** What a SUBSCRIBE frame asks for. */
export interface Request extends Choice {
  readonly id: string;
  /** As the client wrote them. */
  readonly written: { destination: string; selector: string };
  readonly ack: (typeof ACK_MODES)[number];
  readonly prefetch: number;
  readonly format: string | undefined;
  readonly durableName: string | undefined;
  readonly wantsLastValues: boolean;
}

/** In 1.0 a subscription needs no id, and goes by its destination. */
export function subscriptionIdOf(frame: Frame, version: Version): string {
  return requiredHeader(frame, version === '1.0' && !frame.headers.has('id') ? 'destination' : 'id');
}

/** ActiveMQ once misspelt this header, and still takes that spelling. */
export function durableNameOf({ headers }: Frame): string | undefined {
  return headers.get('activemq.subscriptionName') || headers.get('activemq.subcriptionName') || undefined;
}

export function readChoice({ destination, selector }: Request['written'], tables: LookupTables): Choice {
  return { destination: readDestination(destination), selector: readSelector(selector, tables) };
}

export function readRequest(frame: Frame, version: Version, { settings, broker }: BrokerContext<Settings>): Request {
  const { prefetch, maxPrefetch } = settings;
  const { headers } = frame;
  const written = { destination: requiredHeader(frame, 'destination'), selector: headers.get('selector') ?? '' };
  const ack = ACK_MODES.find((mode) => mode === (headers.get('ack') ?? 'auto'));
  if (!ack)
    throw new InputError(`The ack header is ${quote(headers.get('ack')!)}. Give auto, client or client-individual.`);
  // Taken as a plain subscription, it would consume what its client only meant to look at.
  if (flagHeader(headers, 'browser'))
    throw new InputError(
      'A queue is not browsed over STOMP. Use GET /api/queues/events, or leave out browser to consume.',
    );
  const asked = wholeHeader(headers, 'activemq.prefetchSize') ?? wholeHeader(headers, 'prefetch-count') ?? prefetch;
  return {
    ...readChoice(written, broker.tables),
    id: subscriptionIdOf(frame, version),
    written,
    ack,
    prefetch: Math.min(asked || Infinity, maxPrefetch),
    format: headers.get('format'),
    durableName: durableNameOf(frame),
    wantsLastValues: flagHeader(headers, 'activemq.retroactive') || flagHeader(headers, 'last-value'),
  };
}

/** The test that is left to the receiver, because no filter can decide it. */
export const ownTestOf = (selector: Selector | undefined): Selector['test'] | undefined =>
  selector?.condition ? undefined : selector?.test;

/** Subscribes to a topic, leaving the selector to the active filter where it can. */
export function follow(
  session: Session,
  { destination, selector }: Choice,
  take: (event: TocsinEvent) => void,
  durable = false,
): Disposable {
  if (selector) session.vetCondition(selector.expression);
  const test = ownTestOf(selector);
  const receive = test ? (event: TocsinEvent): void => void (test(event) && take(event)) : take;
  return session.subscribe({ topic: destination.topic, condition: selector?.condition, durable, receive });
}

export function sendLastValues(
  session: Session,
  { request: { destination, selector, wantsLastValues }, resources }: { request: Request; resources: Disposable[] },
  take: (event: TocsinEvent) => void,
): void {
  if (wantsLastValues)
    resources.push(
      session.sendLastValues(destination.topic, (event) => (selector?.test(event) ?? true) && take(event)),
    );
}
