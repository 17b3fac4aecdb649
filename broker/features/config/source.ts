/** A configuration's files, as they are on disk at one moment. */
import { createHash } from 'node:crypto';
import { readFile, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { readDocumentFile } from '../../../formats/files/text.ts';
import { messageOf, quote, readDocument, stringifyJson } from '../../../sdk/internal.ts';
import { readConfiguration, type Configuration, type ProcessEnvironment, type Written } from './read.ts';

/** It holds no variable's value, so it can be stored. */
export interface Source {
  text: string;
  /** By id: the one in its text, else its file's name. */
  subscriptions: Record<string, { file: string; text: string }>;
  /** By path: something that differs for a new version. */
  libraries: Record<string, string>;
}

export const NO_SOURCE: Source = { text: '<tocsin/>', subscriptions: {}, libraries: {} };

export const digest = (value: unknown): string => createHash('sha256').update(stringifyJson(value)).digest('base64');

const readText = (path: string): Promise<string> => readDocumentFile(path, { onRemark: () => undefined });

async function versionOf(path: string): Promise<string> {
  const isFolder = (await stat(path)).isDirectory();
  return createHash('sha256')
    .update(await readFile(isFolder ? join(path, 'package.json') : path))
    .digest('base64');
}

/** Paths in the file are relative to it. Throws an `InputError` that names the file at fault. */
export async function readSource(
  file: string,
  around: ProcessEnvironment,
  given?: string,
): Promise<{ source: Source; configuration: Configuration }> {
  const text = given ?? (await readText(file));
  const configuration = readConfiguration(text, file, around);
  const at = <T>(place: Written, read: (path: string) => Promise<T>): Promise<[string, T]> => {
    const path = resolve(dirname(file), place.text);
    return read(path).then(
      (result) => [path, result],
      (error: unknown) => configuration.refuse(place, `${quote(place.text)} cannot be read: ${messageOf(error)}.`),
    );
  };
  const subscriptions = new Map<string, { file: string; text: string }>();
  for (const place of configuration.folders) {
    const [folder, names] = await at(place, (path) => readdir(path, { recursive: true }));
    // Editors keep their own files under names that start with a dot.
    for (const name of names.filter((each) => /\.xml$/i.test(each) && !/(?:^|[\\/])\./.test(each)).sort()) {
      const own = { file: join(folder, name), text: await readText(join(folder, name)) };
      const id = readDocument(own.text).document?.root.attributes.id?.trim() ?? basename(name).slice(0, -'.xml'.length);
      if (subscriptions.has(id))
        configuration.refuse(
          place,
          `${subscriptions.get(id)!.file} and ${own.file} have the same id, ${quote(id)}. Rename one.`,
        );
      subscriptions.set(id, own);
    }
  }
  const libraries = await Promise.all(configuration.libraries.map((place) => at(place, versionOf)));
  return {
    configuration,
    source: { text, subscriptions: Object.fromEntries(subscriptions), libraries: Object.fromEntries(libraries) },
  };
}
