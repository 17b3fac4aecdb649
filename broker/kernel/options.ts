/** What starts a broker, and what that gives. Apart from the code, so that the package's types name none of its insides. */
import type { BrokerLimits } from './services/limits.ts';
import type { ApiHost, Clock, Loader } from '../../sdk/internal.ts';
import type { LogSink } from './services/log.ts';

export interface BrokerOptions {
  dataDir: string;
  loaders: readonly Loader[];
  clock?: Clock;
  /** The path of an XML configuration, which is then followed. `settings` and `limits` win over it. */
  config?: string;
  /** Starts as that file says, even if its changes wait for an admin. */
  applyConfig?: boolean;
  /** By service id. */
  settings?: Record<string, unknown>;
  limits?: Partial<BrokerLimits>;
  /** Services that start, in this order, even if they were left stopped, and without which the broker does not. */
  required?: readonly string[];
  log?: LogSink;
  /** Nothing else runs in this process, so the broker may catch plug-ins' stray errors and watch for their hangs. */
  ownsProcess?: boolean;
}

export interface Broker {
  /** The admin token. */
  readonly token: string;
  /** Those of the protocols that run now. */
  readonly ports: Readonly<Record<string, number>>;
  readonly api: ApiHost;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** Of NATS: `nats://HOST:PORT`, or several with commas between them. */
  address: string;
  /** What the console calls this node. Default: the computer's name. */
  node?: string | undefined;
  /** For how many milliseconds this node may be silent before others take over its work. */
  lease?: number | undefined;
  /** Used when the cluster is founded, and fixed from then on. */
  partitions?: number | undefined;
}
