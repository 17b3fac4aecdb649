import { create } from 'zustand';
import { UnauthorizedError, type Api } from '../../broker/api/index.ts';
import { desktop, openPort, openSocket } from './transports.ts';

const TOKEN_KEY = 'tocsin.token';
const FIRST_RETRY = 500;
const LONGEST_RETRY = 5000;

interface Connection {
  status: 'connecting' | 'connected' | 'lost' | 'signed-out';
  /** The latest one. It outlives a lost connection, so that the views stay up and its calls say what is wrong. */
  api?: Api;
  token?: string;
  /** Why signing in failed. */
  refusal?: string;
}

export const useConnection = create<Connection>(() => ({ status: 'connecting' }));

let retry: number | undefined;
let retryDelay = FIRST_RETRY;
let connecting = false;

function lost(): void {
  useConnection.setState({ status: 'lost' });
  retry = window.setTimeout(() => void connect(), retryDelay);
  retryDelay = Math.min(retryDelay * 2, LONGEST_RETRY);
}

export async function connect(): Promise<void> {
  if (connecting) return;
  connecting = true;
  clearTimeout(retry);
  try {
    const token = desktop ? await desktop.token() : sessionStorage.getItem(TOKEN_KEY);
    if (!token) return useConnection.setState({ status: 'signed-out' });
    const api = desktop ? openPort(desktop.connectMessage, lost) : await openSocket(token, lost);
    retryDelay = FIRST_RETRY;
    useConnection.setState({ status: 'connected', api, token, refusal: undefined });
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) return lost();
    sessionStorage.removeItem(TOKEN_KEY);
    useConnection.setState({ status: 'signed-out', refusal: error.message });
  } finally {
    connecting = false;
  }
}

/** The token is kept for this tab alone: whatever listens on this port later would share a longer-lived store. */
export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token.trim());
  void connect();
}

/** `tocsin serve` prints an address with the token in its fragment. It must not stay in the address bar or history. */
function takeTokenFromAddress(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token === null) return;
  sessionStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, '', location.pathname);
}

export function startConnection(): void {
  const attempt = (): void => {
    takeTokenFromAddress();
    if (useConnection.getState().status !== 'connected') void connect();
  };
  window.addEventListener('hashchange', attempt);
  attempt();
}
