import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkConfiguration, tryThings, type Checked } from '../broker/features/config/check.ts';
import type { WantedThings } from '../broker/features/config/wanted.ts';
import { ADMIN, FEATURES, startBroker } from '../broker/index.ts';
import type { CallAs } from '../broker/kernel/control/configurable.ts';
import { configurablesOf, type Feature } from '../broker/kernel/control/feature.ts';
import { builtIn } from '../meta-services/index.ts';
import type { Loader } from '../sdk/internal.ts';

const REACH_OUT = ['protocol', 'collector', 'link', 'channel'];

/** Nothing that listens or calls out runs. */
const inert: Loader = {
  id: builtIn.id,
  load: async () =>
    (await builtIn.load()).map((factory) =>
      REACH_OUT.includes(factory.manifest.kind)
        ? { ...factory, manifest: { ...factory.manifest, startsStopped: true } }
        : factory,
    ),
};

export const checkAll = (file: string, text?: string): Promise<Checked> =>
  checkConfiguration(file, configurablesOf(FEATURES), builtIn, text);

/** Only a broker knows all that its things must be, so they are stored in an empty one, which is then thrown away. */
export async function tryInScratch(wanted: WantedThings): ReturnType<typeof tryThings> {
  if (!wanted.things.size) return [];
  let calls: CallAs;
  const taker: Feature = { name: 'check', load: () => ({ prepare: (callAs) => ((calls = callAs), []) }) };
  const dataDir = await mkdtemp(join(tmpdir(), 'tocsin-check-'));
  try {
    const broker = await startBroker({ dataDir, loaders: [inert] }, [...FEATURES, taker]);
    return await tryThings(wanted, calls!(ADMIN)).finally(() => broker.stop());
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
