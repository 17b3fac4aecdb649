/** Runs a plug-in's main module as the broker sent it. Only a client that accepts code ever loads this file. */
import * as sdk from '../sdk/index.ts';
import { toBase64 } from '../sdk/internal.ts';
import { readFactories } from '../broker/kernel/services/manifests.ts';

const urlOf = (code: string): string => `data:text/javascript;base64,${toBase64(new TextEncoder().encode(code))}`;

export async function importFactories(code: string): Promise<sdk.Factory[]> {
  // A module from a data URL can resolve no package, so `tocsin/sdk` becomes one that hands on this client's own.
  Object.assign(globalThis, { [Symbol.for('tocsin/sdk')]: sdk });
  const shim = urlOf(`export const { ${Object.keys(sdk).join()} } = globalThis[Symbol.for('tocsin/sdk')];`);
  const url = urlOf(code.replaceAll(/\bfrom\s*(['"])tocsin\/sdk\1/g, `from '${shim}'`));
  try {
    const module = (await import(/* @vite-ignore */ /* webpackIgnore: true */ url)) as { default: unknown };
    return readFactories(module.default);
  } catch (error) {
    const cause = sdk.messageOf(error).replaceAll(/data:text\/javascript;base64,[\w+/=]*/g, 'its main module');
    throw new sdk.InputError(`${cause}. A proxy runs one file, which imports nothing but tocsin/sdk.`);
  }
}
