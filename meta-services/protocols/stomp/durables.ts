import {
  ConflictError,
  LimitError,
  NotFoundError,
  disposable,
  messageOf,
  quote,
  type BrokerContext,
  type Disposable,
  type Principal,
  type Queue,
  type QueueOptions,
  type Session,
} from '../../../sdk/internal.ts';
import { readDestination } from './destination.ts';
import { follow, readChoice, type Request } from './request.ts';
import type { Settings } from './settings.ts';

const COLLECTION = 'durable-subscriptions';

/** A durable subscription is its user's: the same names from another account mean another one. */
export interface DurableName {
  principal: Principal;
  clientId: string;
  name: string;
}

type Stored = DurableName & Request['written'];

interface Durable {
  readonly stored: Stored;
  readonly session: Session;
  readonly queue: Queue;
  following?: Disposable;
  inUse: boolean;
}

const keyOf = ({ principal, clientId, name }: DurableName): string =>
  [principal.name, clientId, name].map((part) => part.replace(/[%/]/g, encodeURIComponent)).join('/');

/** A topic has no dead-letter queue, so what its subscriber keeps refusing is put where an operator sees it. */
export function rejectAfter(after: number, session: Session): QueueOptions['deadLetter'] {
  return { after, take: (event, reason) => session.reject(event.toInit(), reason) };
}

/** The subscriptions that collect events on disk while their clients are away. */
export class Durables {
  private readonly all = new Map<string, Durable>();

  constructor(private readonly context: BrokerContext<Settings>) {}

  async restore(): Promise<void> {
    for (const [key, stored] of await this.context.broker.storage.list<Stored>(COLLECTION)) {
      const durable = this.open(key, stored);
      try {
        this.collect(durable);
      } catch (error) {
        this.context.log.warn(
          `The durable subscription ${quote(key)} collects nothing until its client returns: ${messageOf(error)}`,
        );
      }
    }
  }

  /** Takes one for a client, until the result is disposed. As in JMS, another destination or selector starts it afresh. */
  claim(name: DurableName, written: Request['written']): Disposable & { queue: Queue; isNew: boolean } {
    const key = keyOf(name);
    const old = this.unused(name);
    const { maxDurables } = this.context.settings;
    if (!old && this.all.size >= maxDurables)
      throw new LimitError(`There are ${maxDurables} durable subscriptions, which is the limit. Remove some.`);
    const isNew =
      !old ||
      old.stored.selector !== written.selector ||
      readDestination(old.stored.destination).topic !== readDestination(written.destination).topic;
    const durable = isNew ? this.create(key, { ...name, ...written }) : old;
    // Anew at each visit, which is what checks that its user may still read the topic.
    if (!isNew) this.collect(durable);
    durable.inUse = true;
    return { queue: durable.queue, isNew, ...disposable(() => (durable.inUse = false)) };
  }

  remove(name: DurableName): void {
    if (!this.unused(name))
      throw new NotFoundError(`The client ${quote(name.clientId)} has no durable subscription ${quote(name.name)}.`);
    this.destroy(keyOf(name));
  }

  removeAllOf(user: string): void {
    for (const [key, { stored }] of this.all) if (stored.principal.name === user) this.destroy(key);
  }

  private unused(name: DurableName): Durable | undefined {
    const durable = this.all.get(keyOf(name));
    if (!durable?.inUse) return durable;
    throw new ConflictError(
      `The durable subscription ${quote(name.name)} of the client ${quote(name.clientId)} is in use. End that first, or use another client-id.`,
    );
  }

  private create(key: string, stored: Stored): Durable {
    // A trial first, so that a refusal leaves the old one as it was.
    const trial = this.openSession(stored);
    try {
      follow(trial, readChoice(stored, this.context.broker.tables), () => undefined);
    } finally {
      trial.dispose();
    }
    this.destroy(key);
    const durable = this.open(key, stored);
    this.collect(durable);
    this.context.broker.storage.put(COLLECTION, key, stored);
    return durable;
  }

  private openSession({ clientId, principal }: Stored): Session {
    return this.context.broker.openSession({ source: `stomp:${clientId}`, principal });
  }

  private open(key: string, stored: Stored): Durable {
    const { broker, settings } = this.context;
    const session = this.openSession(stored);
    const queue = broker.openQueue({
      ...{ kind: 'stomp-durable', name: key, durable: true, whenFull: 'drop-newest' },
      ...{ maxEvents: settings.maxDurableEvents, maxBytes: settings.maxDurableBytes },
      deadLetter: rejectAfter(settings.maxDeliveries, session),
    });
    const durable = { stored, session, queue, inUse: false };
    this.all.set(key, durable);
    return durable;
  }

  private collect(durable: Durable): void {
    const choice = readChoice(durable.stored, this.context.broker.tables);
    const following = follow(durable.session, choice, (event) => durable.queue.add(event), true);
    durable.following?.dispose();
    durable.following = following;
  }

  private destroy(key: string): void {
    const durable = this.all.get(key);
    if (!durable) return;
    this.all.delete(key);
    durable.session.dispose();
    durable.queue.destroy();
    this.context.broker.storage.delete(COLLECTION, key);
  }
}
