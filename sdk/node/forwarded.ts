/** Who is behind a reverse proxy. */
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import proxyAddress from 'proxy-addr';
import { z } from 'zod';

const RELAY_HEADERS = ['x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip', 'forwarded', 'via'];

/** The `trustedProxies` setting of a listener that takes HTTP or WebSockets. */
export const trustedProxiesSetting = z
  .array(
    z
      .union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], {
        error: 'Write an IP address or a CIDR range, such as 10.0.0.0/8',
      })
      .refine((range) => !range.endsWith('/0'), {
        error: 'That would let every client choose its own address. Name the proxies alone',
      }),
  )
  .default([])
  .describe('The addresses or CIDR ranges of reverse proxies, whose X-Forwarded-For is believed');

/** Some proxies add the client's port, which would make each connection a client of its own. */
const withoutPort = (hop: string): string => hop.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');

export class TrustedProxies {
  private readonly trusts: (address: string, hop: number) => boolean;

  constructor(ranges: readonly string[]) {
    const trusts = proxyAddress.compile([...ranges]);
    this.trusts = (address, hop) => trusts(withoutPort(address), hop);
  }

  /** The nearest address on the request's way that is not a trusted proxy's. */
  clientOf(request: IncomingMessage): string {
    const peer = request.socket.remoteAddress ?? '';
    if (!peer || !request.headers['x-forwarded-for']) return peer;
    const client = withoutPort(proxyAddress(request, this.trusts));
    return isIP(client) ? client : peer;
  }

  /** Whether a proxy passed it on. Anyone's word is taken for that, since it gains a client nothing. */
  isRelayed({ headers, socket }: IncomingMessage): boolean {
    return RELAY_HEADERS.some((name) => name in headers) || this.trusts(socket.remoteAddress ?? '', 0);
  }
}
