import {
  ALARM_TOPICS,
  LimitError,
  TROUBLE_TOPICS,
  fromRecord,
  toRecord,
  topicMatches,
  type EventInit,
  type EventOrigin,
  type EventRecord,
  type Storage,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

export const RETAINED = 'retained';

/** Whether, in a cluster, a topic's retained value is made by a shard from its alarms, and so is neither sent to all nodes nor stored. */
export const isAlarmValue = (topic: string): boolean =>
  topic.startsWith(ALARM_TOPICS) && !topic.startsWith(TROUBLE_TOPICS);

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
    for (const [topic, record] of await this.storage.list<EventRecord>(RETAINED))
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
    if (!event.body.length && !this.events.has(event.topic)) return;
    this.follow(event);
    this.save(event.topic);
  }

  /** Only in memory. */
  follow(event: TocsinEvent): void {
    const { topic } = event;
    if (event.body.length) this.hold(topic, event.keep());
    else this.forget(topic);
  }

  /** Stores the value that a topic has now. */
  save(topic: string): void {
    const event = this.events.get(topic);
    if (event) this.storage.put(RETAINED, topic, toRecord(event));
    else this.storage.delete(RETAINED, topic);
  }

  on(filter: string): TocsinEvent[] {
    const events = /[+#]/.test(filter) ? [...this.events.values()] : [this.events.get(filter)];
    return events.filter((event): event is TocsinEvent => event !== undefined && topicMatches(filter, event.topic));
  }

  sweep(now: number): void {
    for (const { topic, expires } of this.events.values()) {
      if (expires > now) continue;
      this.forget(topic);
      this.save(topic);
    }
  }

  private hold(topic: string, event: TocsinEvent): void {
    this.bytes += event.size - (this.events.get(topic)?.size ?? 0);
    this.events.set(topic, event);
  }

  private forget(topic: string): void {
    this.bytes -= this.events.get(topic)?.size ?? 0;
    this.events.delete(topic);
  }
}
