import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ADMIN, startBroker } from '../broker/index.ts';
import {
  ENGINE_KINDS,
  ManualClock,
  type Api,
  type Factory,
  type Instances,
  type ServiceInfo,
  type ServiceKind,
} from '../sdk/internal.ts';
import { idOf } from '../broker/kernel/services/manifests.ts';
import { builtIn } from '../meta-services/index.ts';

/** One service in a broker of its own, on a clock that the check moves. */
export interface Trial {
  readonly id: string;
  readonly factory: Factory;
  readonly api: Api;
  readonly clock: ManualClock;
  /** Where a channel is to send. */
  readonly address: string | undefined;
  /** What its last start gave. */
  instance<Kind extends ServiceKind>(kind: Kind): Instances[Kind];
  start(): Promise<unknown>;
  stop(): Promise<unknown>;
  info(): Promise<ServiceInfo>;
  publish(topic: string, data: object): Promise<unknown>;
}

export async function withTrial(
  factory: Factory,
  { settings, address }: { settings: unknown; address: string | undefined },
  check: (trial: Trial) => Promise<void>,
): Promise<void> {
  const id = idOf(factory.manifest);
  const wanted = (other: Factory): boolean =>
    [...ENGINE_KINDS, 'notifier'].includes(other.manifest.kind) ||
    !!factory.manifest.dependencies?.includes(idOf(other.manifest));
  const others = (await builtIn.load()).filter((other) => wanted(other) && idOf(other.manifest) !== id);
  let instance: unknown;
  const watched = {
    manifest: factory.manifest,
    start: async (context: never) => (instance = await factory.start(context)),
  } as Factory;
  const clock = new ManualClock(Date.UTC(2026, 0, 5));
  const dataDir = await mkdtemp(join(tmpdir(), 'tocsin-conformance-'));
  try {
    const loaders = [{ id: 'trial', load: () => Promise.resolve([...others, watched]) }];
    const broker = await startBroker({ dataDir, clock, loaders, settings: { [id]: settings }, required: [id] });
    const api = broker.api.as(ADMIN);
    await check({
      ...{ id, factory, api, clock, address },
      instance: () => instance as never,
      start: () => api.call('services.start', { id }),
      stop: () => api.call('services.stop', { id, force: true }),
      info: async () => (await api.call('services.list', {})).find((service) => service.id === id)!,
      publish: (topic, data) => api.call('events.publish', { topic, body: JSON.stringify(data) }),
    }).finally(() => broker.stop());
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
