import type { EventLog } from '../log/event-log.ts';
import type { StoredLog } from '../log/stored-log.ts';
import type { ApiHost, CallName, Clock, EventOrigin, Log } from '../../../sdk/internal.ts';
import type { SignIns } from '../interact/sign-ins.ts';
import type { Kernel } from '../kernel.ts';
import type { Pipeline, PipelineParts } from '../pipeline/pipeline.ts';
import type { ClusterNode } from '../services/cluster-node.ts';
import type { ServiceChoices } from '../services/service-choices.ts';
import type { FileSettings } from '../services/setting-sources.ts';
import type { Collections } from '../store/collection.ts';
import type { Positions } from '../store/identity.ts';
import type { Store } from '../store/store.ts';
import type { Contribution } from './feature.ts';
import type { CallHandlers, Caller, StreamHandlers } from './handlers.ts';

/** How a broker starts, answers and stops differently as a node of a cluster. */
export interface Membership extends ClusterNode {
  openStore(origin: EventOrigin, clock: Clock, log: Log): Store;
  /** A database of this node's own. */
  openLocalStore(origin: EventOrigin, clock: Clock, log: Log): Promise<Store>;
  /** Makes one event log of that in the node's own database and that in the cluster's store. */
  openLog(local: StoredLog, shared: StoredLog): Promise<EventLog>;
  /** Takes what is the same on all nodes from the store, or puts it there. */
  settle(store: Store, choices: ServiceChoices, settings: FileSettings | undefined): Promise<void>;
  positionsIn(store: Store): Positions;
  openSignIns(collections: Collections): Promise<SignIns>;
  createPipeline(parts: PipelineParts): Pipeline;
  /** The same calls, with answers for the whole cluster where a node's own would not do. */
  gathering(own: CallHandlers): CallHandlers;
  streaming(own: StreamHandlers): StreamHandlers;
  /** False for a call that only the steward can answer. */
  answers(name: CallName, input: unknown): boolean;
  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown>;
  /** Once the durable receivers are back. Resolves when the node has caught up with the stream. */
  catchUp(kernel: Kernel, api: ApiHost, features: readonly Contribution[]): Promise<void>;
  /** Once all services run. */
  serve(): Promise<void>;
  /** Before any service stops. */
  retire(): Promise<void>;
  /** Once those that bring events in have stopped. */
  drain(): Promise<void>;
}
