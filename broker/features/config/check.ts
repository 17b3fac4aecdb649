import { BrokerLimits } from '../../kernel/services/limits.ts';
import { NotFoundError, messageOf, type Loader } from '../../../sdk/internal.ts';
import type { Call, Configurable } from '../../kernel/control/configurable.ts';
import { idOf } from '../../kernel/services/manifests.ts';
import { thisProcess } from './read.ts';
import { orderServices } from './services.ts';
import { readSource, type Target } from './source.ts';
import { putThing } from './stock.ts';
import { readValues } from './values.ts';
import { readWanted, type WantedThings } from './wanted.ts';

export type Checked = Target & WantedThings;

/** Throws an `InputError` with the place, if a file cannot be read. */
export async function readAll(file: string, kinds: readonly Configurable[], text?: string): Promise<Checked> {
  const target = await readSource(file, thisProcess(kinds), text);
  return { ...target, ...(await readWanted(target, kinds)) };
}

/**
 * Checks a configuration with no broker, and so without running its libraries. Throws an `InputError` with the place.
 * Gives its files, for the subscriptions among them to be checked.
 */
export async function checkConfiguration(
  file: string,
  kinds: readonly Configurable[],
  loader: Loader,
  text?: string,
): Promise<Checked> {
  const checked = await readAll(file, kinds, text);
  const { configuration } = checked;
  const manifests = new Map((await loader.load()).map(({ manifest }) => [idOf(manifest), manifest]));
  readValues(configuration, configuration.limits, BrokerLimits, { name: 'the limits' });
  orderServices(configuration, manifests, configuration.libraries.length > 0);
  return checked;
}

/**
 * Stores the things in a broker that is there only for this, and gives what it finds wrong, each with its place.
 * Something that they name and that is missing is no error, since the real broker may have it from the console.
 */
export async function tryThings(
  { things }: WantedThings,
  call: Call,
): Promise<{ message: string; isError: boolean }[]> {
  const problems = [];
  for (const [name, own] of things) {
    if (own.kind.beside) continue;
    const error = await putThing(own.kind, own.thing, call).then(
      () => undefined,
      (thrown: unknown) => thrown,
    );
    if (error === undefined) continue;
    const isError = !(error instanceof NotFoundError);
    const lead = isError ? `The ${name} cannot be stored.` : `warning: The ${name} names what is not in the files.`;
    try {
      own.refuse(`${lead} ${messageOf(error)}`);
    } catch (placed) {
      problems.push({ message: messageOf(placed), isError });
    }
  }
  return problems;
}
