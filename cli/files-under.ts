import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { systemReason } from '../formats/files/index.ts';
import { InputError } from '../sdk/api/index.ts';

const isPassedOver = (name: string): boolean => name.startsWith('.') || name === 'node_modules';

/** The files that are named, and those of a kind at any depth in the folders that are, in order. */
export function filesUnder(paths: string[], kind: RegExp): string[] {
  const inside = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !isPassedOver(name))
      .flatMap((entry) =>
        entry.isDirectory() ? inside(join(folder, entry.name)) : kind.test(entry.name) ? join(folder, entry.name) : [],
      );
  const found = paths.flatMap((path) => {
    try {
      return statSync(path).isDirectory() ? inside(path).sort() : join(path);
    } catch (error) {
      throw new InputError(`${path} cannot be read: ${systemReason(error)}.`);
    }
  });
  return [...new Set(found)];
}
