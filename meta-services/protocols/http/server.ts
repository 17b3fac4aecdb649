import { STATUS_CODES, createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import {
  InputError,
  SIGN_IN_PATH,
  SOCKET_PATH,
  SOCKET_TOKEN_PREFIX,
  Signal,
  TocsinError,
  UnauthorizedError,
  UnavailableError,
  messageOf,
  stringifyJson,
  toProblemDetails,
  type BrokerContext,
  type Principal,
  type ProblemDetails,
  type Protocol,
} from '../../../sdk/internal.ts';
import { TrustedProxies, WebGuard, certifiedNameOf } from '../../../sdk/node/internal.ts';
import { answerConsoleFile } from './console-files.ts';
import { Exchange, MethodError, PROBLEM_TYPE, type Site } from './exchange.ts';
import { openListeners } from './listeners.ts';
import { answerPublish, isPublishPath } from './publish.ts';
import { Request } from './request.ts';
import { answerApi, isApiPath } from './routes.ts';
import type { Settings } from './settings.ts';
import { answerSignIn } from './sign-in.ts';

const PAGES_PATH = '/my/';
const HOOKS_PATH = '/hooks/';
const OTLP_PATH = '/v1/';
/** Longer than clients and proxies keep an idle connection, or their next request could cross our closing of it. */
const KEEP_ALIVE = 75_000;

const PARSER_PROBLEMS = new Map<string | undefined, ProblemDetails>([
  ['HPE_HEADER_OVERFLOW', { status: 431, title: 'Too large', detail: 'The address and headers are too long.' }],
  ['ERR_HTTP_REQUEST_TIMEOUT', { status: 408, title: 'Timed out', detail: 'The request took too long to arrive.' }],
]);

/** A browser shows its certificate whichever page made it ask, so only a program is signed in by one. */
const isFromBrowser = ({ headers }: IncomingMessage): boolean => 'sec-fetch-site' in headers || 'origin' in headers;

function authenticate({ context, proxies }: Site, request: IncomingMessage, offered?: string): Promise<Principal> {
  const token = offered ?? /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  const certifiedName = token || isFromBrowser(request) ? undefined : certifiedNameOf(request.socket);
  if (!token && !certifiedName)
    throw new UnauthorizedError('This needs a token. Send the header "Authorization: Bearer TOKEN".');
  return context.broker.authenticate({ token, certifiedName }, proxies.clientOf(request));
}

function answerPreflight({ request, response }: Exchange): void {
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, PUT, DELETE',
    'access-control-allow-headers': request.headers['access-control-request-headers'] ?? 'authorization',
    'access-control-max-age': '600',
  });
  response.end();
}

async function answer(exchange: Exchange, guard: WebGuard): Promise<void> {
  const { request, response, path, site } = exchange;
  // Its link is all the authority that such a page has, so another site gains nothing by calling it.
  if (path.startsWith(PAGES_PATH))
    return (await import('./pages/answer.ts')).answerPage(exchange, path.slice(PAGES_PATH.length));
  // So is a hook's secret, and senders reach it by whatever name a tunnel or a proxy has.
  if (path.startsWith(HOOKS_PATH))
    return (await import('./hooks.ts')).answerHook(exchange, path.slice(HOOKS_PATH.length));
  const otherOrigin = guard.check(request.headers);
  if (otherOrigin) {
    response.setHeader('access-control-allow-origin', otherOrigin).setHeader('vary', 'Origin');
    response.setHeader('access-control-expose-headers', 'ETag');
    if (request.method === 'OPTIONS') return answerPreflight(exchange);
  }
  if (isPublishPath(path)) return answerPublish(exchange, await authenticate(site, request));
  if (path.startsWith(OTLP_PATH)) {
    const { answerOtlp } = await import('./otlp/answer.ts');
    return answerOtlp(exchange, path.slice(OTLP_PATH.length), () => authenticate(site, request));
  }
  if (path === SOCKET_PATH) throw new InputError(`${SOCKET_PATH} takes only a WebSocket.`);
  if (path === SIGN_IN_PATH) return answerSignIn(exchange);
  if (isApiPath(path)) return answerApi(exchange, await authenticate(site, request));
  if (path !== '/healthz' && path !== '/readyz') return answerConsoleFile(exchange);
  if (request.method !== 'GET' && request.method !== 'HEAD') throw new MethodError(exchange, ['GET']);
  const { unreadiness } = site.context.broker;
  if (path === '/readyz' && unreadiness) throw unreadiness;
  exchange.sendJson(200, { status: 'ok' });
}

async function upgrade(request: IncomingMessage, head: Buffer, guard: WebGuard, site: Site): Promise<void> {
  guard.check(request.headers);
  const offered = request.headers['sec-websocket-protocol']?.split(/\s*,\s*/);
  const token = offered?.find((name) => name.startsWith(SOCKET_TOKEN_PREFIX))?.slice(SOCKET_TOKEN_PREFIX.length);
  const principal = await authenticate(site, request, token);
  const { openSocket } = await import('./socket.ts');
  openSocket(request, head, site.context.broker.api.as(principal, site.proxies.clientOf(request)), site);
}

/** For a connection that Node gives no response object for. */
function refuseConnection(socket: Duplex, problem: ProblemDetails): void {
  if (!socket.writable) return void socket.destroy();
  const body = stringifyJson(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    'connection: close',
    `content-type: ${PROBLEM_TYPE}`,
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => socket.destroy());
}

export async function startServer(context: BrokerContext<Settings>): Promise<Protocol> {
  const guard = new WebGuard(context.settings);
  const server = createServer({ IncomingMessage: Request, requireHostHeader: false, keepAliveTimeout: KEEP_ALIVE });
  const { ports, publicUrl, linger } = await openListeners(context, server);
  const site: Site = {
    context,
    linger,
    proxies: new TrustedProxies(context.settings.trustedProxies),
    slowClients: context.counter('slow_clients', 'Streams and WebSockets closed because their client fell behind'),
    stopping: new Signal(),
  };
  const open = new Set<Exchange>();

  function take(request: IncomingMessage, response: ServerResponse): void {
    const exchange = new Exchange(request, response, site);
    open.add(exchange);
    response.on('close', () => open.delete(exchange));
    answer(exchange, guard).catch((error: unknown) => {
      if (request.socket.destroyed) return;
      if (!(error instanceof TocsinError)) {
        context.log.error(
          `${request.method} ${exchange.path.startsWith(PAGES_PATH) ? PAGES_PATH : exchange.path} failed: ${messageOf(error)}`,
        );
      }
      exchange.refuse(error);
    });
  }

  // With `checkContinue` taken, a client that asks first is refused before it sends its body.
  server.on('request', take).on('checkContinue', take);
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy());
    upgrade(request, head, guard, site).catch((error: unknown) => refuseConnection(socket, toProblemDetails(error)));
  });
  server.on('clientError', (error: NodeJS.ErrnoException, socket: Duplex) => {
    const isAnswering = [...open].some(({ response }) => response.socket === socket && response.headersSent);
    if (isAnswering) return void socket.destroy();
    const malformed = new InputError(`The request is not valid HTTP: ${error.message}.`);
    refuseConnection(socket, PARSER_PROBLEMS.get(error.code) ?? toProblemDetails(malformed));
  });
  context.own({
    dispose() {
      site.stopping.emit();
      for (const exchange of open) exchange.interrupt(new UnavailableError('The HTTP protocol has stopped.'));
    },
  });
  return { ports, pagesUrl: publicUrl + PAGES_PATH };
}
