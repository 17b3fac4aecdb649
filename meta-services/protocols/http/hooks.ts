import { NotFoundError, TooLargeError, quote, tryUtf8, type Principal } from '../../../sdk/internal.ts';
import { readBytes } from './body.ts';
import { MethodError, decodePathText, type Exchange } from './exchange.ts';

/** The sender has no account. The listener hands its request on, and the hook's own secret decides. */
const LISTENER: Principal = { name: 'admin', role: 'admin' };

function headersOf({ request, query }: Exchange): Record<string, string> {
  // Node reads a header's bytes as Latin-1.
  const read = (text: string): string => tryUtf8(Buffer.from(text, 'latin1')) ?? text;
  const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, read(String(value))]);
  const token = query.get('access_token');
  return { ...Object.fromEntries(headers), ...(token && { authorization: `Bearer ${token}` }) };
}

/** CloudEvents' "HTTP 1.1 Web Hooks", section 4. It says only that deliveries are expected here; each still needs the secret. */
function answerHandshake({ request, response }: Exchange): void {
  const origin = request.headers['webhook-request-origin'];
  const consent = origin && { 'webhook-allowed-origin': origin, 'webhook-allowed-rate': '*' };
  response.writeHead(200, { allow: 'OPTIONS, POST, PUT', 'content-length': 0, ...consent }).end();
}

/** `POST /hooks/{name}`. Grafana can be set to use PUT. */
export async function answerHook(exchange: Exchange, inPath: string): Promise<void> {
  const { method = '' } = exchange.request;
  const { broker } = exchange.site.context;
  const api = broker.api.as(LISTENER);
  const name = decodePathText(inPath.replace(/\/$/, ''));
  const { topic } = await api.call('hooks.get', { name }).catch((error: unknown) => {
    // Without the names that are like it.
    throw error instanceof NotFoundError ? new NotFoundError(`There is no hook ${quote(name)}.`) : error;
  });
  if (method === 'OPTIONS') return answerHandshake(exchange);
  if (method !== 'POST' && method !== 'PUT') throw new MethodError(exchange, ['POST']);
  // It is read before anything is known of its sender, so it gets no more room than one event.
  const body = await readBytes(exchange, broker.limits.maxEventBytes).catch((error: unknown) => {
    if (!(error instanceof TooLargeError)) throw error;
    const session = broker.openSession({ source: `hook:${name}` });
    session.reject({ topic, body: new Uint8Array() }, `${error.message} Or raise the limit maxEventBytes.`);
    session.dispose();
    throw error;
  });
  const answer = await api.call('hooks.deliver', {
    name,
    headers: headersOf(exchange),
    base64: body.toString('base64'),
  });
  exchange.sendJson(202, answer);
}
