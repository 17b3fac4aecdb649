import type { Server } from 'node:http';
import { hostname } from 'node:os';
import type { BrokerContext } from '../../../sdk/internal.ts';
import { listen, listenWithTls, plainHostOf, type Listener } from '../../../sdk/node/internal.ts';
import type { Settings } from './settings.ts';

interface Listeners extends Pick<Listener, 'linger'> {
  ports: Record<string, number>;
  /** Where recipients reach it. */
  publicUrl: string;
}

function publicUrlOf({ publicUrl, host }: Settings, scheme: string, port: number): string {
  const name = ['0.0.0.0', '::'].includes(host) ? hostname() : host.includes(':') ? `[${host}]` : host;
  return publicUrl?.replace(/\/+$/, '') ?? `${scheme}://${name}:${port}`;
}

/** Opens the plain port, and the encrypted one if the settings have it. One server answers on both. */
export async function openListeners(context: BrokerContext<Settings>, server: Server): Promise<Listeners> {
  const { settings } = context;
  const { tls } = settings;
  const encrypted =
    tls &&
    (await listenWithTls(context, { ...settings, name: 'https', tls }, (socket) => server.emit('connection', socket)));
  const plain = await listen(context, server, { ...settings, name: 'http', host: plainHostOf(settings) });
  return {
    ports: { http: plain.port, ...(encrypted && { https: encrypted.port }) },
    publicUrl: encrypted ? publicUrlOf(settings, 'https', encrypted.port) : publicUrlOf(settings, 'http', plain.port),
    linger(socket) {
      encrypted?.linger(socket);
      plain.linger(socket);
    },
  };
}
