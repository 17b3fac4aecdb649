/** Serves the console's files on a scheme of its own, which gives the page an origin and a content security policy. */
import { readFile } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';
import { protocol } from 'electron';

const SCHEME = 'tocsin';
export const CONSOLE_URL = `${SCHEME}://console/`;

// Monaco sets inline styles, and draws its squiggles with data: images.
const POLICY = [
  "default-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-src 'none'",
].join('; ');

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
};

/** Must run before the app is ready. */
export function declareConsoleScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

export function serveConsole(folder: string): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const { pathname } = new URL(url);
    const file = join(folder, pathname === '/' ? 'index.html' : pathname);
    const content = file.startsWith(folder + sep) ? await readFile(file).catch(() => undefined) : undefined;
    if (!content) return new Response('Not found', { status: 404 });
    const type = CONTENT_TYPES[extname(file)] ?? 'application/octet-stream';
    return new Response(content, { headers: { 'content-type': type, 'content-security-policy': POLICY } });
  });
}
