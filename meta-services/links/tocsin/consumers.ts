/** The plain consumers that a rule can send to. */
import { createSocket } from 'node:dgram';
import { isIPv6 } from 'node:net';
import {
  Forwarder,
  Line,
  fieldsOf,
  formatTime,
  stringifyJson,
  type BrokerContext,
  type Carrier,
  type Dialling,
  type Disposable,
  type TocsinEvent,
  type RecurringFault,
} from '../../../sdk/internal.ts';
import { HttpClient, accepted, describeAnswer } from '../../../sdk/node/internal.ts';
import type { Rule } from './settings.ts';
import { hostOf, openSocket } from './sockets.ts';

const MAX_DATAGRAM = 65_507;
const [LINE_FEED, RETURN, SPACE] = [0x0a, 0x0d, 0x20];

function framed(bytes: Uint8Array, framing: Rule['framing']): Buffer {
  if (framing === 'line')
    return Buffer.concat([
      Uint8Array.from(bytes, (byte) => (byte === LINE_FEED || byte === RETURN ? SPACE : byte)),
      Buffer.of(LINE_FEED),
    ]);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

const written = (write: (done: (error?: Error | null) => void) => void): Promise<void> =>
  new Promise((resolve, reject) => write((error) => (error ? reject(error) : resolve())));

/** One that never subscribed. Its events are stored while it cannot be reached. */
export class PlainConsumer {
  readonly forwarder: Forwarder;
  readonly line: Line;
  private http: HttpClient | undefined;

  constructor(
    private readonly context: BrokerContext,
    private readonly rule: Rule,
    private readonly url: URL,
    refusals: RecurringFault,
  ) {
    this.forwarder = new Forwarder(context, { kind: 'tocsin-rule', name: rule.name, refusals });
    this.line = new Line(context, `The rule ${rule.name}`, (dialling) => this.dial(dialling));
  }

  private dial({ up, down }: Dialling): Disposable {
    let [sending, isOver] = [undefined as Disposable | undefined, false];
    const attach = (window: number, send: Carrier['send']): void => {
      const sendOrFail: Carrier['send'] = (event) =>
        send(event).catch((error: unknown) => {
          down(error);
          throw error;
        });
      if (!isOver) sending = this.forwarder.attach({ window, send: sendOrFail });
    };
    const close = this.connect(attach, { up, down });
    return { dispose: () => ((isOver = true), sending?.dispose(), close()) };
  }

  private connect(attach: (window: number, send: Carrier['send']) => void, { up, down }: Dialling): () => void {
    const { url, rule } = this;
    if (url.protocol.startsWith('http')) {
      const abort = new AbortController();
      // Only an answer shows that it is there, and until then the pauses between tries must grow.
      attach(1, (event) => this.post(event, abort.signal).then((refusal) => (up(), refusal)));
      return () => abort.abort();
    }
    if (url.protocol === 'udp:') {
      const socket = createSocket(isIPv6(hostOf(url)) ? 'udp6' : 'udp4').on('error', down);
      const send: Carrier['send'] = async (event) => {
        const bytes = this.bytesOf(event);
        if (bytes.length > MAX_DATAGRAM) return `An event on ${event.topic} is too large for UDP.`;
        return written((done) => socket.send(bytes, done));
      };
      socket.once('connect', () => (up(), attach(16, send))).connect(Number(url.port), hostOf(url));
      return () => void socket.close();
    }
    const send = (event: TocsinEvent): Promise<void> =>
      written((done) => socket.write(framed(this.bytesOf(event), rule.framing), done));
    const socket = openSocket(url, rule, () => (up(), attach(100, send)), down);
    socket.on('end', () => down('It has closed the connection.')).resume();
    return () => void socket.destroy();
  }

  private bytesOf(event: TocsinEvent): Uint8Array {
    return this.rule.send === 'body' ? event.body : Buffer.from(stringifyJson(fieldsOf(event)));
  }

  private async post(event: TocsinEvent, signal: AbortSignal): Promise<string | void> {
    const { context, rule, url } = this;
    const type = rule.send === 'event' ? 'application/json' : (event.contentType ?? '');
    const encoded = (text: string): string => encodeURI(Buffer.from(text).toString());
    const headers = {
      'content-type': /^[!-~][ -~]*$/.test(type) ? type : 'application/octet-stream',
      'tocsin-id': encoded(event.id),
      'tocsin-topic': encoded(event.topic),
      'tocsin-time': formatTime(event.time),
      ...(rule.authorization && { authorization: rule.authorization }),
    };
    this.http ??= context.own(new HttpClient(context.clock, undefined, { ...rule, url: url.href }));
    const request = { url: url.href, trusted: true, method: 'POST', headers, body: this.bytesOf(event), signal };
    const answer = await this.http.request({ ...request, maxBytes: 65_536, cut: true });
    // Only these find fault with the event. A wrong path or login would lose every one, so those are tried again.
    if ([400, 409, 413, 415, 422, 431].includes(answer.status)) return describeAnswer(answer);
    accepted(answer);
  }
}
