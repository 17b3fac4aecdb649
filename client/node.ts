import { Client, type ClientOptions } from './client.ts';
import { openSqliteStore } from './stores/sqlite.ts';
import { nodeTransport, type TlsOptions } from './transports/node.ts';

export * from './index.ts';

/** Connects over `tcp://`, `tls://`, `ws://` or `wss://`. `store` is the path of a file. */
export function connect(options: ClientOptions & { tls?: TlsOptions }): Promise<Client> {
  return Client.open(options, { name: 'node', transport: nodeTransport(options.tls), openStore: openSqliteStore });
}
