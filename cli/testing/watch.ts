import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { filesUnder } from '../files-under.ts';
import { say } from '../output.ts';
import { TEST_FILE } from './files.ts';

/** It looks, as a broker does at its configuration, since editors replace files and shared folders tell of no changes. */
const INTERVAL = 250;

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Notes how each file stood before it was read, so that a change during a run is seen too. */
class Stamps extends Set<string> {
  readonly stamps = new Map<string, string>();

  override add(path: string): this {
    if (!this.has(path)) this.stamps.set(path, stampOf(path));
    return super.add(path);
  }
}

/** Runs `work` now, and again whenever a file that it used changes, or a file of tests appears. */
export async function watchFiles(paths: string[], work: (used: Set<string>) => Promise<void>): Promise<never> {
  const present = (): string[] => paths.filter((path) => statSync(path, { throwIfNoEntry: false }));
  for (;;) {
    const used = new Stamps();
    await work(used);
    say('Watching for changes. Ctrl+C ends it.');
    const isChanged = (): boolean =>
      [...used.stamps].some(([path, stamp]) => stampOf(path) !== stamp) ||
      filesUnder(present(), TEST_FILE).some((file) => !used.has(file));
    while (!isChanged()) await sleep(INTERVAL);
    // An editor may be half way through saving.
    await sleep(INTERVAL / 5);
    if (process.stdout.isTTY) console.clear();
  }
}
