/** The two ways to the broker: a MessagePort in the desktop app, and a WebSocket in a browser. */
import {
  ApiClient,
  CALLS,
  SOCKET_PATH,
  SOCKET_PROTOCOL,
  SOCKET_TOKEN_PREFIX,
  UnauthorizedError,
  type Api,
} from '../../broker/api/index.ts';

/** What the desktop app's preload script offers. Undefined in a browser. */
export const { desktop } = window as { desktop?: { connectMessage: string; token(): Promise<string> } };

/** The characters that a subprotocol may have, and so a token. */
const TOKEN_SHAPE = /^[\w.~+-]+$/;

function clientOver(wire: MessagePort | WebSocket, send: (text: string) => void, closed: () => void): Api {
  const client = new ApiClient(send);
  wire.onmessage = ({ data }: MessageEvent<string>) => client.receive(data);
  wire.addEventListener('close', () => {
    closed();
    client.close();
  });
  return client;
}

export function openPort(connectMessage: string, closed: () => void): Api {
  const { port1, port2 } = new MessageChannel();
  window.postMessage(connectMessage, location.origin, [port2]);
  return clientOver(port1, (text) => port1.postMessage(text), closed);
}

/** Rejects with an `UnauthorizedError` if the token is wrong. */
export async function openSocket(token: string, closed: () => void): Promise<Api> {
  // A browser does not say why a WebSocket was refused, so the token is tried on a plain call first.
  const headers = { authorization: `Bearer ${token}` };
  if (!TOKEN_SHAPE.test(token) || (await fetch(CALLS['broker.info'].http.path, { headers })).status === 401) {
    throw new UnauthorizedError('The broker does not know that token.');
  }
  const url = `${location.origin.replace(/^http/, 'ws')}${SOCKET_PATH}`;
  const socket = new WebSocket(url, [SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX + token]);
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = reject;
  });
  // A socket is closing for a while before it says so. A call made then is rejected with the others, at the close.
  const send = (text: string): void => {
    if (socket.readyState === WebSocket.OPEN) socket.send(text);
  };
  return clientOver(socket, send, closed);
}
