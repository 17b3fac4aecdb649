import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { socketFault } from '../../../sdk/internal.ts';
import { readClientTls, type ClientTls } from '../../../sdk/node/internal.ts';

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

/** Over TCP, or for `tls:` over TLS. `down` may be called more than once. */
export function openSocket(url: URL, tls: ClientTls, up: () => void, down: (reason: unknown) => void): Socket {
  const address = { host: hostOf(url), port: Number(url.port) };
  return (
    url.protocol === 'tls:' ? connectTls({ ...address, ...readClientTls(tls, address.host) }, up) : connect(address, up)
  )
    .setNoDelay(true)
    .setKeepAlive(true, 30_000)
    .on('error', (error: Error) => down(socketFault(error)))
    .on('close', () => down('The connection has closed.'));
}
