/** The broker's composition root: the only place that lists the built-in meta-services. */
import type { Loader } from '../broker/sdk/index.ts';

export const builtIn: Loader = {
  id: 'built-in',
  load: () => Promise.resolve([]),
};
