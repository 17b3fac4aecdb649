import { InputError, quote } from '../../sdk/internal.ts';
import type { Transport } from '../transport.ts';

export const browserTransport: Transport = (url, listener) => {
  if (!['ws:', 'wss:'].includes(url.protocol))
    throw new InputError(`In a browser the address ${quote(url.href)} must begin with ws:// or wss://.`);
  const socket = new WebSocket(url, 'tocsin');
  socket.onopen = () => listener.opened();
  socket.onmessage = ({ data }) => listener.message(String(data));
  // A page is never told why.
  socket.onerror = () => listener.closed("the broker is down, or this page is not among the protocol's origins");
  socket.onclose = () => listener.closed();
  return { send: (text) => socket.send(text), close: () => socket.close() };
};
