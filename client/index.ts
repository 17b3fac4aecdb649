/** The public surface of `tocsin/client`. `node.ts` and `browser.ts` each add `connect`. */
export {
  ConflictError,
  ForbiddenError,
  InputError,
  LimitError,
  NotFoundError,
  PreconditionError,
  TocsinError,
  TooLargeError,
  UnauthorizedError,
  UnavailableError,
  type Data,
  type Match,
  type Problem,
  type ProxyChoices,
  type ProxyReport,
} from '../sdk/internal.ts';
export type { Client, ClientOptions } from './client.ts';
export { ClosedError, ConnectionLostError, type Connection, type ConnectionState } from './connection.ts';
export type { EventChannel } from './event-channel.ts';
export type { Publication, ReceivedEvent } from './events.ts';
export type { Feed, FeedOptions } from './feed.ts';
export type { EventFilter, FilterList } from './filters.ts';
export { roam, type HeldEvent, type Place, type RoamOptions, type Roaming } from './mobility.ts';
export type { OfflineStore } from './publisher/state-store.ts';
export type { PublishOptions } from './publisher/publisher.ts';
export type { Supplier, SupplyOptions } from './publisher/supplier.ts';
export type { PullConsumer, PullOptions } from './subscriber/pull-consumer.ts';
export type { EventsOptions, PutOptions, SubscribeOptions } from './subscriber/subscriber.ts';
