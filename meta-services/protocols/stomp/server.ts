import type { BrokerContext, Protocol } from '../../../sdk/internal.ts';
import { serveTransports } from '../../../sdk/node/internal.ts';
import { StompPeer } from './peer.ts';
import type { Settings } from './settings.ts';
import { Site } from './site.ts';
import { sortByConnect } from './sorter.ts';

export async function startServer(context: BrokerContext<Settings>): Promise<Protocol> {
  const { settings, broker } = context;
  const site = context.own(new Site(context));
  if (broker.cluster?.isShard !== false) await site.durables.restore();
  broker.onAccountDeleted((name) => site.durables.removeAllOf(name));
  const ports = await serveTransports(context, settings, {
    name: 'stomp',
    webSocket: {
      protocols: ['v12.stomp', 'v11.stomp', 'v10.stomp', 'stomp'],
      text: true,
      maxMessageBytes: Math.max(
        broker.limits.maxRequestBytes,
        broker.limits.maxEventBytes + settings.maxHeaderBytes + 1,
      ),
    },
    inShard: () => sortByConnect(site.frameLimits),
    accept: (connection) => new StompPeer(site, connection),
  });
  return { ports };
}
