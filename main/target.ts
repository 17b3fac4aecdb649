import { safeStorage } from 'electron';
import { WebSocket } from 'ws';
import {
  SOCKET_PATH,
  SOCKET_PROTOCOL,
  TocsinError,
  UnauthorizedError,
  checkToken,
  tokenFor,
  type SignIn,
} from '../sdk/api/index.ts';
import { quote } from '../engine/language/index.ts';
import { Signal } from '../sdk/internal.ts';
import { trustSystemAuthorities } from './authorities.ts';
import type { BrokerHandle } from './broker-handle.ts';
import type { Preferences } from './preferences.ts';

const USUAL_PORT = 4770;
const HANDSHAKE_TIMEOUT = 10_000;

/** One line to a broker's API. */
export interface Wire {
  send(text: string): void;
  close(): void;
}

export interface WireListener {
  receive: (text: string) => void;
  closed: () => void;
}

export function openLocalWire(broker: BrokerHandle, { receive, closed }: WireListener): Wire {
  const port = broker.connect().on('message', receive).on('close', closed);
  return { send: (text) => port.postMessage(text), close: () => port.close() };
}

function openRemoteWire(origin: string, token: string, { receive, closed }: WireListener): Wire {
  const options = { headers: { authorization: `Bearer ${token}` }, handshakeTimeout: HANDSHAKE_TIMEOUT };
  const socket = new WebSocket(origin.replace(/^http/, 'ws') + SOCKET_PATH, SOCKET_PROTOCOL, options);
  // An error is followed by a close, which is all that the page needs to know.
  socket.on('error', () => undefined).on('close', closed);
  socket.on('message', (message: Buffer) => receive(message.toString()));
  const send = (text: string): void => {
    if (socket.readyState === WebSocket.CONNECTING) socket.once('open', () => socket.send(text));
    else socket.send(text);
  };
  return { send, close: () => socket.terminate() };
}

/** A bare host has the usual port. An address as `tocsin serve` prints it will do too. */
function originOf(address: string): string {
  const text = address.trim();
  const isBare = !text.includes('://');
  const url = URL.canParse(isBare ? `http://${text}` : text) ? new URL(isBare ? `http://${text}` : text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error(`${quote(text)} is not an address. Write one such as https://tocsin.example.com.`);
  if (isBare && !/:\d+(?:\/|$)/.test(text)) url.port = String(USUAL_PORT);
  return url.origin;
}

/** Linux's fallback only pretends to seal. */
const canSeal = (): boolean =>
  safeStorage.isEncryptionAvailable() &&
  (process.platform !== 'linux' || safeStorage.getSelectedStorageBackend() !== 'basic_text');

function unseal(sealed: string | undefined): string {
  try {
    return sealed ? safeStorage.decryptString(Buffer.from(sealed, 'base64')) : '';
  } catch {
    return '';
  }
}

/** The broker that the windows show: the app's own, or a remote one. The page never touches the network itself. */
export class Target {
  readonly changed = new Signal<void>();
  private remote: { origin: string; token: string } | undefined;

  constructor(
    private readonly own: BrokerHandle,
    private readonly preferences: Preferences,
  ) {
    const { remote } = preferences.values;
    if (remote) trustSystemAuthorities();
    this.remote = remote && { origin: remote.origin, token: unseal(remote.sealedToken) };
  }

  get origin(): string | undefined {
    return this.remote?.origin;
  }

  /** The token is empty if the user has to sign in. A broker that is out of reach is found out when it is connected to. */
  async describe(): Promise<{ token: string; remote?: string }> {
    if (!this.remote) return { token: this.own.token };
    const { origin, token } = this.remote;
    const refusal: unknown = await checkToken(origin, token).catch((error: unknown) => error);
    return { token: refusal instanceof UnauthorizedError ? '' : token, remote: origin };
  }

  open(listener: WireListener): Wire {
    const { remote, own } = this;
    return remote ? openRemoteWire(remote.origin, remote.token, listener) : openLocalWire(own, listener);
  }

  async attach(address: string, signIn: SignIn): Promise<void> {
    const origin = originOf(address);
    trustSystemAuthorities();
    const token = await tokenFor(origin, signIn).catch((error: Error) => {
      if (error instanceof TocsinError) throw error;
      const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
      throw new Error(`${origin} cannot be reached: ${message || code}.`);
    });
    const sealedToken = canSeal() ? safeStorage.encryptString(token).toString('base64') : undefined;
    this.remote = { origin, token };
    this.preferences.set({ remote: { origin, sealedToken } });
    this.changed.emit();
  }

  detach(): void {
    if (!this.remote) return;
    this.remote = undefined;
    this.preferences.set({ remote: undefined });
    this.changed.emit();
  }
}
