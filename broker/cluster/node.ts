import { setTimeout as sleep } from 'node:timers/promises';
import { Signal, UnavailableError, messageOf, type ApiHost, type Log } from '../../sdk/internal.ts';
import { boot } from '../kernel/boot.ts';
import { configurablesOf, schemasOf, type Feature } from '../kernel/control/feature.ts';
import type { Broker, BrokerOptions, ClusterOptions } from '../kernel/options.ts';
import { logTo } from '../kernel/services/log.ts';
import { createDataFolder } from '../kernel/store/data-folder.ts';
import { lockFolder } from '../kernel/store/database.ts';
import { HeldLease } from './lease.ts';
import { Member } from './member.ts';
import { FencedError } from './nats/stream.ts';
import { STEWARD, type StewardRecord } from './records.ts';
import { StewardDisk } from './store/disks.ts';
import { Term } from './term.ts';
import { until } from './until.ts';

const REJOIN_DELAY = 1000;
const FIRST_ATTEMPTS = 3;
const PROMOTED = 'This node is now the steward of the cluster.';
/** How long a stop may take to hand over, after which it leaves that to the leases. */
const STOP_TIMEOUT = 15_000;

export interface NodeOptions extends BrokerOptions {
  cluster: ClusterOptions;
  /** Stops the node when it resolves, even if that is still joining. */
  stopped?: Promise<void> | undefined;
}

const shouldClaim = ({ roster, id }: Member): boolean =>
  roster.isCurrent && !roster.holderOf(STEWARD) && roster.successor === id;

async function claimStewardship(member: Member): Promise<StewardDisk | undefined> {
  const { stream, roster, replica, id, signal } = member;
  const { image, floor, partitions } = roster.steward?.record ?? {};
  const record: StewardRecord = {
    holder: id,
    lease: member.lease,
    delivered: replica.delivered,
    ...{ image, floor, partitions },
  };
  const sent = performance.now();
  // On the copy's own position, so that the claim succeeds only if the copy has every write of the last steward.
  const lease = await HeldLease.claim(stream, STEWARD, replica.position, record, signal);
  return lease && new StewardDisk(member, lease, sent);
}

/** One stay in the cluster, in which the node may become the steward. It ends if the node loses that lease. */
class Stay {
  broker: Broker | undefined;
  private term: Term | undefined;
  private disk: StewardDisk | undefined;

  constructor(
    readonly member: Member,
    private readonly options: () => BrokerOptions,
    private readonly features: readonly Feature[],
  ) {}

  async begin(): Promise<void> {
    const { member } = this;
    const { roster, replica, signal } = member;
    const isServed = (): boolean =>
      roster.isCurrent && roster.knowsAll && roster.isServed && replica.position >= roster.steward!.position;
    while (!this.disk && !isServed()) {
      await until(roster.changed, () => isServed() || shouldClaim(member), signal);
      signal.throwIfAborted();
      if (!isServed()) await this.claim();
    }
    await this.start();
  }

  /** Resolves when it has become the steward, or the signal aborts. */
  async awaitPromotion(signal: AbortSignal): Promise<void> {
    const { member } = this;
    if (this.disk) return;
    while (!this.disk && (await until(member.roster.changed, () => shouldClaim(member), signal))) await this.claim();
    if (!this.disk || signal.aborted) return;
    member.log.info(PROMOTED);
    await this.term!.promote(this.disk);
  }

  async end(): Promise<void> {
    const { member, disk } = this;
    if (member.nats.failure) member.abort();
    member.nats.lost.listen(() => member.abort());
    const timer = setTimeout(() => member.abort(), STOP_TIMEOUT);
    await this.stopBroker();
    disk?.dispose();
    await disk?.write({ holder: null }).catch(() => undefined);
    clearTimeout(timer);
    await member.close();
  }

  private async claim(): Promise<void> {
    const { member } = this;
    this.disk = await claimStewardship(member);
    // The roster will soon say who was quicker.
    if (!this.disk) await sleep(member.lease / 10);
  }

  private async start(): Promise<void> {
    const options = this.options();
    if (this.disk) this.member.log.info(PROMOTED);
    this.term = new Term(this.member, this.disk, options.dataDir, schemasOf(this.features));
    this.broker = await boot(options, this.features, this.term);
  }

  private async stopBroker(): Promise<void> {
    const { broker } = this;
    this.broker = undefined;
    await broker?.stop();
  }
}

