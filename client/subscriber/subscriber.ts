import { Router } from '../../engine/detection/router.ts';
import {
  InputError,
  checkSubscription,
  compileExpression,
  fieldsOf,
  fromProblemDetails,
  fromRecord,
  readWhen,
  readsTables,
  type Match,
  type Problem,
  type ProblemDetails,
  type Subscription,
} from '../../sdk/internal.ts';
import { refuse } from '../../engine/detection/refuse.ts';
import { Repository } from '../../engine/detection/repository.ts';
import { ConnectionLostError } from '../connection.ts';
import { readEvent, type ReceivedEvent } from '../events.ts';
import { Feed, type FeedOptions } from '../feed.ts';
import type { Parts } from '../parts.ts';
import type { StandingRequest } from '../standing-requests.ts';
import { LocalSubscription, type Tapped } from './local-subscription.ts';

export interface EventsOptions extends FeedOptions {
  /** A condition, such as `value > 90`. */
  when?: string;
  /** Begin with each topic's last event. */
  last?: boolean;
  /** Where the condition is tested. */
  at?: 'broker' | 'subscriber';
}

export interface PutOptions {
  /** For a text that has no id. */
  id?: string;
  /** The revision that the stored one must still have, or null if there must be none. If not, it is a `PreconditionError`. */
  ifRevision?: number | null;
  /** Starts it from the past: a time, or how long ago, such as `24h`. Matches that it finds there are not sent. */
  from?: string;
  signal?: AbortSignal;
}

export interface SubscribeOptions extends FeedOptions, Omit<PutOptions, 'signal'> {
  /** `broker` stores it there. With `subscriber` it runs in this client, and ends with the feed. */
  at?: 'broker' | 'subscriber';
}

/** The subscriber proxy: it checks what is asked for before it is sent, and may filter and detect itself. */
export class Subscriber {
  private readonly running = new Set<LocalSubscription>();

  constructor(private readonly parts: Parts) {}

  get ids(): string[] {
    return [...this.running].map(({ subscription }) => subscription.id);
  }

  /** By the broker's words as they were when it last told them. */
  check(text: string, id?: string): { subscription?: Subscription; problems: Problem[] } {
    const { assembler } = this.parts;
    const checked = checkSubscription(text, assembler.services.vocabulary, { id });
    const needed = checked.subscription?.services.filter((each) => each.startsWith('operator.'));
    // An operator has checks of its own, which only one that runs here can make.
    if (!needed?.every((each) => assembler.running.includes(each))) return checked;
    const { prepared, problems } = new Repository(assembler.services, {}).prepare(text, { id });
    return { subscription: prepared?.subscription, problems };
  }

  async events(
    topic: string,
    options: EventsOptions,
    admit: (event: ReceivedEvent) => ReceivedEvent | undefined,
  ): Promise<Feed<ReceivedEvent>> {
    const { connection, assembler } = this.parts;
    const { when, at } = options;
    const condition = readWhen(when);
    if (at === 'subscriber' && condition && readsTables(condition))
      throw new InputError('Only the broker has lookup tables. Test this condition there.');
    const feed = new Feed<ReceivedEvent>(options);
    const event = (fields: object): void => {
      const admitted = admit(readEvent(fields));
      if (admitted) feed.push(admitted);
    };
    // After a reconnection, too: a consumer that begins with the last values wants to know what they are by then.
    const { last } = options;
    if (at !== 'subscriber') {
      const begin = (name: string): Promise<unknown> => connection.requestNow('subscribe', { name, topic, when, last });
      return this.open(feed, { begin, end: 'unsubscribe', on: { event } }, options);
    }
    const router = new Router(assembler.services, (expression) => compileExpression(expression, {}));
    feed.onEnd(() => router.dispose());
    router.add({ topic, condition });
    const tapped = ({ event: record }: Tapped): void => {
      const whole = record && fromRecord(record, assembler.origin);
      if (whole && router.match(whole).length) event(fieldsOf(whole));
    };
    const begin = (name: string): Promise<unknown> => connection.requestNow('tap', { name, wants: [{ topic }], last });
    return this.open(feed, { begin, end: 'tap-end', on: { tapped } }, options);
  }

  /** Checks and stores a subscription. Gives its id, and the position of its matches from before that. */
  async put(text: string, options: PutOptions): Promise<{ id: string; after: string }> {
    const { connection } = this.parts;
    const { signal, ifRevision, from } = options;
    const { id, root } = await this.read(text, options.id, signal);
    if (options.id === undefined && root.attributes.id === undefined)
      throw new InputError('A stored subscription needs an id. Write one in it, or give the option id.');
    // It may match before anyone can listen. A new one has no position, and then every match is wanted.
    const { after } = await connection
      .request<{ after: string }>('stored-position', { subscription: id }, signal)
      .catch((error: unknown) => {
        if (error instanceof ConnectionLostError) throw error;
        return { after: '' };
      });
    await connection.request('stored-put', { subscription: id, text, ifRevision, from }, signal);
    return { id, after };
  }

  async detect(text: string, options: SubscribeOptions): Promise<Feed<Match>> {
    if (options.from !== undefined)
      throw new InputError('Only the broker has the past to start from. Run this one there, or leave out from.');
    const subscription = await this.read(text, options.id, options.signal);
    const feed = new Feed<Match>(options);
    let local: LocalSubscription;
    try {
      local = new LocalSubscription(this.parts, subscription, feed);
    } catch (error) {
      feed.close();
      throw error;
    }
    this.running.add(local);
    this.parts.changed();
    feed.onEnd(() => {
      local.dispose();
      this.running.delete(local);
      this.parts.changed();
    });
    return this.open(feed, { begin: (name) => local.begin(name), end: local.end, on: local.on }, options);
  }

  /** After a reconnection it catches up from the last match that it had, as far as the broker still has them. */
  matches(subscription: string, options: FeedOptions & { after?: string }): Promise<Feed<Match>> {
    const { connection } = this.parts;
    const feed = new Feed<Match>(options);
    let { after } = options;
    const begin = async (name: string): Promise<void> => {
      after ??= (await connection.requestNow<{ after: string }>('stored-position', { subscription })).after;
      if (feed.isOpen) await connection.requestNow('subscribe', { name, subscription, after });
    };
    const match = (fields: { match: Match }): void => {
      after = fields.match.id;
      feed.push(fields.match);
    };
    const ended = ({ problem }: { problem: ProblemDetails }): void => feed.fail(fromProblemDetails(problem));
    return this.open(feed, { begin, end: 'unsubscribe', on: { match, ended } }, options);
  }

  private async read(text: string, id: string | undefined, signal: AbortSignal | undefined): Promise<Subscription> {
    const { assembler, connection } = this.parts;
    if (!assembler.assembly) await connection.online(signal);
    await assembler.settled();
    const { subscription, problems } = this.check(text, id);
    return subscription ?? refuse(problems);
  }

  private async open<T>(
    feed: Feed<T>,
    request: Omit<StandingRequest, 'over'>,
    { signal }: FeedOptions,
  ): Promise<Feed<T>> {
    const over = (error?: unknown): void => (error ? feed.fail(error) : feed.close());
    const standing = this.parts.standings.open({ ...request, over }, signal);
    feed.onEnd(() => standing.dispose());
    await standing.begun.catch((error: unknown) => {
      feed.close();
      throw error;
    });
    return feed;
  }
}
