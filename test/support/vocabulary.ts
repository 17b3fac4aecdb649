import { vocabularyOf } from '../../broker/kernel/services/vocabulary.ts';
import { builtIn } from '../../meta-services/index.ts';

/** The words of all the built-in services, as if each ran. */
export const vocabulary = vocabularyOf(
  (await builtIn.load()).map(({ manifest }) => ({ id: `${manifest.kind}.${manifest.name}`, manifest, running: true })),
);
