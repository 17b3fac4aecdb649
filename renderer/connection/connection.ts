import { create } from 'zustand';
import {
  ROLES,
  UnauthorizedError,
  backOffDelay,
  tokenFor,
  type Api,
  type Principal,
  type Role,
  type SignIn,
} from '../../sdk/api/index.ts';
import { desktop, openPort, openSocket, type Opened } from './transports.ts';

const TOKEN_KEY = 'tocsin.token';
const BACK_OFF = { first: 500, longest: 5000 };
/** A cable that is pulled closes nothing, so a broker that leaves a ping unanswered for this long counts as lost. */
const PATIENCE = 10_000;
const PING_INTERVAL = 3000;

interface Connection {
  status: 'connecting' | 'connected' | 'lost' | 'signed-out';
  /** The latest one. It outlives a lost connection, so that the views stay up and its calls say what is wrong. */
  api?: Api;
  token?: string;
  principal?: Principal;
  /** In the desktop app: the address of the broker that it is attached to, in place of its own. */
  remote?: string;
  /** How far the broker's clock is ahead of this computer's. */
  skew: number;
  /** Why signing in failed. */
  refusal?: string;
}

export const useConnection = create<Connection>(() => ({ status: 'connecting', skew: 0 }));

export const brokerNow = (): number => Date.now() + useConnection.getState().skew;

export const hasRole = (principal: Principal | undefined, role: Role): boolean =>
  ROLES.indexOf(principal?.role ?? 'operator') >= ROLES.indexOf(role);

/** Whether to offer what needs this role. The broker does the enforcing. */
export const useRole = (role: Role): boolean => useConnection(({ principal }) => hasRole(principal, role));

let timer: number | undefined;
let retries = 0;
/** Counts the attempts, so that the end of an old connection says nothing of the present one. */
let attempt = 0;
let opened: Opened | undefined;

function failed(own: number, error?: unknown): void {
  if (own !== attempt) return;
  attempt++;
  clearTimeout(timer);
  if (error instanceof UnauthorizedError) {
    sessionStorage.removeItem(TOKEN_KEY);
    return useConnection.setState({ status: 'signed-out', api: undefined, refusal: error.message });
  }
  useConnection.setState({ status: 'lost' });
  timer = window.setTimeout(() => void connect(), backOffDelay(BACK_OFF, retries++));
}

/** Also follows a change of the account's role. */
async function ping(own: number, api: Api): Promise<void> {
  const { principal, now } = await api.call('broker.info', {}, AbortSignal.timeout(PATIENCE));
  if (own !== attempt) return;
  const old = useConnection.getState();
  const skew = Date.parse(now) - Date.now();
  if (old.api !== api || old.principal?.role !== principal.role || Math.abs(skew - old.skew) > 1000)
    useConnection.setState({ status: 'connected', api, principal, skew, refusal: undefined });
  timer = window.setTimeout(() => void ping(own, api).catch((error: unknown) => failed(own, error)), PING_INTERVAL);
}

export async function connect(): Promise<void> {
  const own = ++attempt;
  const closed = (): void => failed(own);
  clearTimeout(timer);
  try {
    const { token, remote } = desktop ? await desktop.target() : { token: sessionStorage.getItem(TOKEN_KEY) };
    useConnection.setState({ remote, token: token ?? undefined });
    if (!token) return useConnection.setState({ status: 'signed-out', api: undefined });
    const fresh = desktop ? openPort(desktop.connectMessage, closed) : await openSocket(token, closed);
    if (own !== attempt) return fresh.close();
    // One that only fell silent is still open.
    opened?.close();
    opened = fresh;
    await ping(own, fresh.api);
    retries = 0;
  } catch (error) {
    failed(own, error);
  }
}

/** Rejects with the reason. The token is kept for this tab alone: whatever listens on this port later would share more. */
export async function signIn(given: SignIn, address = useConnection.getState().remote): Promise<void> {
  if (!desktop) {
    sessionStorage.setItem(TOKEN_KEY, await tokenFor(location.origin, given));
    return connect();
  }
  const refusal = await desktop.attach(address!, given);
  if (refusal) throw new Error(refusal);
}

/** The change ends every sign-in of the account, so this console signs in anew. */
export async function changePassword(currentPassword: string, password: string): Promise<void> {
  const { api } = useConnection.getState();
  // No ping meanwhile, whose refusal would put the sign-in page in place of the views.
  const own = ++attempt;
  clearTimeout(timer);
  try {
    const { name } = await api!.call('accounts.changePassword', { currentPassword, password });
    await signIn({ name, password });
  } finally {
    if (own === attempt) void connect();
  }
}

export async function signOut(): Promise<void> {
  const { api, token } = useConnection.getState();
  await api?.call('sign-ins.delete', { token: token! }, AbortSignal.timeout(2000)).catch(() => undefined);
  if (desktop) return desktop.detach();
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
}

/** `tocsin serve` prints an address with the token in its fragment. It must not stay in the address bar or history. */
function takeTokenFromAddress(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token === null) return false;
  sessionStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, '', location.pathname);
  return true;
}

export function startConnection(): void {
  window.addEventListener('hashchange', () => takeTokenFromAddress() && void connect());
  takeTokenFromAddress();
  void connect();
}
