import { request as httpRequest, type IncomingMessage } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { UnavailableError, fromProblemDetails, type ProblemDetails, type TocsinError } from '../sdk/api/index.ts';
import { systemReason } from '../formats/files/index.ts';
import { parseJson } from '../engine/language/index.ts';
import { defaultDataDir, findRunningBroker } from '../broker/kernel/store/data-folder.ts';
import type { ConnectionFlags } from './flags.ts';
import { UsageError } from './output.ts';

/** In milliseconds. Only the start of an answer has to come in this time: a stream may then be quiet for ever. */
const ANSWER_TIMEOUT = 60_000;

/** An event may be a match, which holds events in its turn. */
export const MAX_DEPTH = 1000;

export function queryOf(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given as [string, string][]).toString()}`;
}

interface Body {
  type: string;
  content: string | Buffer;
}

/** A running broker, over HTTP. It uses node:http, because `fetch` ends a stream that is quiet for five minutes. */
export class Connection {
  readonly url: string;
  private readonly token: string;

  constructor(flags: ConnectionFlags) {
    const dataDir = resolve(flags.data ?? defaultDataDir());
    const local = findRunningBroker(dataDir);
    const url = flags.url ?? local?.url;
    if (url === undefined) {
      throw new UnavailableError(
        `No broker is running on ${dataDir}. Start one with tocsin serve, or give --data, or --url and --token.`,
      );
    }
    const { origin, pathname, hash } = new URL(url);
    this.url = origin + pathname.replace(/\/$/, '');
    // The data folder's token is never sent to another address.
    const isLocal = local && new URL(local.url).origin === origin;
    const token = flags.token ?? new URLSearchParams(hash.slice(1)).get('token') ?? (isLocal ? local.token : undefined);
    if (token === undefined) throw new UsageError(`${this.url} needs a token. Give --token, or set TOCSIN_TOKEN.`);
    this.token = token.trim();
    if (!/^[!-~]+$/.test(this.token))
      throw new UsageError('The token is empty, or has characters that no token has. Copy it again.');
  }

  /** A GET, or with a body a POST. Rejects with the broker's refusal. */
  async request(path: string, body?: Body): Promise<IncomingMessage> {
    const request = this.url.startsWith('https:') ? (await import('node:https')).request : httpRequest;
    const headers = { authorization: `Bearer ${this.token}`, ...(body && { 'content-type': body.type }) };
    // The path goes apart from the address, so that a topic with a level such as .. is sent as it is.
    const options = {
      method: body ? 'POST' : 'GET',
      path: new URL(this.url).pathname.replace(/\/$/, '') + path,
      headers,
    };
    let timer: NodeJS.Timeout | undefined;
    const answer = await new Promise<IncomingMessage>((done, fail) => {
      const sent = request(this.url, options, done).on('error', (error) => {
        fail(new UnavailableError(`The broker at ${this.url} cannot be reached: ${systemReason(error)}.`));
      });
      timer = setTimeout(() => sent.destroy(new Error('it does not answer')), ANSWER_TIMEOUT);
      sent.end(body?.content);
    }).finally(() => clearTimeout(timer));
    if (answer.statusCode! < 300) return answer;
    if (!answer.headers['content-type']?.startsWith('application/problem+json')) throw this.stranger(answer);
    throw fromProblemDetails(JSON.parse(await text(answer)) as ProblemDetails);
  }

  /** A call that is answered in JSON. With a `content`, it posts that text, or that object as JSON. */
  async call<Answer>(path: string, query: object = {}, content?: string | object): Promise<Answer> {
    const body =
      typeof content === 'string'
        ? { type: 'text/plain; charset=utf-8', content }
        : content && { type: 'application/json', content: JSON.stringify(content) };
    const answer = await this.request(path + queryOf(query), body);
    if (!answer.headers['content-type']?.startsWith('application/json')) throw this.stranger(answer);
    const json = await text(answer).catch(() => Promise.reject(this.lost()));
    return parseJson(json, MAX_DEPTH) as Answer;
  }

  lost(): TocsinError {
    return new UnavailableError(`The connection to ${this.url} is lost.`);
  }

  /** For an answer that no broker would give. */
  stranger({ statusCode }: IncomingMessage): TocsinError {
    return new UnavailableError(
      `${this.url} answered with status ${statusCode}, and not as Tocsin does. Check the address.`,
    );
  }
}
