import { Client, type ClientOptions } from './client.ts';
import { openIndexedDbStore } from './stores/indexed-db.ts';
import { browserTransport } from './transports/browser.ts';

export * from './index.ts';

/** Connects over `ws://` or `wss://`. `store` names an IndexedDB database. */
export function connect(options: ClientOptions): Promise<Client> {
  return Client.open(options, { name: 'browser', transport: browserTransport, openStore: openIndexedDbStore });
}
