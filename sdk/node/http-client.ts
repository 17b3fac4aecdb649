import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import type { Agent, Response, buildConnector } from 'undici';
import type Undici from 'undici';
import { formatDuration, plural } from '../../engine/contracts/index.ts';
import { oneLine } from '../../formats/text/json-body.ts';
import { InputError, messageOf } from '../api/index.ts';
import { SendError, forSending, type Answer } from '../channel.ts';
import type { Clock } from '../clock.ts';
import { whyNotPublic } from './address.ts';
import { statusInBody } from './chat-answers.ts';
import { readClientTls, type ClientTls } from './client-tls.ts';

const USUAL_TIMEOUT = 15_000;
const USUAL_MAX_BYTES = 1024 * 1024;
const LONGEST_RETRY_AFTER = 86_400_000;
const MAX_REDIRECTS = 5;
const MAX_ORIGINS = 1000;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface HttpRequest {
  url: string;
  /** An admin set the URL. Any other may lead only to the public internet. */
  trusted: boolean;
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** In milliseconds, for all of it: 15 seconds unless given. */
  timeout?: number;
  /** Of the answer's body once it is inflated: 1 MiB unless given. A longer one is refused, or with `cut`, cut. */
  maxBytes?: number;
  cut?: boolean;
  signal?: AbortSignal;
}

export interface HttpDelivery extends HttpRequest {
  /** As for {@link accepted}. */
  mendable?: readonly number[];
  /** The answer to a success repeats the message, with its signed links, and so is kept out of the log. */
  echoes?: boolean;
}

export interface HttpAnswer {
  status: number;
  statusText: string;
  headers: { get(name: string): string | null };
  body: Buffer;
  /** Its `Retry-After`, in milliseconds from now. */
  retryAfter: number | undefined;
}

/** An http or https URL. Throws an `InputError`, which does not repeat the text, since a URL is often a secret. */
export function readUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new InputError('This is not a web address. Write one that starts with https:// or http://.');
}

/** RFC 9110, 10.2.3: seconds, or a date. */
export function readRetryAfter(header: string | null, now: number): number | undefined {
  const wait = /^\d+(\.\d+)?$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - now;
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(0, Math.ceil(wait)), LONGEST_RETRY_AFTER);
}

/** The start of what a server said, on one line. */
export function describeAnswer({ status, statusText, body }: HttpAnswer): string {
  const words = oneLine(body.toString('utf8', 0, 200));
  return `${status} ${statusText}`.trim() + (words && `: ${words}`);
}

/** What a server answers to a login that is wrong, has no credit left, or lacks a right. */
export const LOGIN_FAULTS = [401, 402, 403];

/** With a `Retry-After`, a 403 is a rate limit. */
function failure(answer: HttpAnswer, status: number, mendable: readonly number[]): SendError {
  const { retryAfter } = answer;
  const isLimited = status === 429 || (status === 403 && retryAfter !== undefined);
  const retry = status >= 500 || isLimited || [408, 425, ...mendable].includes(status);
  return new SendError(describeAnswer(answer), { retry, after: retry ? retryAfter : undefined });
}

/**
 * Gives an answer back if it is a success, and else throws a `SendError` that knows whether to try again.
 * @param mendable The statuses that are a fault of the settings, so that the request will succeed once those are mended.
 */
export function accepted(answer: HttpAnswer, mendable: readonly number[] = []): HttpAnswer {
  if (answer.status >= 200 && answer.status < 300) return answer;
  throw failure(answer, answer.status, mendable);
}

/** As {@link accepted}, for something that was posted, where a success may hide a failure. */
export function confirmed(answer: HttpAnswer, mendable: readonly number[] = []): HttpAnswer {
  const { body, headers } = accepted(answer, mendable);
  const status = statusInBody(body.toString('utf8', 0, 500), headers.get('x-slack-req-id') !== null);
  if (status === undefined) return answer;
  throw failure(answer, status, mendable);
}

/**
 * Requests that have a deadline and a bound on size. For an untrusted URL, the address is judged as each connection is
 * made, so neither a name's answer from DNS nor a redirect can lead around that. The two have pools of their own, so
 * that one never inherits the other's connection.
 */
export class HttpClient {
  private readonly agents = new Map<boolean, { agent: Agent; origins: Set<string> }>();
  private readonly underWay = new Set<AbortController>();
  private disposed = false;

  constructor(
    private readonly clock: Clock,
    /** Says what is wrong with an IP address, for an untrusted URL. */
    private readonly judge: (address: string) => string | undefined = whyNotPublic,
    /** For the trusted requests to the host of `url`. */
    private readonly tls?: ClientTls & { url: string },
  ) {}

  /** Gives any answer, whatever its status. If there is none it throws a `SendError`, which names the host but no path. */
  async request(request: HttpRequest): Promise<HttpAnswer> {
    const { timeout = USUAL_TIMEOUT, signal } = request;
    const url = usableUrl(request.url);
    const controller = new AbortController();
    const giveUp = (): void => controller.abort(new Error('the request was given up'));
    const timer = this.clock.after(timeout, () =>
      controller.abort(new Error(`no answer in ${formatDuration(timeout)}`)),
    );
    if (signal?.aborted) giveUp();
    signal?.addEventListener('abort', giveUp);
    this.underWay.add(controller);
    try {
      const response = await this.follow(url, request, controller.signal);
      const { status, statusText, headers } = response;
      const retryAfter = readRetryAfter(headers.get('retry-after'), this.clock.now());
      return { status, statusText, headers, retryAfter, body: await readBody(response, url.host, request) };
    } catch (error) {
      let cause = error;
      while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
      if (cause instanceof AggregateError) cause = cause.errors[0];
      if (cause instanceof SendError) throw cause;
      throw new SendError(`${url.host} cannot be reached: ${messageOf(cause).trim()}.`, { retry: true });
    } finally {
      timer.dispose();
      signal?.removeEventListener('abort', giveUp);
      this.underWay.delete(controller);
    }
  }

