import {
  ForbiddenError,
  SendError,
  UnavailableError,
  messageOf,
  quote,
  type Action,
  type EventInit,
} from '../../../../sdk/internal.ts';
import { HttpClient, confirmed, describeAnswer } from '../../../../sdk/node/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { OWN_TOPICS, TRAIL_HEADER } from '../../../kernel/publish/event-types.ts';
import type { ActionRow } from './action-log.ts';
import { urlOf, type Endpoint, type Endpoints } from './endpoints.ts';

const CALLS_AT_ONCE = 8;
const SHORTEST_SECRET = 6;
const MAX_ANSWER = 65_536;
/** Not 403, which may be about one path, and would hold up the key's other actions for a day. */
const WRONG_LOGIN = [401];

export type PerformerParts = Pick<Kernel, 'authenticator' | 'clock' | 'identity' | 'pipeline' | 'retained' | 'types'>;

/** A server may quote what it was sent, and its answer goes into a log that operators read. */
function withoutSecrets(text: string, { url, headers }: Endpoint): string {
  const { password, pathname, searchParams } = new URL(url);
  return [
    password,
    pathname,
    ...searchParams.values(),
    ...Object.values(headers).flatMap((value) => [value, value.split(' ').at(-1)!]),
  ]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, '(hidden)'), text);
}

/** Makes one try of an action, with the rights that its owner has now. */
export class Performer {
  private readonly http: HttpClient;
  /** By endpoint: the calls under way, and those that wait for one of them. A storm of keys is no storm of connections. */
  private readonly turns = new Map<string, { taken: number; queue: (() => void)[] }>();

  constructor(
    private readonly parts: PerformerParts,
    private readonly endpoints: Endpoints,
  ) {
    this.http = new HttpClient(parts.clock);
  }

  /** Gives the answer, or throws a `SendError`. */
  async perform(row: ActionRow, isStopping: () => boolean): Promise<string> {
    const { action, owner } = row.note;
    try {
      if (!this.parts.authenticator.rightsOf(owner).covers(row.provenance))
        throw new ForbiddenError(`${quote(owner)} may no longer read the events that it was made from.`);
      if (action.kind === 'publish') return await this.publish(row, action);
      return await this.inTurn(action.endpoint, () =>
        isStopping() ? Promise.reject(new UnavailableError('The broker is stopping.')) : this.call(row, action),
      );
    } catch (error) {
      throw error instanceof SendError
        ? error
        : new SendError(messageOf(error), { retry: error instanceof UnavailableError });
    }
  }

  dispose(): Promise<void> {
    return this.http.dispose();
  }

  private async publish(
    { subscription, provenance, note }: ActionRow,
    action: Action & { kind: 'publish' },
  ): Promise<string> {
    const { authenticator, pipeline, types, retained } = this.parts;
    const { topic, qos } = action;
    const rights = authenticator.rightsOf(note.owner);
    const source = `action:${subscription}`;
    const event: EventInit = {
      ...{ topic, qos, body: new TextEncoder().encode(action.body), contentType: action.type, retained: action.retain },
      headers: { [TRAIL_HEADER]: note.trail.join('.') },
      provenance: note.isShared ? undefined : provenance,
    };
    if (topic.startsWith(OWN_TOPICS)) throw new ForbiddenError(`Topics under ${OWN_TOPICS} are the broker's own.`);
    if (!rights.publish.has(topic)) throw rights.refusal('publish on', topic);
    pipeline.check.check(event);
    types.check(event, source, rights.user);
    if (event.retained) retained.vet(event);
    await pipeline.publish(event, source);
    return 'Published';
  }

  private async call({ position }: ActionRow, action: Action & { kind: 'call' }): Promise<string> {
    const { method, path, body, type = 'text/plain; charset=utf-8' } = action;
    const endpoint = this.endpoints.stored.get(action.endpoint);
    const headers = {
      ...(body && { 'content-type': type }),
      'idempotency-key': `${this.parts.identity.id}-${position}`,
      ...endpoint.headers,
    };
    const request = { url: urlOf(endpoint, path), trusted: true, method, headers, body: body || undefined };
    const answer = await this.http.request({ ...request, maxBytes: MAX_ANSWER, cut: true });
    const shown = { ...answer, body: Buffer.from(withoutSecrets(answer.body.toString(), endpoint)) };
    return describeAnswer(confirmed(shown, WRONG_LOGIN));
  }

  private async inTurn(name: string, work: () => Promise<string>): Promise<string> {
    const turns = this.turns.get(name) ?? { taken: 0, queue: [] };
    this.turns.set(name, turns);
    if (turns.taken < CALLS_AT_ONCE) turns.taken++;
    else await new Promise<void>((resolve) => turns.queue.push(resolve));
    try {
      return await work();
    } finally {
      const next = turns.queue.shift();
      if (next) next();
      else if (--turns.taken === 0) this.turns.delete(name);
    }
  }
}
