import { BrokerLimits } from '../../kernel/services/limits.ts';
import type { Loader } from '../../../sdk/internal.ts';
import { idOf } from '../../kernel/services/manifests.ts';
import { orderServices } from './services.ts';
import { readSource, type Source } from './source.ts';
import { readValues } from './values.ts';

/**
 * Checks a configuration with no broker, and so without running its libraries. Throws an `InputError` with the place.
 * Gives its files, for the subscriptions among them to be checked.
 */
export async function checkConfiguration(file: string, text: string, loader: Loader): Promise<Source> {
  const { source, configuration } = await readSource(file, process, text);
  const manifests = new Map((await loader.load()).map(({ manifest }) => [idOf(manifest), manifest]));
  readValues(configuration, configuration.limits, BrokerLimits, { name: 'the limits' });
  orderServices(configuration, manifests, configuration.libraries.length > 0);
  return source;
}
