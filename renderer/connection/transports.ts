/** The two ways to the broker: a MessagePort in the desktop app, and a WebSocket in a browser. */
import {
  ApiClient,
  SOCKET_PATH,
  SOCKET_PROTOCOL,
  SOCKET_TOKEN_PREFIX,
  checkToken,
  type Api,
  type SignIn,
} from '../../sdk/api/index.ts';

/** What the desktop app's preload script offers. */
interface Desktop {
  connectMessage: string;
  commandMessage: string;
  /** `remote` is the address of the broker that the window is attached to, if it is not the app's own. */
  target(): Promise<{ token: string; remote?: string }>;
  /** Gives the reason if it cannot. Otherwise the page is loaded anew. */
  attach(address: string, signIn: SignIn): Promise<string | undefined>;
  detach(): Promise<void>;
  choosePath(kind: 'folder' | 'file'): Promise<string | undefined>;
}

/** Undefined in a browser. */
export const { desktop } = window as { desktop?: Desktop };

/** Calls its listener when it closes by itself. */
export interface Opened {
  api: Api;
  close(): void;
}

function clientOver(wire: MessagePort | WebSocket, send: (text: string) => void, closed: () => void): Opened {
  const client = new ApiClient(send);
  wire.onmessage = ({ data }: MessageEvent<string>) => client.receive(data);
  wire.addEventListener('close', () => {
    closed();
    client.close();
  });
  return { api: client, close: () => (wire.close(), client.close()) };
}

export function openPort(connectMessage: string, closed: () => void): Opened {
  const { port1, port2 } = new MessageChannel();
  window.postMessage(connectMessage, location.origin, [port2]);
  return clientOver(port1, (text) => port1.postMessage(text), closed);
}

/** Rejects with an `UnauthorizedError` if the token is wrong. */
export async function openSocket(token: string, closed: () => void): Promise<Opened> {
  await checkToken(location.origin, token);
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
