/** One STOMP connection: the library's client, over a plain socket in place of the WebSocket that it expects. */
import { connect as connectPlain } from 'node:net';
import { connect as connectSecure } from 'node:tls';
import { Client, StompSocketState, Versions, type IFrame, type IStompSocket } from '@stomp/stompjs';
import { oneLine, socketFault, type BrokerContext, type Dialling, type Disposable } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import type { Endpoint } from './configuration.ts';
import { dialectOf, type Dialect } from './dialects.ts';
import type { Settings } from './settings.ts';

const HEART_BEAT = 10_000;
const HANG_UPS: unknown[] = ['ECONNRESET', 'EPIPE'];

export interface Connected extends Dialling {
  client: Client;
  dialect: Dialect;
}

/** What ends with a connection. It may ask to hear first when it is the server that ends it. */
export type Use = (connected: Connected) => (Disposable & { hungUp?(reason: string): void }) | void;

/** RabbitMQ's message is only a code, with the reason in its body. ActiveMQ's body is a stack trace. */
export function wordsOf({ headers: { message = '' }, body }: IFrame): string {
  const detail = oneLine(body.split(/\n\s*at /, 1)[0]!).slice(0, 300);
  return `The server says: ${message && detail.includes(message) ? message : [message, detail].filter(Boolean).join(': ')}`;
}

/** What is wrong with a server that began with these bytes, if anything. */
function faultOf(first: Buffer): string | undefined {
  const start = first.toString('latin1', 0, 32).replace(/^[\r\n]+/, '');
  if (['CONNECTED', 'ERROR'].some((word) => start.startsWith(word) || word.startsWith(start))) return undefined;
  const known = {
    "OpenWire, ActiveMQ's own protocol": /ActiveMQ/,
    AMQP: /^AMQP/,
    HTTP: /^HTTP\//,
  };
  // The first byte of a TLS alert.
  if (first[0] === 0x15) return 'The server there wants TLS. Write ssl:// in place of tcp://.';
  const name = Object.entries(known).find(([, sign]) => sign.test(start))?.[0] ?? 'another protocol';
  return `The server there speaks ${name}, and not STOMP. Give its STOMP port, which is usually 61613.`;
}

/** `use` is called once it is connected. */
export function dial(
  { host, port, tls, virtualHost, connectTimeout, clientId }: Endpoint & { clientId?: string | undefined },
  { settings, clock }: BrokerContext<Settings>,
  { up, down }: Dialling,
  use: Use,
): Disposable {
  const { username, password } = settings;
  const socket = tls ? connectSecure({ host, port, ...readClientTls(settings, host) }) : connectPlain({ host, port });
  let [heard, used] = [false, undefined as ReturnType<Use>];
  const hungUp = (reason: string): void => (used?.hungUp?.(reason), down(reason));
  const wire: IStompSocket = {
    ...{ url: host, onclose: null, onerror: null, onmessage: null, onopen: null },
    // A socket takes writes while it is still connecting.
    get readyState() {
      return socket.destroyed ? StompSocketState.CLOSED : StompSocketState.OPEN;
    },
    close: () => void socket.destroy(),
    send(frame) {
      if (!socket.writableCorked) process.nextTick(() => socket.uncork(), socket.cork());
      socket.write(typeof frame === 'string' ? frame : new Uint8Array(frame as ArrayBuffer));
    },
  };
  socket
    .setNoDelay()
    .on('error', (error: NodeJS.ErrnoException) => (HANG_UPS.includes(error.code) ? hungUp : down)(socketFault(error)));
  socket.on('end', () => heard && hungUp('The server has closed the connection.'));
  socket.on('data', (bytes: Buffer) => {
    const fault = heard ? undefined : faultOf(bytes);
    heard = true;
    if (fault) down(fault);
    else wire.onmessage?.({ data: bytes });
  });
  socket.on('close', () => {
    down(
      heard
        ? 'The connection has closed.'
        : 'The server closed the connection without an answer. See that this is its STOMP port.',
    );
    wire.onclose?.({});
  });
  const timeout = clock.after(connectTimeout, () =>
    down(`No answer came in ${connectTimeout} ms. See that this is the STOMP port.`),
  );
  const client = new Client({
    webSocketFactory: () => wire,
    stompVersions: new Versions([Versions.V1_2]),
    // To RabbitMQ the host is a virtual host, and the others pass over it.
    connectHeaders: {
      host: virtualHost,
      ...(clientId && { 'client-id': clientId }),
      ...(username && { login: username }),
      ...(password && { passcode: password }),
    },
    ...{ reconnectDelay: 0, heartbeatIncoming: HEART_BEAT, heartbeatOutgoing: HEART_BEAT },
    onStompError: (frame) => down(wordsOf(frame)),
    onConnect({ headers }) {
      timeout.dispose();
      try {
        used = use({ client, dialect: dialectOf(headers.server), up, down });
      } catch (error) {
        down(error);
      }
    },
  });
  client.activate();
  return {
    dispose() {
      timeout.dispose();
      used?.dispose();
      used = undefined;
      // Acknowledgements that have been written may still go out. What else it was given comes again.
      socket.end(() => socket.destroy());
      if (socket.connecting) socket.destroy();
      wire.onmessage = null;
    },
  };
}
