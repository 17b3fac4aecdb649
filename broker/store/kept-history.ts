import type { Router } from '../publish/router.ts';
import {
  InputError,
  LimitError,
  NotFoundError,
  filtersOverlap,
  messageOf,
  parseDuration,
  quote,
  type Disposable,
  type Interest,
  type KeptTopic,
  type TocsinEvent,
} from '../sdk/index.ts';
import type { LogSize, Store } from './store.ts';

const COLLECTION = 'history';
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
  private readonly rules = new Map<string, Rule>();

  constructor(
    private readonly store: Store,
    private readonly receivers: Router<Interest>,
  ) {}

  async load(): Promise<void> {
    for (const kept of (await this.store.list<KeptTopic>(COLLECTION)).values()) this.follow(kept);
  }

  async list(): Promise<(KeptTopic & LogSize)[]> {
    const sizes = await this.store.sizes(PREFIX);
    return [...this.rules.values()].map(({ kept }) => ({
      ...kept,
      ...(sizes.get(PREFIX + kept.topic) ?? { count: 0, bytes: 0 }),
    }));
  }

  put(kept: KeptTopic): void {
    if (this.rules.size >= MAX_TOPICS && !this.rules.has(kept.topic)) {
      throw new LimitError(`History is kept for ${MAX_TOPICS} topic filters, which is the limit. Use wider ones.`);
    }
    this.follow(kept);
    this.store.put(COLLECTION, kept.topic, kept);
  }

  delete(topic: string): void {
    const rule = this.rules.get(topic);
    if (!rule) throw new NotFoundError(`No history is kept for ${quote(topic)}.`);
    rule.route.dispose();
    this.rules.delete(topic);
    this.store.delete(COLLECTION, topic);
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
    {
      topic,
      after,
      before,
      limit,
      now,
    }: { topic?: string; after?: number; before?: number; limit: number; now: number },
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
