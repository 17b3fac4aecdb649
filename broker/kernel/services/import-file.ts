import { pathToFileURL } from 'node:url';

/** In a file of its own, which scripts/bundle-cli.js keeps out of the command line's script. */
export const importFile = (path: string): Promise<unknown> => import(pathToFileURL(path).href);
