import { InputError, UnauthorizedError, readJsonBody, z } from '../../../sdk/internal.ts';
import { readText } from './body.ts';
import { MethodError, type Exchange } from './exchange.ts';

const Login = z.strictObject({ name: z.string().min(1), password: z.string().min(1) });
/** Anyone may call this route, so it reads little. */
const MAX_BYTES = 8192;

/** Gives a token for an account's name and password. */
export async function answerSignIn(exchange: Exchange): Promise<void> {
  const { request, site } = exchange;
  const { broker } = site.context;
  if (request.method !== 'POST') throw new MethodError(exchange, ['POST']);
  const { data } = Login.safeParse(readJsonBody(await readText(exchange, MAX_BYTES)));
  if (!data) throw new InputError('The body must be {"name": "...", "password": "..."}.');
  // With no accounts a client on this computer gets in under any name, but never to the console.
  if (!broker.hasAccounts)
    throw new UnauthorizedError(
      'There are no accounts. Use the admin token, which is in the file "token" in the data folder.',
    );
  const login = { username: data.name, password: data.password };
  const principal = await broker.authenticate({ login }, site.proxies.clientOf(request));
  exchange.sendJson(200, await broker.api.as(principal).call('sign-ins.create', {}));
}
