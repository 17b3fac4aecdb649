import {
  LimitError,
  fromRecord,
  toRecord,
  topicMatches,
  type EventInit,
  type EventOrigin,
  type EventRecord,
  type Storage,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

const COLLECTION = 'retained';

/** Each topic's retained value: in memory, with a copy on disk. */
export class Retained {
  private readonly events = new Map<string, TocsinEvent>();
  private bytes = 0;

  constructor(
    private readonly storage: Storage,
    private readonly limits: { maxRetained: number; maxRetainedBytes: number },
  ) {}

  get size(): number {
    return this.events.size;
  }

  async load(origin: EventOrigin): Promise<void> {
    for (const [topic, record] of await this.storage.list<EventRecord>(COLLECTION))
      this.hold(topic, fromRecord(record, origin));
  }

  vet({ topic, body, data }: EventInit): void {
    const { maxRetained, maxRetainedBytes } = this.limits;
    if (!body?.length && data === undefined) return;
    const old = this.events.get(topic);
    if ((!old && this.size >= maxRetained) || this.bytes - (old?.size ?? 0) + (body?.length ?? 0) > maxRetainedBytes) {
      throw new LimitError(
        `Retained values are at their limit of ${maxRetained} topics or ${maxRetainedBytes} bytes. Clear some.`,
      );
    }
  }

  /** An empty body clears the topic's value. */
  set(event: TocsinEvent): void {
    const { topic } = event;
    if (!event.body.length) return this.clear(topic);
    this.hold(topic, event.keep());
    this.storage.put(COLLECTION, topic, toRecord(event));
  }

  on(filter: string): TocsinEvent[] {
    const events = /[+#]/.test(filter) ? [...this.events.values()] : [this.events.get(filter)];
    return events.filter((event): event is TocsinEvent => event !== undefined && topicMatches(filter, event.topic));
  }

  sweep(now: number): void {
    for (const { topic, expires } of this.events.values()) if (expires <= now) this.clear(topic);
  }

  private hold(topic: string, event: TocsinEvent): void {
    this.bytes += event.size - (this.events.get(topic)?.size ?? 0);
    this.events.set(topic, event);
  }

  private clear(topic: string): void {
    this.bytes -= this.events.get(topic)?.size ?? 0;
    if (this.events.delete(topic)) this.storage.delete(COLLECTION, topic);
  }
}
