import {
  ConflictError,
  InputError,
  NotFoundError,
  quote,
  type Consumption,
  type Principal,
  type Queue,
  type QueueOptions,
  type Session,
} from '../../../sdk/internal.ts';
import { DirectFeed, Overflow } from './direct-feed.ts';
import { rejectAfter, type DurableName } from './durables.ts';
import type { Frame } from './frame.ts';
import { LAST_VALUE_LINE, Outlet, type ConnectionState } from './outlet.ts';
import { durableNameOf, follow, readRequest, sendLastValues, subscriptionIdOf } from './request.ts';
import type { Site } from './site.ts';

export interface Identity {
  readonly session: Session;
  readonly principal: Principal;
  readonly clientId: string | undefined;
  /** Tells its queues from those of every other connection. */
  readonly label: string;
}

/** The subscriptions of one connection. */
export class Subscriptions {
  private readonly byId = new Map<string, Outlet>();
  private overflow: Overflow | undefined;
  /** In the order in which they are woken. */
  private readonly consumptions = new Set<Consumption>();

  constructor(
    private readonly site: Site,
    private readonly shared: ConnectionState,
    private readonly identity: Identity,
  ) {}

  /** True if it has written to the disk. */
  subscribe(frame: Frame): boolean {
    const { site, shared } = this;
    const request = readRequest(frame, shared.version, site.context);
    const { id, destination, durableName } = request;
    if (this.byId.has(id))
      throw new ConflictError(`This connection has a subscription ${quote(id)} already. Give another id.`);
    if (destination.queue !== undefined && durableName !== undefined) {
      throw new InputError(
        'A queue keeps its events anyway. Leave out activemq.subscriptionName, or subscribe to a topic.',
      );
    }
    if (request.selector) this.identity.session.vetCondition(request.selector.expression);
    const outlet = new Outlet(request, shared, site.writerFor(shared.version, request.format));
    this.byId.set(id, outlet);
    if (destination.queue !== undefined) outlet.consumption = this.identity.session.consume(destination.queue, outlet);
    else if (durableName !== undefined) this.feedDurably(outlet, durableName);
    else if (request.ack !== 'auto') this.feedByQueue(outlet);
    else this.feedDirectly(outlet);
    if (outlet.consumption) this.consumptions.add(outlet.consumption);
    outlet.consumption?.wake();
    return durableName !== undefined;
  }

  /** As in ActiveMQ, naming a durable subscription removes it, and the id alone only leaves it. True if it has written to the disk. */
  unsubscribe(frame: Frame): boolean {
    const name = durableNameOf(frame);
    if (name !== undefined) {
      for (const outlet of this.byId.values()) if (outlet.request.durableName === name) this.end(outlet, false);
      this.site.durables.remove(this.durable(name));
      return true;
    }
    const id = subscriptionIdOf(frame, this.shared.version);
    const known = this.byId.get(id);
    const outlets = known
      ? [known]
      : frame.headers.has('id')
        ? []
        : [...this.byId.values()].filter(({ request }) => request.written.destination === id);
    if (!outlets.length)
      throw new NotFoundError(`This connection has no subscription ${quote(id)}. Give the id that SUBSCRIBE had.`);
    for (const outlet of outlets) this.end(outlet, false);
    return false;
  }

  /** Whichever fills the connection goes last the next time, so that one long queue starves no other. */
  wake(): void {
    for (const consumption of this.consumptions) {
      consumption.wake();
      if (!this.shared.connection.isBusy) continue;
      if (this.consumptions.delete(consumption)) this.consumptions.add(consumption);
      return;
    }
  }

  endAll(vanished: boolean): void {
    for (const outlet of this.byId.values()) this.end(outlet, vanished);
    this.overflow?.dispose();
  }

  private end(outlet: Outlet, vanished: boolean): void {
    this.byId.delete(outlet.request.id);
    if (outlet.consumption) this.consumptions.delete(outlet.consumption);
    outlet.end(vanished);
  }

  private durable(name: string): DurableName {
    const { principal, clientId } = this.identity;
    if (clientId === undefined)
      throw new InputError('A durable subscription belongs to a client. Give CONNECT a client-id header.');
    return { principal, clientId, name };
  }

  private feedDurably(outlet: Outlet, name: string): void {
    const claim = this.site.durables.claim(this.durable(name), outlet.request.written);
    outlet.resources.push(claim);
    outlet.mayRead = (event) => this.identity.session.mayRead(event);
    outlet.consumption = claim.queue.consume(outlet);
    if (claim.isNew) sendLastValues(this.identity.session, outlet, (event) => claim.queue.add(event, true));
  }

  private feedByQueue(outlet: Outlet): void {
    const { session, label } = this.identity;
    const queue = this.openBacklog(`${label} ${outlet.request.id}`, () => true);
    outlet.resources.push(queue);
    outlet.resources.push(follow(session, outlet.request, (event) => queue.add(event)));
    outlet.mayRead = (event) => session.mayRead(event);
    outlet.consumption = queue.consume(outlet);
    sendLastValues(session, outlet, (event) => queue.add(event, true));
  }

  private feedDirectly(outlet: Outlet): void {
    const { session } = this.identity;
    const feed = new DirectFeed(outlet, (this.overflow ??= this.newOverflow()));
    outlet.resources.push(feed);
    outlet.resources.push(session.subscribe(feed));
    sendLastValues(session, outlet, (event) => feed.offer(event, LAST_VALUE_LINE));
  }

  private newOverflow(): Overflow {
    return new Overflow(this.shared.connection, (consumer) => {
      const queue = this.openBacklog(this.identity.label, ({ qos }) => qos > 0);
      this.consumptions.add(queue.consume(consumer));
      return queue;
    });
  }

  private openBacklog(name: string, spills: QueueOptions['spills']): Queue {
    const { broker, settings } = this.site.context;
    return broker.openQueue({
      ...{ kind: 'stomp-backlog', name, durable: false, whenFull: 'drop-oldest', spills },
      ...{ maxEvents: settings.maxBacklogEvents, maxBytes: settings.maxBacklogBytes },
      dropped: () => this.identity.session.dropped(1),
      deadLetter: rejectAfter(settings.maxDeliveries, this.identity.session),
    });
  }
}