  /** A channel's request. Throws a `SendError` unless it succeeds, with `proof` in the answer if that is given. */
  async deliver({ mendable, echoes, ...request }: HttpDelivery, proof = ''): Promise<Answer> {
    const answer = confirmed(await this.request({ maxBytes: 65_536, cut: true, ...request }), mendable);
    const text = describeAnswer(echoes ? { ...answer, body: Buffer.alloc(0) } : answer);
    if (answer.body.includes(proof)) return { text };
    throw new SendError(`The answer does not say that it worked: ${text}`, { retry: true });
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    for (const controller of this.underWay) controller.abort(new Error('the service stopped'));
    await Promise.all([...this.agents.values()].map(({ agent }) => agent.destroy()));
  }

  private async follow(first: URL, request: HttpRequest, signal: AbortSignal): Promise<Response> {
    // It is CommonJS, which in the bundle has only a default export.
    const { default: undici } = await import('undici');
    const { trusted, method = 'GET', body } = request;
    const given = Object.entries({ ...basicAuthorization(first), ...request.headers });
    for (let url = first, hops = 0; ; hops++) {
      // Any other header may be a credential, which is for the first host alone.
      const kept = given.filter(
        ([name]) => url.origin === first.origin || /^(accept|content-type|webhook-)/i.test(name),
      );
      const headers = {
        'user-agent': 'Tocsin',
        ...Object.fromEntries(kept.map(([name, text]) => [name.toLowerCase(), text])),
      };
      const bare = url.origin + url.pathname + url.search;
      const dispatcher = this.agentFor(undici, trusted, url.origin);
      const response = await undici.fetch(bare, { method, headers, body, signal, dispatcher, redirect: 'manual' });
      const location = response.headers.get('location');
      // The older redirects turn a POST into a GET, which would succeed and deliver nothing.
      const follows = REDIRECTS.includes(response.status) && (method === 'GET' || response.status >= 307);
      if (!follows || location === null) return response;
      await response.body?.cancel();
      if (hops === MAX_REDIRECTS)
        throw new SendError(`${first.host} redirects more than ${MAX_REDIRECTS} times.`, { retry: false });
      url = usableUrl(URL.canParse(location, url.href) ? new URL(location, url).href : location);
    }
  }

  /** An agent keeps a pool for each origin for ever, so one that has seen many finishes its requests and is replaced. */
  private agentFor(undici: typeof Undici, trusted: boolean, origin: string): Agent {
    if (this.disposed) throw new Error('the service stopped');
    const known = this.agents.get(trusted);
    if (known && known.origins.add(origin).size <= MAX_ORIGINS) return known.agent;
    known?.agent.close().catch(() => {});
    const agent = new undici.Agent({
      connect: trusted ? this.secure(undici.buildConnector) : this.guard(undici.buildConnector),
    });
    this.agents.set(trusted, { agent, origins: new Set([origin]) });
    return agent;
  }

  private secure(build: typeof buildConnector): buildConnector.connector | undefined {
    const { tls } = this;
    if (!tls || !(tls.ca || tls.cert || tls.serverName)) return undefined;
    return (options, done) => {
      try {
        const own = options.host === new URL(tls.url).host ? readClientTls(tls) : {};
        build(own)({ ...options, servername: own.servername ?? options.servername }, done);
      } catch (error) {
        queueMicrotask(() => done(error as Error, null));
      }
    };
  }

  private guard(build: typeof buildConnector): buildConnector.connector {
    const refusal = (host: string, address: string): SendError | undefined => {
      const fault = this.judge(address);
      return fault === undefined
        ? undefined
        : new SendError(`${host} is ${fault}. Only an admin can set an address there.`, { retry: false });
    };
    const guarded: LookupFunction = (host, options, done) =>
      lookup(host, { ...options, all: true }, (error, found) => {
        const fault = error ?? found.map(({ address }) => refusal(host, address)).find(Boolean);
        if (fault) done(fault, '');
        else if (options.all) done(null, found);
        else done(null, found[0]!.address, found[0]!.family);
      });
    const connect = build({ lookup: guarded });
    return (options, done) => {
      // Node looks up no address that is written in figures.
      const fault = isIP(options.hostname) ? refusal(options.hostname, options.hostname) : undefined;
      if (fault) queueMicrotask(() => done(fault, null));
      else connect(options, done);
    };
  }
}

const usableUrl = (text: string): URL => forSending(() => readUrl(text));

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`), 'latin1').toString('base64')}` };
}

async function readBody(
  response: Response,
  host: string,
  { maxBytes = USUAL_MAX_BYTES, cut }: HttpRequest,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((size += chunk.length) <= maxBytes) continue;
    if (cut) break;
    throw new SendError(`${host} answers with more than ${plural(maxBytes, 'byte')}, which is the limit.`, {
      retry: false,
    });
  }
  return Buffer.concat(chunks, Math.min(size, maxBytes));
}
