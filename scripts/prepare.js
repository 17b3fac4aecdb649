// npm runs this for `npm pack` and for an install from git. For a global one, it has not installed what the build needs.
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) await import('./install.js');
await import('./build.js');
