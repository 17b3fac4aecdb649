/** Carries an {@link Api} over anything that passes text in order: a MessagePort, or a WebSocket. */
import {
  InputError,
  LimitError,
  UnavailableError,
  fromProblemDetails,
  toProblemDetails,
  type ProblemDetails,
} from '../../engine/contracts/errors.ts';
import { parseJson, stringifyJson } from '../../engine/contracts/index.ts';
import type { Api, Watcher } from './api.ts';
import type { CallName, Input, Output, StreamName } from './calls.ts';

/** Where the HTTP protocol takes the console's WebSocket. A browser cannot set headers on one, so the token is a subprotocol. */
export const SOCKET_PATH = '/api/socket';
export const SOCKET_PROTOCOL = 'tocsin.api';
export const SOCKET_TOKEN_PREFIX = 'bearer.';

const MAX_OPEN_REQUESTS = 256;
/** An answer wraps data that may itself be as deep as any event's. */
const MAX_ANSWER_DEPTH = 1000;

type Request = { id: number; call?: string; watch?: string; input?: unknown; abort?: true };
type Answer = { id: number; result?: unknown; item?: unknown; problem?: ProblemDetails };

/** One end of the wire. Its owner passes on each text that comes, and says when the wire has closed. */
export interface WireEnd {
  receive(text: string): void;
  close(): void;
}

function readRequest(text: string): Request {
  const request = parseJson(text) as Request | null;
  if (typeof request?.id !== 'number') throw new InputError('A request is a JSON object with a numeric id.');
  return request;
}

/** The broker's end. `receive` throws on text that is no request, and the wire should then be closed. */
export function serveApi(api: Api, send: (text: string) => void): WireEnd {
  const open = new Map<number, AbortController>();

  async function run({ id, call, watch, input = {} }: Request): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    const answer = (rest: Omit<Answer, 'id'>): void => {
      if (!signal.aborted) send(stringifyJson({ id, ...rest }));
    };
    const finish = (rest: Omit<Answer, 'id'>): void => {
      answer(rest);
      controller.abort();
      if (open.get(id) === controller) open.delete(id);
    };
    try {
      if (open.has(id)) throw new InputError(`The request id ${id} is in use.`);
      if (open.size >= MAX_OPEN_REQUESTS)
        throw new LimitError(`At most ${MAX_OPEN_REQUESTS} requests can be open at once.`);
      open.set(id, controller);
      if (watch === undefined) return finish({ result: await api.call(call as CallName, input as never, signal) });
      const watcher: Watcher<unknown> = {
        item: (item) => answer({ item }),
        end: (reason) => finish({ problem: toProblemDetails(reason) }),
      };
      await api.watch(watch as StreamName, input as never, watcher, signal);
      answer({ result: null });
    } catch (error) {
      finish({ problem: toProblemDetails(error) });
    }
  }

  return {
    receive(text) {
      const request = readRequest(text);
      if (!request.abort) return void run(request);
      open.get(request.id)?.abort();
      open.delete(request.id);
    },
    close() {
      for (const controller of open.values()) controller.abort();
      open.clear();
    },
  };
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: Error): void;
  watcher?: Watcher<unknown>;
  opened?: boolean;
  release(): void;
}

/** The caller's end. After `close`, all that is open fails with an `UnavailableError`, and so does every new call. */
export class ApiClient implements Api, WireEnd {
  private readonly pending = new Map<number, Pending>();
  private lastId = 0;
  private closed = false;

  constructor(private readonly send: (text: string) => void) {}

  call<Name extends CallName>(name: Name, input: Input<Name>, signal?: AbortSignal): Promise<Output<Name>> {
    return this.request({ call: name, input }, signal) as Promise<Output<Name>>;
  }

  async watch<Name extends StreamName>(
    name: Name,
    input: Input<Name>,
    watcher: Watcher<Output<Name>>,
    signal: AbortSignal,
  ): Promise<void> {
    await this.request({ watch: name, input }, signal, watcher);
  }

  receive(text: string): void {
    const { id, result, item, problem } = parseJson(text, MAX_ANSWER_DEPTH) as unknown as Answer;
    const pending = this.pending.get(id);
    if (!pending) return;
    if (item !== undefined) return pending.watcher?.item(item);
    if (problem) return this.fail(pending, fromProblemDetails(problem));
    if (pending.watcher) pending.opened = true;
    else pending.release();
    pending.resolve(result);
  }

  close(): void {
    this.closed = true;
    for (const pending of [...this.pending.values()]) this.fail(pending, lostConnection());
  }

  private fail(pending: Pending, error: ReturnType<typeof fromProblemDetails>): void {
    pending.release();
    if (pending.opened) pending.watcher?.end(error);
    else pending.reject(error);
  }

  private request(request: Omit<Request, 'id'>, signal?: AbortSignal, watcher?: Watcher<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw lostConnection();
      signal?.throwIfAborted();
      const id = ++this.lastId;
      const release = (): void => {
        this.pending.delete(id);
        signal?.removeEventListener('abort', abort);
      };
      const abort = (): void => {
        release();
        this.send(stringifyJson({ id, abort: true }));
        reject(signal!.reason as Error);
      };
      signal?.addEventListener('abort', abort);
      this.pending.set(id, { resolve, reject, watcher, release });
      this.send(stringifyJson({ id, ...request }));
    });
  }
}

function lostConnection(): UnavailableError {
  return new UnavailableError('The connection to the broker is lost.');
}
