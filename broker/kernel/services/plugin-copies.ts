/** Where a plug-in is kept: its record in the store, and the broker's own copy of its files. */
import { existsSync } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { NotFoundError, type Storage } from '../../../sdk/internal.ts';
import { unpackPackage } from './plugin-package.ts';

export const PLUGINS = 'plugins';
/** In a cluster the store holds each package too, alone in a collection so that it can be read alone. */
export const packageIn = (folder: string): string => `plugin-package/${folder}`;
export const PACKED = 'packed';

export interface Plugin {
  name: string;
  version: string;
  /** Its folder's name, under `plugins` in the data folder. */
  folder: string;
  error?: string;
}

export class PluginCopies {
  constructor(
    readonly folder: string,
    private readonly store: Storage,
  ) {}

  pathOf({ folder }: Pick<Plugin, 'folder'>): string {
    return join(this.folder, folder);
  }

  /** Makes this node's copy, unless it has one. It is there whole or not at all. */
  async provide(plugin: Plugin, given?: string): Promise<void> {
    const target = this.pathOf(plugin);
    if (existsSync(target)) return;
    const packed = given ?? (await this.store.list<string>(packageIn(plugin.folder))).get(PACKED);
    if (packed === undefined) throw new NotFoundError('The cluster does not have its files. Load it again.');
    await unpackPackage(packed, `${target}.part`);
    await rename(`${target}.part`, target);
  }

  discard(plugin: Pick<Plugin, 'folder'>): Promise<void> {
    return rm(this.pathOf(plugin), { recursive: true, force: true });
  }

  async keepOnly(isWanted: (folder: string) => boolean): Promise<void> {
    for (const folder of await readdir(this.folder).catch(() => []))
      if (!isWanted(folder)) await this.discard({ folder });
  }
}
