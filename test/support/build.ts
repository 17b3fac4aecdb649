import { execFileSync } from 'node:child_process';

/** The store's thread and the command line run from dist/, even under test. */
export default function build() {
  execFileSync(process.execPath, ['scripts/build.js', '--if-stale', '--node'], { stdio: 'inherit' });
}
