/** How a console gets a token that a broker knows, before it opens its WebSocket. */
import {
  UnauthorizedError,
  UnavailableError,
  fromProblemDetails,
  type ProblemDetails,
} from '../../engine/contracts/errors.ts';
import { isRecord } from '../../engine/contracts/index.ts';
import type { KERNEL_CALLS } from './calls.ts';

/** The one route that takes a password. It gives a token, which all the others need. */
export const SIGN_IN_PATH = '/api/sign-in';
const INFO_PATH: (typeof KERNEL_CALLS)['broker.info']['http']['path'] = '/api/broker';

export type SignIn = { token: string } | { name: string; password: string };

/** The characters that a subprotocol may have, and so a token. */
const TOKEN_SHAPE = /^[\w.~+-]+$/;
const TIMEOUT = 10_000;

async function ask(url: string, init: RequestInit): Promise<Record<string, unknown>> {
  const response = await fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(TIMEOUT) });
  const answer: unknown = await response.json().catch(() => undefined);
  if (!isRecord(answer) || (!response.ok && typeof answer.detail !== 'string'))
    throw new UnavailableError(`What answers there is not Tocsin: it gave the status ${response.status}.`);
  if (!response.ok) throw fromProblemDetails(answer as unknown as ProblemDetails);
  return answer;
}

/** A browser does not say why a WebSocket was refused, so the token is tried on a plain call first. */
export async function checkToken(origin: string, token: string): Promise<void> {
  const unknown = new UnauthorizedError('The broker does not know that token.');
  if (!TOKEN_SHAPE.test(token)) throw unknown;
  await ask(origin + INFO_PATH, { headers: { authorization: `Bearer ${token}` } }).catch((error: unknown) =>
    Promise.reject(error instanceof UnauthorizedError ? unknown : (error as Error)),
  );
}

export async function tokenFor(origin: string, signIn: SignIn): Promise<string> {
  if ('token' in signIn) {
    await checkToken(origin, signIn.token.trim());
    return signIn.token.trim();
  }
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(signIn) };
  return String((await ask(origin + SIGN_IN_PATH, init)).token);
}
