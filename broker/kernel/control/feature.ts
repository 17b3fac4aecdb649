import type { CallName, CallSpec, Log } from '../../../sdk/internal.ts';
import type { Extension } from '../extension.ts';
import type { Kernel } from '../kernel.ts';
import type { ClusterNode } from '../services/cluster-node.ts';
import type { FileSettings } from '../services/setting-sources.ts';
import type { Schema } from '../store/format.ts';
import type { Store } from '../store/store.ts';
import type { CallAs, Configurable } from './configurable.ts';
import type { Guards } from './gate.ts';
import type { CallHandlers } from './handlers.ts';
import { KERNEL_CONFIGURABLES } from './kernel-configurables.ts';

/** What a feature gives the broker once it has loaded. */
export interface Contribution extends Extension {
  calls?: Readonly<Record<string, CallSpec>>;
  handlers?: Partial<CallHandlers>;
  /** Where several features have a guard of one name, a call must pass them all. */
  guards?: Guards;
  /** Before any service starts. Gives the services that must, in their order. */
  prepare?(callAs: CallAs): string[];
  /** In a cluster: loads its part in a shard that has come to this node. That is a kernel with a store of its own. */
  inShard?(shard: Kernel, place: ShardPlace): Promise<Extension>;
  /** In a cluster: what to do on this node before a call goes to the steward. */
  beforeForward?(call: CallName): Promise<void> | undefined;
}

export interface ShardPlace {
  number: number;
  owns(name: string): boolean;
}

/** Reads what the feature has stored. Nothing runs yet. */
export type Load = (kernel: Kernel) => Contribution | Promise<Contribution>;

/** What there is before the kernel. */
export interface Groundwork {
  /** The path of the configuration file, if one was given. */
  config: string | undefined;
  /** Start as that file says, even if it waits for an admin. */
  applyConfig: boolean;
  configurables: readonly Configurable[];
  store: Store;
  log: Log;
  cluster: ClusterNode | undefined;
}

/** A part of the broker that the kernel does not know. `start.ts` lists them. */
export type Feature = {
  name: string;
  schema?: Schema;
  /** What of its own a configuration can hold, each kind after those that it names. */
  configurables?: readonly Configurable[];
  /** Rejects if a configuration file is wrong. A node asks this before it joins a cluster. */
  check?(config: string, configurables: readonly Configurable[]): Promise<unknown>;
} & (
  | { load: Load }
  /** For one that decides the kernel's own settings, and so must begin before it. */
  | { begin(groundwork: Groundwork): Promise<{ settings: FileSettings | undefined; load: Load }> }
);

/** Accounts come last, so that none is ever without its business. */
export const configurablesOf = (features: readonly Feature[]): Configurable[] => [
  ...features.flatMap(({ configurables = [] }) => configurables),
  ...KERNEL_CONFIGURABLES,
];

export const schemasOf = (features: readonly Feature[]): Schema[] => features.flatMap(({ schema }) => schema ?? []);
