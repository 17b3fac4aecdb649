import type { BrokerContext, Protocol } from '../../../sdk/internal.ts';
import { serveTransports } from '../../../sdk/node/internal.ts';
import { Client, type Server } from './client.ts';
import { handle } from './handlers/index.ts';
import { onOversize } from './handlers/publish.ts';
import { Hub } from './hub.ts';
import { Sessions } from './session/sessions.ts';
import type { Settings } from './settings.ts';
import { sortByConnect } from './sorter.ts';
import { Reason, Refusal } from './wire/codes.ts';

export async function startServer(context: BrokerContext<Settings>): Promise<Protocol> {
  const hub = new Hub(context);
  const sessions = new Sessions(hub);
  const server: Server = { clients: new Set(), sessions, handle, refuse: onOversize };
  const maxMessageBytes = Math.max(context.broker.limits.maxRequestBytes, hub.maxPacketBytes);
  // Before any client can come and ask for its session.
  await context.own(sessions).restore();
  context.broker.onAccountDeleted((name) => sessions.endAllOf(name));
  const ports = await serveTransports(context, context.settings, {
    name: 'mqtt',
    // [MQTT-6.0.0-4]. One message may hold several packets: [MQTT-6.0.0-2].
    webSocket: { protocols: ['mqtt', 'mqttv3.1'], maxMessageBytes },
    inShard: () => sortByConnect(hub.maxPacketBytes),
    accept: (connection) => new Client(hub, server, connection),
  });
  context.own({
    dispose() {
      sessions.dispose();
      for (const client of server.clients) client.close(new Refusal(Reason.shuttingDown, 'The server is stopping.'));
    },
  });
  sessions.startTimers();
  return { ports };
}