/** A broker that is a node of a cluster. Whatever happens to it there, it joins again, until it is stopped. */
class Node implements Broker {
  token = '';
  ports: Broker['ports'] = {};
  readonly api: Omit<ApiHost, 'calls'> & { calls: ApiHost['calls'] } = {
    calls: {},
    as: (principal, address) => {
      const api = (): ReturnType<ApiHost['as']> => {
        if (!this.stay?.broker) throw new UnavailableError('This node is joining the cluster again. Try in a moment.');
        return this.stay.broker.api.as(principal, address);
      };
      return { call: async (...args) => api().call(...args), watch: async (...args) => api().watch(...args) };
    },
  };
  private stay: Stay | undefined;
  private running: Promise<void> | undefined;
  private readonly ending = new AbortController();

  constructor(
    private readonly options: NodeOptions,
    private readonly features: readonly Feature[],
    private readonly log: Log,
    private readonly unlock: () => void,
  ) {}

  /** Rejects if the first stay does not begin. */
  start(): Promise<void> {
    return new Promise((resolve, reject) => void (this.running = this.run(resolve, reject)));
  }

  async stop(): Promise<void> {
    this.ending.abort();
    await this.running;
  }

  private async run(started: () => void, failed: (error: unknown) => void): Promise<void> {
    const { signal } = this.ending;
    let told: string | undefined;
    for (let attempt = 1; !signal.aborted; attempt++) {
      const error = await this.stayOnce(() => ((told = undefined), started())).catch((cause: unknown) => cause);
      if (signal.aborted) break;
      // A start that NATS or another node got in the way of is worth repeating. A port that is in use is not.
      const mayPass =
        this.stay && attempt < FIRST_ATTEMPTS && (error instanceof UnavailableError || error instanceof FencedError);
      if (!this.token && !mayPass) {
        this.unlock();
        return failed(error);
      }
      if (told !== messageOf(error)) this.log.warn(`This node joins the cluster again. ${(told = messageOf(error))}`);
      await sleep(REJOIN_DELAY, undefined, { signal }).catch(() => undefined);
    }
    this.unlock();
    if (!this.token) failed(new UnavailableError('This node was stopped before it had joined the cluster.'));
  }

  /** Gives why it ended. */
  private async stayOnce(started: () => void): Promise<unknown> {
    const { options, log, ending } = this;
    const member = await Member.join(options.cluster, options.dataDir, schemasOf(this.features), log, ending.signal);
    const stay = (this.stay = new Stay(member, () => this.withPorts(), this.features));
    const over = new AbortController();
    const stop = (): void => {
      over.abort();
      if (!stay.broker) member.abort();
    };
    ending.signal.addEventListener('abort', stop);
    if (ending.signal.aborted) stop();
    member.failed.listen((error) => (over.abort(error), member.abort()));
    try {
      await stay.begin();
      ({ token: this.token, ports: this.ports } = stay.broker!);
      this.api.calls = stay.broker!.api.calls;
      started();
      await stay.awaitPromotion(over.signal);
      await until(new Signal(), () => false, over.signal);
    } catch (error) {
      over.abort(error);
    }
    ending.signal.removeEventListener('abort', stop);
    await stay.end();
    return over.signal.reason;
  }

  /** A port that was picked stays the node's, since its clients will come back to it. */
  private withPorts(): BrokerOptions {
    const settings = { ...this.options.settings } as Record<string, { port?: number } | undefined>;
    for (const [name, port] of Object.entries(this.ports)) {
      const id = `protocol.${name}`;
      if (settings[id]?.port === 0) settings[id] = { ...settings[id], port };
    }
    return { ...this.options, settings };
  }
}

/** Resolves once the node has caught up with the cluster, which it founds if need be. Rejects with a `TocsinError`. */
export async function bootNode(options: NodeOptions, features: readonly Feature[]): Promise<Broker> {
  const { dataDir, config } = options;
  // Only now can a bad file stop the node. Later it is reported, and the cluster goes on as it is.
  if (config) for (const feature of features) await feature.check?.(config, configurablesOf(features));
  createDataFolder(dataDir);
  let lock: ReturnType<typeof lockFolder>;
  try {
    lock = lockFolder(dataDir);
  } catch (error) {
    throw new UnavailableError(`The data folder ${dataDir} cannot be opened: ${messageOf(error)}.`);
  }
  const node = new Node(options, features, logTo(options.log ?? (() => undefined)), () => lock.close());
  void options.stopped?.then(() => node.stop());
  await node.start();
  return node;
}
