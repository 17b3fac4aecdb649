/** OTLP over HTTP: `POST /v1/logs` and `POST /v1/metrics`. */
import {
  ForbiddenError,
  InputError,
  NotFoundError,
  TocsinError,
  TooLargeError,
  UnavailableError,
  mediaTypeOf,
  messageOf,
  plural,
  stringifyJson,
  type EventInit,
  type Principal,
  type Session,
  type z,
} from '../../../../sdk/internal.ts';
import { readBytes } from '../body.ts';
import { MethodError, type Exchange } from '../exchange.ts';
import { itemsOfLogs, itemsOfMetrics, type Item } from './events.ts';
import { ENCODINGS, REQUESTS, type Encoding } from './messages.ts';

/** Each event has its own copy of the resource's attributes, so a small request can make much. */
const [MAX_ITEMS, MAX_GROWTH] = [50_000, 4];
const RETRY_AFTER_SECONDS = '2';

class MediaTypeError extends TocsinError {
  override readonly status = 415;
  override readonly title = 'Unsupported media type';
}

function checked<Request>(schema: z.ZodType<Request>, given: unknown): Request {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new InputError(`This is not OTLP, at ${path.join('.') || 'the top'}: ${message}.`);
}

const SIGNALS = {
  logs: {
    rejected: 'rejectedLogRecords',
    read: (encoding: Encoding, body: Buffer) => itemsOfLogs(checked(REQUESTS.Logs, encoding.decode('Logs', body))),
  },
  metrics: {
    rejected: 'rejectedDataPoints',
    read: (encoding: Encoding, body: Buffer) =>
      itemsOfMetrics(checked(REQUESTS.Metrics, encoding.decode('Metrics', body))),
  },
};

function eventsOf(items: Iterable<Item>, maxBytes: number): EventInit[] {
  const events: EventInit[] = [];
  let bytes = 0;
  for (const item of items) {
    const body = Buffer.from(stringifyJson(item.data));
    if ((bytes += body.length) > maxBytes || events.length === MAX_ITEMS) {
      throw new TooLargeError(
        `It would make more than ${plural(MAX_ITEMS, 'event')}, or ${plural(maxBytes, 'byte')} of them. Send smaller batches.`,
      );
    }
    events.push({ ...item, body, contentType: 'application/json' });
  }
  return events;
}

/** Gives the refusals of single events. Where the sender is to try again, none is published, so that none comes twice. */
async function publish(session: Session, events: EventInit[]): Promise<unknown[]> {
  const refusals: unknown[] = [];
  const sound = events.filter((event) => {
    try {
      session.vet(event);
      return true;
    } catch (error) {
      if (error instanceof UnavailableError) throw error;
      refusals.push(error);
      return false;
    }
  });
  if (!sound.length && refusals[0] instanceof ForbiddenError) throw refusals[0];
  await Promise.all([...new Set(sound.map((event) => session.publish(event)))].filter((saved) => saved !== undefined));
  return refusals;
}

async function take(
  exchange: Exchange,
  name: string,
  encoding: Encoding | undefined,
  session: Session,
): Promise<object> {
  const { maxRequestBytes } = exchange.site.context.broker.limits;
  if (exchange.request.method !== 'POST') throw new MethodError(exchange, ['POST']);
  if (name !== 'logs' && name !== 'metrics')
    throw new NotFoundError('Of OTLP, Tocsin takes /v1/logs and /v1/metrics. Send traces elsewhere.');
  if (session.isBehind) throw new UnavailableError('The disk is behind. Try again.');
  let body: Buffer = Buffer.alloc(0);
  let events: EventInit[];
  try {
    if (!encoding) throw new MediaTypeError('OTLP has the Content-Type application/x-protobuf or application/json.');
    body = await readBytes(exchange);
    events = eventsOf(SIGNALS[name].read(encoding, body), MAX_GROWTH * maxRequestBytes);
  } catch (error) {
    session.reject({ topic: `otlp/${name}`, body, contentType: encoding?.contentType }, messageOf(error));
    throw error;
  }
  const refusals = await publish(session, events);
  if (!refusals.length) return {};
  const count = encoding.contentType === 'application/json' ? SIGNALS[name].rejected : 'rejected';
  return { partialSuccess: { [count]: refusals.length, errorMessage: messageOf(refusals[0]) } };
}

/** An exporter reads the answer, and a refusal too, in the encoding that it sent. */
export async function answerOtlp(exchange: Exchange, signal: string, signIn: () => Promise<Principal>): Promise<void> {
  const encoding = ENCODINGS.find(
    ({ contentType }) => contentType === mediaTypeOf(exchange.request.headers['content-type']),
  );
  let session: Session | undefined;
  try {
    const principal = await signIn();
    session = exchange.site.context.broker.openSession({ source: `otlp:${principal.name}`, principal });
    const response = await take(exchange, signal, encoding, session);
    exchange.send(200, encoding!.contentType, encoding!.encode('Response', response));
  } catch (error) {
    if (!encoding || !(error instanceof TocsinError)) throw error;
    exchange.send(error.status, encoding.contentType, encoding.encode('Status', { message: error.message }), {
      ...(error.status === 401 && { 'www-authenticate': 'Bearer' }),
      ...(error.status === 503 && { 'retry-after': RETRY_AFTER_SECONDS }),
    });
  } finally {
    session?.dispose();
  }
}
