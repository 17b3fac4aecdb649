#!/usr/bin/env node
/**
 * Runs the command line's bundle. Compiling it would slow every start, so the first `serve` that becomes ready leaves
 * V8's compiled code beside it. Where that folder is read-only, or the code is of another Node, it is compiled as usual.
 */
// An `import` of these would first read every export that they have, and so load much that is not needed.
const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
const { existsSync, readFileSync, renameSync, rmSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const path = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

const filename = path.join(import.meta.dirname, 'cli', 'main.js');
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
(script.runInThisContext() as (require: NodeJS.Require, meta: ImportMeta) => void)(
  createRequire(filename),
  import.meta,
);
