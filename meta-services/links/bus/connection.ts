/** One STOMP connection: the library's client, over a plain socket in place of the WebSocket that it expects. */
import { connect as connectPlain } from 'node:net';
import { connect as connectSecure } from 'node:tls';
import { Client, StompSocketState, Versions, type IStompSocket } from '@stomp/stompjs';
import { socketFault, type Clock, type Dialling, type Disposable } from '../../../sdk/internal.ts';
import type { Endpoint } from './configuration.ts';

const HEART_BEAT = 10_000;

export interface Login {
  username?: string | undefined;
  password?: string | undefined;
  ca: Buffer | undefined;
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

/** `use` is called once it is connected, and gives what ends with the connection. */
export function dial(
  { host, port, tls, connectTimeout }: Endpoint,
  { username, password, ca }: Login,
  clock: Clock,
  { up, down }: Dialling,
  use: (client: Client) => Disposable,
): Disposable {
  const socket = tls ? connectSecure({ host, port, ca }) : connectPlain({ host, port });
  let [heard, used] = [false, undefined as Disposable | undefined];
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
  socket.setNoDelay().on('error', (error: Error) => down(socketFault(error)));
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
    connectHeaders: { host, ...(username && { login: username }), ...(password && { passcode: password }) },
    ...{ reconnectDelay: 0, heartbeatIncoming: HEART_BEAT, heartbeatOutgoing: HEART_BEAT },
    onStompError: ({ headers }) => down(`The server says: ${headers.message ?? 'ERROR'}`),
    onConnect() {
      timeout.dispose();
      used = use(client);
      up();
    },
  });
  client.activate();
  return {
    dispose() {
      timeout.dispose();
      used?.dispose();
      // Acknowledgements that have been written may still go out. What else it was given comes again.
      socket.end(() => socket.destroy());
      if (socket.connecting) socket.destroy();
      wire.onmessage = null;
    },
  };
}
