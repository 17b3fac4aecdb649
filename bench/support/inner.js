import { builtIn } from '../../meta-services/index.ts';

/** The built-in services but for the protocols and collectors, for a broker that a benchmark calls in its own process. */
export const inner = {
  id: 'inner',
  load: async () => (await builtIn.load()).filter(({ manifest }) => !['protocol', 'collector'].includes(manifest.kind)),
};
