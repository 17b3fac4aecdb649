import type { Router } from '../../../engine/detection/router.ts';
import {
  InputError,
  NotFoundError,
  filtersOverlap,
  messageOf,
  parseDuration,
  quote,
  type Disposable,
  type Interest,
  type Precondition,
  type Revised,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { ArchiveRange } from '../../kernel/extension.ts';
import type { Collection, Collections } from '../../kernel/store/collection.ts';
import type { LogSize, Store } from '../../kernel/store/store.ts';
import type { KeptTopic } from './api.ts';

const PREFIX = 'history/';
const MAX_TOPICS = 1000;
const PAGE = { maxCount: 1000, maxBytes: 4 * 2 ** 20 };
/** One search reads no more than this from each log. */
const MAX_PAGES = 100;

interface Rule {
  readonly kept: KeptTopic;
  readonly age: number;
  readonly route: Disposable;
}

/** History on disk, for the topics that are set to keep it: one log for each topic filter, by sequence number. */
export class KeptHistory {
  private stored!: Collection<KeptTopic>;
  private readonly rules = new Map<string, Rule>();

  constructor(
    private readonly store: Store,
    private readonly receivers: Router<Interest>,
  ) {}

  async load(collections: Collections): Promise<this> {
    this.stored = await collections.open<KeptTopic>({
      ...{ name: 'history', noun: 'kept topic filter', max: MAX_TOPICS },
      index: (topic, kept) => (kept ? this.follow(kept) : this.forget(topic)),
    });
    return this;
  }

  async list(): Promise<(Revised<KeptTopic> & LogSize)[]> {
    const sizes = await this.store.sizes(PREFIX);
    return [...this.rules.values()].map(({ kept }) => ({
      ...kept,
      revision: this.stored.revisionOf(kept.topic),
      ...(sizes.get(PREFIX + kept.topic) ?? { count: 0, bytes: 0 }),
    }));
  }

  put(kept: KeptTopic, ifRevision?: Precondition): Revised<KeptTopic> {
    this.stored.refuseIfStale(kept.topic, ifRevision);
    this.stored.put(kept.topic, kept);
    return { ...kept, revision: this.stored.revisionOf(kept.topic) };
  }

  delete(topic: string, ifRevision?: Precondition): void {
    if (!this.stored.find(topic)) throw new NotFoundError(`No history is kept for ${quote(topic)}.`);
    this.stored.refuseIfStale(topic, ifRevision);
    this.stored.delete(topic);
    this.store.truncate(PREFIX + topic);
  }

  /** An entry's expiry is its arrival, so that a change of `maxAge` also holds for what is there already. */
  sweep(now: number): void {
    for (const { kept, age } of this.rules.values()) {
      this.store.shrink(PREFIX + kept.topic, kept.maxBytes);
      this.store.expire(PREFIX + kept.topic, now - age).catch(() => undefined);
    }
  }

  /** The newest `limit` events between two sequence numbers that are wanted, newest first. */
  async search(
    { topic, after, before, limit, now }: ArchiveRange,
    wanted: (event: TocsinEvent) => boolean,
  ): Promise<TocsinEvent[]> {
    const found = new Map<number, TocsinEvent>();
    for (const { kept, age } of [...this.rules.values()].filter(
      (rule) => topic === undefined || filtersOverlap(topic, rule.kept.topic),
    )) {
      for (let page = 0, count = 0, from = before; page < MAX_PAGES && count < limit; page++) {
        const entries = await this.store.read(PREFIX + kept.topic, { after, before: from, newestFirst: true, ...PAGE });
        const events = entries.map(({ event }) => event!).filter((event) => event.arrival > now - age && wanted(event));
        for (const event of events) found.set(event.sequence, event);
        if (!entries.length) break;
        count += events.length;
        from = entries.at(-1)!.position;
      }
    }
    return [...found.values()].sort((a, b) => b.sequence - a.sequence).slice(0, limit);
  }

  private forget(topic: string): void {
    this.rules.get(topic)?.route.dispose();
    this.rules.delete(topic);
  }

  private follow(kept: KeptTopic): void {
    const { topic, maxAge } = kept;
    let age: number;
    try {
      age = parseDuration(maxAge);
    } catch (error) {
      throw new InputError(`maxAge is wrong: ${messageOf(error)}`);
    }
    const receive = (event: TocsinEvent): void => {
      // While the disk is full, what may be lost anyway must not pile up in memory.
      if (event.qos > 0 || !this.store.failure)
        this.store.append(PREFIX + topic, { position: event.sequence, event, expires: event.arrival });
    };
    this.rules.get(topic)?.route.dispose();
    this.rules.set(topic, { kept, age, route: this.receivers.add({ topic, durable: true, receive }) });
  }
}
