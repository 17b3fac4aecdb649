#!/usr/bin/env node
/**
 * Runs the command line's bundle. Compiling it would slow every start, so the first `serve` that becomes ready leaves
 * V8's compiled code beside it. Where that folder is read-only, or the code is of another Node, it is compiled as usual.
 * This file is built as CommonJS too, which spares starting Node's loader of modules.
 */
import { subscribe } from 'node:diagnostics_channel';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

const filename = join(__dirname, 'cli', 'main.js');
const source = readFileSync(filename, 'latin1');
// The bundle begins with its hash, since V8 would take the code of any source of the same length.
const cacheFile = `${filename}.${source.slice(2, 18)}-${process.versions.v8}-${process.arch}.cache`;

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function writeCache(): void {
  const part = `${cacheFile}.${process.pid}`;
  try {
    // Empty first, so that a read-only folder costs nothing. Renamed last, so that no other start reads half of it.
    writeFileSync(part, '');
    writeFileSync(part, script.createCachedData(), { flush: true });
    renameSync(part, cacheFile);
  } catch {
    if (existsSync(part)) rmSync(part);
  }
}

const script = new Script(source, { filename, cachedData: readCache() });
if (script.cachedDataRejected !== false) subscribe('tocsin.ready', writeCache);

/** What the bundle has in place of `import.meta`. It resolves only names in `#dist/`. */
const url = pathToFileURL(filename).href;
const meta = { url, resolve: (name: string) => new URL(name.replace('#dist/', '../'), url).href };
(script.runInThisContext() as (require: NodeJS.Require, importMeta: typeof meta) => void)(
  createRequire(filename),
  meta,
);
