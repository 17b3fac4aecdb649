import { createReadStream, type Stats } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { NotFoundError, quote } from '../../../sdk/internal.ts';
import { MethodError, decodePathText, type Exchange } from './exchange.ts';

const HTML = 'text/html; charset=utf-8';
const TYPES = new Map([
  ['.html', HTML],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.mjs', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.json', 'application/json'],
  ['.svg', 'image/svg+xml'],
  ['.png', 'image/png'],
  ['.ico', 'image/x-icon'],
  ['.ttf', 'font/ttf'],
  ['.woff', 'font/woff'],
  ['.woff2', 'font/woff2'],
]);

const PAGE_HEADERS = {
  'content-security-policy': [
    "default-src 'self'",
    // The editor and the canvas set styles inline.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

const NOT_BUILT = `<!doctype html>
<html lang="en">
<title>Tocsin</title>
<h1>Tocsin is running, but its console is not built</h1>
<p>Run <code>npm run build</code> in Tocsin's folder, and load this page again. The API works without it.</p>
</html>
`;

async function findFile(folder: string, name: string): Promise<{ path: string; stats: Stats } | undefined> {
  try {
    // Real paths, so that neither `..` nor a link leads out of the folder.
    const [root, path] = await Promise.all([realpath(folder), realpath(join(folder, name))]);
    if (!path.startsWith(root + sep)) return undefined;
    const stats = await stat(path);
    return stats.isFile() ? { path, stats } : undefined;
  } catch {
    return undefined;
  }
}

export async function answerConsoleFile(exchange: Exchange): Promise<void> {
  const { request, response, path } = exchange;
  const { consoleDir } = exchange.site.context.settings;
  const isHome = path === '/';
  const file = consoleDir ? await findFile(consoleDir, isHome ? 'index.html' : decodePathText(path)) : undefined;
  if (!file && !isHome) {
    throw new NotFoundError(
      `There is nothing at ${quote(path)}. Events go to POST /events/TOPIC, and /api/openapi.json lists the other routes.`,
    );
  }
  if (request.method !== 'GET' && request.method !== 'HEAD') throw new MethodError(exchange, ['GET']);
  if (!file) return exchange.send(503, HTML, NOT_BUILT, PAGE_HEADERS);

  const { size, mtimeMs } = file.stats;
  const headers = { ...PAGE_HEADERS, 'cache-control': 'no-cache', etag: `"${size}-${mtimeMs}"` };
  if (request.headers['if-none-match'] === headers.etag) return void response.writeHead(304, headers).end();
  const type = TYPES.get(extname(file.path)) ?? 'application/octet-stream';
  response.writeHead(200, { ...headers, 'content-type': type, 'content-length': size });
  await pipeline(createReadStream(file.path), response);
}
