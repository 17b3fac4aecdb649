import type { Gate } from './interact/gate.ts';
import type { BrokerLimits } from './limits.ts';
import type { NotifyManager } from './notify/manager.ts';
import type { Queues } from './notify/queues.ts';
import type { Pipeline } from './pipeline.ts';
import type { Adapters } from './publish/adapters.ts';
import type { Clock } from './sdk/index.ts';
import type { ServiceManager } from './services/manager.ts';
import type { Counters } from './services/scope.ts';
import type { ServiceChoices } from './store/service-choices.ts';
import type { Identity } from './store/identity.ts';
import type { Store } from './store/store.ts';
import type { SubscriptionManager } from './subscribe/manager.ts';

/** The parts of one running broker, for the control calls and for what services are given access to. */
export interface Core {
  readonly started: number;
  readonly clock: Clock;
  readonly limits: Readonly<BrokerLimits>;
  readonly store: Store;
  readonly identity: Identity;
  readonly services: ServiceManager;
  readonly choices: ServiceChoices;
  readonly adapters: Adapters;
  readonly pipeline: Pipeline;
  readonly subscriptions: SubscriptionManager;
  readonly notify: NotifyManager;
  readonly queues: Queues;
  readonly gate: Gate;
  /** The broker's own; each service has others. */
  readonly counters: Counters;
}
