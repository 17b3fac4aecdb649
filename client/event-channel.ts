import type { Data } from '../sdk/internal.ts';
import type { Publication, ReceivedEvent } from './events.ts';
import type { Feed } from './feed.ts';
import { FilterList } from './filters.ts';
import type { Parts } from './parts.ts';
import type { PublishOptions, Publisher } from './publisher/publisher.ts';
import { openSupplier, type Supplier, type Supply, type SupplyOptions } from './publisher/supplier.ts';
import { PullConsumer } from './subscriber/pull-consumer.ts';
import type { EventsOptions, Subscriber } from './subscriber/subscriber.ts';

export interface Proxies {
  readonly parts: Parts;
  readonly publisher: Publisher;
  readonly subscriber: Subscriber;
}

/** Suppliers and consumers of the topics under one prefix, which they neither write nor see. */
export class EventChannel {
  readonly publisherFilters = new FilterList();
  readonly subscriberFilters = new FilterList();

  constructor(
    protected readonly proxies: Proxies,
    readonly prefix: string,
  ) {}

  /** A push supplier. It resolves once the event is in the client's store, or nobody wants it. */
  async publish(event: Publication, options?: PublishOptions): Promise<void> {
    const { publisher } = this.proxies;
    if (typeof event?.topic !== 'string') return publisher.publish({ ...event }, options);
    if (!this.publisherFilters.passes(event.topic)) return publisher.skip();
    return publisher.publish({ ...event, topic: this.prefix + event.topic }, options);
  }

  /** A pull supplier: the broker polls, and what `supply` gives is published. */
  supply(supply: Supply, options: SupplyOptions = {}): Promise<Supplier> {
    return openSupplier(this.proxies.parts, supply, (event) => this.publish(event), options);
  }

  /** A push consumer of a topic filter. */
  events<Body = Data>(topic: string, options: EventsOptions = {}): Promise<Feed<ReceivedEvent<Body>>> {
    const feed = this.proxies.subscriber.events(this.prefix + topic, options, (event) => this.admit(event));
    return feed as Promise<Feed<ReceivedEvent<Body>>>;
  }

  /** A pull consumer of a topic filter. */
  async pullEvents<Body = Data>(
    topic: string,
    options: Pick<EventsOptions, 'when' | 'signal'> = {},
  ): Promise<PullConsumer<Body>> {
    const request = { ...options, topic: this.prefix + topic };
    const consumer = new PullConsumer<Body>(this.proxies.parts, request, (event) => this.admit(event));
    await consumer.begun;
    return consumer;
  }

  private admit(event: ReceivedEvent): ReceivedEvent | undefined {
    const topic = event.topic.slice(this.prefix.length);
    return topic && this.subscriberFilters.passes(topic) ? { ...event, topic } : undefined;
  }
}
