import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import {
  InputError,
  TocsinError,
  quote,
  stringifyJson,
  toProblemDetails,
  type BrokerContext,
  type Counter,
  type Signal,
} from '../../../sdk/internal.ts';
import type { Listener, TrustedProxies } from '../../../sdk/node/internal.ts';
import type { Settings } from './settings.ts';

export const PROBLEM_TYPE = 'application/problem+json';

/** What all requests to one running server share. */
export interface Site extends Pick<Listener, 'linger'> {
  readonly context: BrokerContext<Settings>;
  readonly proxies: TrustedProxies;
  readonly slowClients: Counter;
  /** Emits just before the server closes. */
  readonly stopping: Signal;
}

export class MethodError extends TocsinError {
  override readonly status = 405;
  override readonly title = 'Method not allowed';

  constructor(
    exchange: Exchange,
    readonly allowed: readonly string[],
  ) {
    super(`${quote(exchange.path)} does not take ${exchange.request.method}. Use ${allowed.join(' or ')}.`);
  }
}

export function decodePathText(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new InputError(`The path has a bad % escape in ${quote(text)}. Write a percent sign as %25.`);
  }
}

/** One request and its answer. */
export class Exchange {
  /** As it came. It is not normalised, because `a//b` and `a/./b` are topics of their own. */
  readonly path: string;
  readonly query: URLSearchParams;
  private controller: AbortController | undefined;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly site: Site,
  ) {
    const [, path, query] = /^([^?]*)\??(.*)$/s.exec(request.url!)!;
    this.path = path!;
    this.query = new URLSearchParams(query);
  }

  /** Aborts when the client goes, the answer is complete, or the server stops. */
  get signal(): AbortSignal {
    if (this.controller) return this.controller.signal;
    const controller = (this.controller = new AbortController());
    if (this.request.socket.destroyed) controller.abort();
    else this.response.once('close', () => controller.abort());
    return controller.signal;
  }

  /** The server is stopping. What waits is cut short, but the answer may still go out: this may be the call to stop. */
  interrupt(reason: TocsinError): void {
    this.site.linger(this.request.socket);
    this.response.shouldKeepAlive = false;
    (this.controller ??= new AbortController()).abort(reason);
  }

  send(status: number, contentType: string, body: string | Uint8Array, headers?: OutgoingHttpHeaders): void {
    this.response.writeHead(status, {
      'content-type': contentType,
      'content-length': Buffer.byteLength(body),
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      ...headers,
    });
    this.response.end(body);
  }

  sendJson(status: number, value: unknown): void {
    this.send(status, 'application/json', `${stringifyJson(value)}\n`);
  }

  refuse(error: unknown): void {
    if (this.response.headersSent) return void this.response.destroy();
    const problem = toProblemDetails(error);
    this.send(problem.status, PROBLEM_TYPE, `${stringifyJson(problem)}\n`, {
      ...(problem.status === 401 && { 'www-authenticate': 'Bearer' }),
      ...(error instanceof MethodError && { allow: error.allowed.join(', ') }),
    });
  }
}
