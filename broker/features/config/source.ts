/** A configuration's files, as they are on disk at one moment. */
import { createHash } from 'node:crypto';
import { readFile, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { systemReason } from '../../../formats/files/bytes.ts';
import { MAX_FILE_BYTES } from '../../../formats/files/choices.ts';
import { readDocumentFile } from '../../../formats/files/text.ts';
import { InputError, quote, readDocument, stringifyJson, suggest, type Element } from '../../../sdk/internal.ts';
import type { Configurable } from '../../kernel/control/configurable.ts';
import {
  MAX_LENGTH,
  readConfiguration,
  type Configuration,
  type Part,
  type ProcessEnvironment,
  type Written,
} from './read.ts';

export interface SourceFile {
  file: string;
  text: string;
}

/** It holds no variable's value, so it can be stored. */
export interface Source {
  text: string;
  /** By id: the one in its text, else its file's name. */
  subscriptions: Record<string, SourceFile>;
  /** By path: something that differs for a new version. */
  libraries: Record<string, string>;
  /** The others, by keys that are the same on every computer. An attachment is in base64. */
  files?: Record<string, SourceFile>;
}

export interface Target {
  configuration: Configuration;
  source: Source;
}

export const NO_SOURCE: Source = { text: '<tocsin/>', subscriptions: {}, libraries: {} };

export const keyOfInclude = ({ element }: Written): string => `include ${element.attributes.file}`;
export const keyOfAttachment = (part: string, { attributes }: Element): string =>
  `${part} attachment ${attributes.file}`;
export const keyOfBeside = (id: string, { tag }: Configurable): string => `${tag} of ${id}`;

export const digest = (value: unknown): string => createHash('sha256').update(stringifyJson(value)).digest('base64');

const digests = new WeakMap<Source, string>();

/** Worked out once, since it is asked for every second and a source may hold large tables. */
export function digestOf(source: Source): string {
  if (!digests.has(source)) digests.set(source, digest(source));
  return digests.get(source)!;
}

async function readBase64(path: string): Promise<string> {
  if ((await stat(path)).size > MAX_FILE_BYTES) throw new InputError(`it has more than ${MAX_FILE_BYTES} bytes`);
  return readFile(path, 'base64');
}

/**
 * Paths in a file are relative to it. Throws an `InputError` that names the file at fault.
 * @param onPath Hears of each file and folder before it is read.
 */
export async function readSource(
  file: string,
  around: ProcessEnvironment,
  given?: string,
  onPath?: (path: string) => Promise<void>,
): Promise<Target> {
  async function readText(path: string, maxLength?: number): Promise<string> {
    await onPath?.(path);
    return readDocumentFile(path, { onRemark: () => undefined }, maxLength);
  }

  async function versionOf(path: string): Promise<string> {
    const own = (await stat(path)).isDirectory() ? join(path, 'package.json') : path;
    await onPath?.(own);
    return createHash('sha256')
      .update(await readFile(own))
      .digest('base64');
  }

  const text = given ?? (await readText(file, MAX_LENGTH));
  const configuration = readConfiguration(text, file, around);
  const subscriptions = new Map<string, SourceFile>();
  const files = new Map<string, SourceFile>();

  async function at<T>(
    place: Written,
    read: (path: string) => Promise<T>,
    from = file,
    part = configuration.own,
  ): Promise<[string, T]> {
    const path = resolve(dirname(from), place.text);
    await onPath?.(path);
    return read(path).then(
      (result) => [path, result],
      (error: unknown) =>
        part.refuse(place, `${quote(place.text)} cannot be read: ${systemReason(error).replace(/\.$/, '')}.`),
    );
  }

  async function readFolder(place: Written): Promise<void> {
    const [folder, all] = await at(place, (path) => readdir(path, { recursive: true }));
    // Editors keep their own files under names that start with a dot.
    const names = new Set(all.filter((each) => !/(?:^|[\\/])\./.test(each)).sort());
    for (const name of names) {
      const path = join(folder, name);
      if (!/\.xml$/i.test(name)) {
        // It may be a folder, to which a file may be added.
        await onPath?.(path);
        continue;
      }
      const own = { file: path, text: await readText(path) };
      const stem = name.slice(0, -'.xml'.length);
      const id = readDocument(own.text).document?.root.attributes.id?.trim() ?? basename(stem);
      if (subscriptions.has(id))
        configuration.refuse(
          place,
          `${subscriptions.get(id)!.file} and ${path} have the same id, ${quote(id)}. Rename one.`,
        );
      subscriptions.set(id, own);
      for (const kind of around.kinds.filter(({ beside }) => beside && names.has(stem + beside))) {
        const other = join(folder, stem + kind.beside!);
        files.set(keyOfBeside(id, kind), { file: other, text: await readText(other, MAX_LENGTH) });
      }
    }
  }

  async function readAttachments(part: Part, key: string, from: string): Promise<void> {
    for (const element of part.elements) {
      const isAttached = around.kinds.some(({ tag, attachment }) => attachment && tag === element.tag);
      const place = isAttached && part.isForThisSystem(element) && part.value(element, 'file');
      if (!place) continue;
      const [path, bytes] = await at(place, readBase64, from, part);
      files.set(keyOfAttachment(key, element), { file: path, text: bytes });
    }
  }

  for (const place of configuration.folders) await readFolder(place);
  for (const [id, wish] of configuration.subscriptions)
    if (!subscriptions.has(id))
      configuration.refuse(
        wish.id,
        `No file has the subscription ${quote(id)}. ${suggest(id, [...subscriptions.keys()])}`,
      );
  await readAttachments(configuration.own, '', file);
  for (const place of configuration.includes) {
    const [path, own] = await at(place, (each) => readText(each, MAX_LENGTH));
    files.set(keyOfInclude(place), { file: path, text: own });
    await readAttachments(configuration.include(own, path), keyOfInclude(place), path);
  }
  const libraries = await Promise.all(configuration.libraries.map((place) => at(place, versionOf)));
  const source = { text, subscriptions: Object.fromEntries(subscriptions), libraries: Object.fromEntries(libraries) };
  return { configuration, source: files.size ? { ...source, files: Object.fromEntries(files) } : source };
}
