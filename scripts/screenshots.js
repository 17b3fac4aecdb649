// Remakes the pictures in docs/images, or in the folder given, from the product as it is now.
import { resolve } from 'node:path';
import { run } from './setup/programs.js';
import { runPlaywright } from './setup/windows.js';

const folder = resolve(process.argv[2] ?? 'docs/images');
const built = run(process.execPath, ['scripts/build.js', '--if-stale']);
process.exitCode = built ? runPlaywright([], { TOCSIN_SCREENSHOTS: folder }) : 1;
