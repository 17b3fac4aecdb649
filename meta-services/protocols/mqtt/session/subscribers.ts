import { TopicTree, messageOf, quote, type TocsinEvent } from '../../../../sdk/internal.ts';
import { flagsOf } from '../sender.ts';
import type { SubscriptionOptions } from './session-store.ts';
import { Subscriber, lower, type SubscribingSession } from './subscriber.ts';

/** One session's topic filters. */
export class Subscribers {
  private readonly all = new Map<string, Subscriber>();
  /** Stored ones that were refused at the start, perhaps only because a service was not running yet. */
  private dormant: SubscriptionOptions[] | undefined;
  private wildcards = 0;
  /** The plain ones, for a session whose filters can overlap. Made at the first event that needs it. */
  private tree: TopicTree<Subscriber> | undefined;
  private last: { topic: string; overlapping: Subscriber[] } | undefined;

  constructor(private readonly session: SubscribingSession) {}

  has(filter: string): boolean {
    return this.all.has(filter);
  }

  /** Replaces one with the same filter, unless the new one is refused: [MQTT-3.8.4-3]. */
  add(options: SubscriptionOptions): Subscriber {
    const subscriber = this.activate(options);
    this.session.store?.put('filters', options.filter, options);
    return subscriber;
  }

  delete(filter: string): boolean {
    if (!this.deactivate(filter)) return false;
    this.session.store?.delete('filters', filter);
    return true;
  }

  restore(stored: SubscriptionOptions[]): void {
    for (const options of stored) {
      try {
        this.activate(options);
      } catch (error) {
        const { hub, clientId } = this.session;
        hub.context.log.warn(
          `${quote(clientId)} gets nothing on ${quote(options.filter)} for now: ${messageOf(error)}`,
        );
        (this.dormant ??= []).push(options);
      }
    }
  }

  /** Tries those again that were refused. */
  revive(): void {
    const stored = this.dormant ?? [];
    this.dormant = undefined;
    this.restore(stored);
  }

  clear(): void {
    for (const filter of this.all.keys()) this.delete(filter);
    for (const { filter } of this.dormant ?? []) this.session.store?.delete('filters', filter);
  }

  /**
   * Where several plain filters want an event, the client gets one copy, with the highest QoS and all their identifiers:
   * [MQTT-3.3.4-2], [MQTT-3.3.4-4]. Each of them is told of the event, and the one with that QoS acts. False if there is
   * only one, which is then left to send it.
   */
  merge(told: Subscriber, event: TocsinEvent): boolean {
    if (this.all.size === 1 || !this.wildcards) return false;
    const overlapping = this.overlapping(event.topic);
    if (overlapping.length === 1) return false;
    const wanting = overlapping.filter((each) => each.wants(event));
    if (told !== wanting[0]) return true;
    const retain = event.retained && wanting.some(({ options }) => options.retainAsPublished);
    const ids = wanting.flatMap((each) => each.ids);
    this.session.sendQueue.offer(event, flagsOf(lower(event.qos, told.options.qos), retain), ids);
    return true;
  }

  /** The highest QoS first. */
  private overlapping(topic: string): Subscriber[] {
    if (this.last?.topic === topic) return this.last.overlapping;
    if (!this.tree) {
      this.tree = new TopicTree();
      for (const [filter, subscriber] of this.all) if (subscriber.isPlain) this.tree.set(filter, subscriber);
    }
    this.last = { topic, overlapping: this.tree.match(topic).sort((a, b) => b.options.qos - a.options.qos) };
    return this.last.overlapping;
  }

  private activate(options: SubscriptionOptions): Subscriber {
    const { filter } = options;
    const subscriber = new Subscriber(this.session, options);
    this.deactivate(filter);
    this.all.set(filter, subscriber);
    if (subscriber.isPlain) this.tree?.set(filter, subscriber);
    this.changed(filter, 1);
    return subscriber;
  }

  private deactivate(filter: string): boolean {
    const subscriber = this.all.get(filter);
    if (!subscriber) {
      const index = this.dormant?.findIndex((options) => options.filter === filter) ?? -1;
      return index >= 0 && Boolean(this.dormant!.splice(index, 1));
    }
    subscriber.dispose();
    this.all.delete(filter);
    if (subscriber.isPlain) this.tree?.delete(filter);
    this.changed(filter, -1);
    return true;
  }

  private changed(filter: string, by: number): void {
    if (/[+#]/.test(filter)) this.wildcards += by;
    this.last = undefined;
  }
}
