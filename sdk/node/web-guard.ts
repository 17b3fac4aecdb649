import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { z } from 'zod';
import { quote } from '../../engine/contracts/index.ts';
import { ForbiddenError } from '../api/index.ts';
import { isLoopback } from './address.ts';

const HOST = /^(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?$/;

/** The `origins` setting of a listener that browsers can reach. */
export const originsSetting = z
  .array(z.url({ protocol: /^https?$/, error: 'Write an origin such as https://example.org' }))
  .default([])
  .describe('Other web origins that may call, and whose host names this listener answers to');

/**
 * Any web page can make a browser connect to loopback. `Origin` shows a page of another site, and `Host` shows one that
 * has pointed its own name at this computer (DNS rebinding), so as to pass for the same site.
 */
export class WebGuard {
  private readonly origins: ReadonlySet<string>;
  private readonly names: ReadonlySet<string>;
  private readonly isPublic: boolean;
  /** Nearly every request names the same host as the one before. */
  private lastGoodHost: string | undefined;

  constructor({ host, origins }: { host: string; origins: readonly string[] }) {
    const urls = origins.map((origin) => new URL(origin));
    this.isPublic = !isLoopback(host);
    this.origins = new Set(urls.map((url) => url.origin));
    this.names = new Set([
      ...urls.map((url) => url.hostname.replace(/^\[|\]$/g, '')),
      ...(this.isPublic ? [hostname().toLowerCase()] : []),
    ]);
  }

  /** Throws a `ForbiddenError`. Gives the request's origin if that is one of the other origins that may call. */
  check({ host = '', origin }: IncomingHttpHeaders): string | undefined {
    if (host !== this.lastGoodHost && !this.answersTo(host)) {
      throw new ForbiddenError(
        `This broker does not answer to the host ${quote(host)}. Use its IP address, or add that name's origin to the setting origins.`,
      );
    }
    this.lastGoodHost = host;
    if (origin === undefined || origin.replace(/^https?:\/\//, '') === host.toLowerCase()) return undefined;
    if (this.origins.has(origin)) return origin;
    throw new ForbiddenError(`Pages from ${quote(origin)} may not call this broker. Add it to the setting origins.`);
  }

  private answersTo(host: string): boolean {
    const [, bracketed, plain] = HOST.exec(host.toLowerCase()) ?? [];
    const name = bracketed ?? plain ?? '';
    return isLoopback(name) || this.names.has(name) || (this.isPublic && isIP(name) !== 0);
  }
}
