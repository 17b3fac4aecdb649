import type { ConfigurationManager } from '../config/manager.ts';
import type { CallHandlers, Caller } from '../control/handlers.ts';
import type { Core } from '../core.ts';
import type { Pipeline, PipelineParts } from '../pipeline.ts';
import type { ApiHost, CallName, Clock, ClusterAccess, EventOrigin, Log, Manifest, SelfService } from '../sdk/index.ts';
import type { Scope } from '../services/scope.ts';
import type { FileSettings } from '../services/setting-sources.ts';
import type { ServiceChoices } from '../store/service-choices.ts';
import type { Store } from '../store/store.ts';

/** All that a broker does differently as a node of a cluster. It is only a type, so a single broker loads none of that. */
export interface Membership {
  readonly isSteward: boolean;
  /** What the cluster's configuration says, for a node that is not the steward. */
  readonly followed: FileSettings;
  openStore(origin: EventOrigin, clock: Clock, log: Log): Store;
  /** Only the steward applies the configuration. */
  openConfiguration(store: Store): Promise<ConfigurationManager | undefined>;
  /** Takes what is the same on all nodes from the store, or puts it there. */
  settle(store: Store, choices: ServiceChoices): Promise<void>;
  createPipeline(parts: PipelineParts): Pipeline;
  runsHere(manifest: Manifest): boolean;
  accessFor(service: string, scope: Scope): ClusterAccess;
  selfService(own: SelfService): SelfService;
  /** The same calls, with answers for the whole cluster where a node's own would not do. */
  gathering(own: CallHandlers): CallHandlers;
  /** Gives nothing for a call that this node answers. */
  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown> | undefined;
  /** Resolves once the other nodes have followed all that the steward has written. One that is silent does so later. */
  spread(): Promise<void>;
  /** Once the durable receivers are back. Resolves when the node has caught up with the stream. */
  catchUp(core: Core, api: ApiHost): Promise<void>;
  /** Once all services run. */
  serve(): Promise<void>;
  /** Before any service stops. */
  retire(): Promise<void>;
  /** Once those that bring events in have stopped. */
  drain(): Promise<void>;
}
