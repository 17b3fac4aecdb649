import { cpSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { ADMIN, startBroker, type BrokerOptions } from '../../broker/index.ts';
import { ManualClock, type Factory, type Loader } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';
import { temporaryFolder } from './folder.ts';

export const START = Date.parse('2026-01-05T00:00:00Z');

/** The built-in services, with the collectors left stopped so that a test sees only its own events. */
export const quiet: Loader = {
  id: builtIn.id,
  load: async () =>
    (await builtIn.load()).map((factory) =>
      factory.manifest.kind === 'collector'
        ? { ...factory, manifest: { ...factory.manifest, startsStopped: true } }
        : factory,
    ),
};

export const loaderOf = (...factories: Factory[]): Loader => ({ id: 'test', load: async () => factories });

/** A real broker on free ports and a clock that the test moves. It stops when the test ends. */
export async function testBroker(options: Partial<BrokerOptions> & { clock?: ManualClock } = {}, start = startBroker) {
  const { clock = new ManualClock(START), dataDir = temporaryFolder(), loaders = [quiet] } = options;
  const settings = { ...options.settings };
  for (const { manifest } of await builtIn.load()) {
    const id = `${manifest.kind}.${manifest.name}`;
    if (manifest.kind === 'protocol' && 'port' in manifest.settings.shape)
      settings[id] = { port: 0, ...(settings[id] as object) };
  }
  const broker = await start({ ...options, clock, dataDir, loaders, settings }, options.features);
  onTestFinished(() => broker.stop());
  const { token } = broker;
  const url = `http://127.0.0.1:${broker.ports.http}`;
  const api = broker.api.as(ADMIN);
  return {
    broker,
    api,
    clock,
    dataDir,
    url,
    token,
    /** A body that is neither text nor bytes is sent as JSON. */
    request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
      const raw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
      return fetch(url + path, {
        method,
        body: raw ? body : JSON.stringify(body),
        headers: { authorization: `Bearer ${token}`, ...(!raw && { 'content-type': 'application/json' }), ...headers },
      });
    },
    publish: (topic: string, data: unknown = {}) =>
      api.call('events.publish', { topic, body: JSON.stringify(data), contentType: 'application/json' }),
    put: (id: string, text: string) => api.call('subscriptions.put', { id, text }),
    matches: async (id: string) => (await api.call('subscriptions.matches', { id, limit: 1000 })).matches,
  };
}

/** The folder as a kill would leave it. */
export async function crashed({ dataDir, clock, api }, options = {}) {
  await api.call('events.list', {});
  const copy = temporaryFolder();
  cpSync(dataDir, copy, { recursive: true, filter: (path) => !/lock$|-shm$/.test(path) });
  return testBroker({ dataDir: copy, clock: new clock.constructor(clock.now()), ...options });
}

export async function stopped({ broker, dataDir, clock }, options = {}) {
  await broker.stop();
  return testBroker({ dataDir, clock, ...options });
}
