import { connect as connectTcp } from 'node:net';
import { createInterface } from 'node:readline';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { WebSocket } from 'ws';
import { InputError, quote, socketFault } from '../../sdk/internal.ts';
import type { Transport, Wire, WireListener } from '../transport.ts';

export type TlsOptions = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername'>;

function overLines(url: URL, listener: WireListener, tls: TlsOptions): Wire {
  const isSecure = url.protocol === 'tls:';
  const address = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || (isSecure ? 4774 : 4773)) };
  const socket = isSecure ? connectTls({ ...address, ...tls }) : connectTcp(address);
  socket.setNoDelay(true);
  socket.once(isSecure ? 'secureConnect' : 'connect', () => listener.opened());
  socket.on('close', () => listener.closed());
  createInterface({ input: socket })
    .on('line', (line) => listener.message(line))
    .on('error', (error: Error) => listener.closed(socketFault(error)));
  return { send: (text) => void socket.write(`${text}\n`), close: () => void socket.destroy() };
}

function overWebSocket(url: URL, listener: WireListener, tls: TlsOptions): Wire {
  const socket = new WebSocket(url, 'tocsin', tls)
    .on('open', () => listener.opened())
    .on('message', (data: Buffer) => listener.message(data.toString()))
    .on('error', (error) => listener.closed(socketFault(error)))
    .on('close', () => listener.closed());
  return { send: (text) => socket.send(text), close: () => socket.terminate() };
}

export const nodeTransport =
  (tls: TlsOptions = {}): Transport =>
  (url, listener) => {
    // Node would take a path for a list with no certificate in it, and say only that the broker's is not trusted.
    if (typeof tls.ca === 'string' && tls.ca && !tls.ca.includes('-----BEGIN'))
      throw new InputError('tls.ca holds no certificate. Give the contents of a PEM file, and not its path.');
    if (['tcp:', 'tls:'].includes(url.protocol)) return overLines(url, listener, tls);
    if (['ws:', 'wss:'].includes(url.protocol)) return overWebSocket(url, listener, tls);
    throw new InputError(`The address ${quote(url.href)} must begin with tcp://, tls://, ws:// or wss://.`);
  };
