import type { BrokerContext, Protocol } from '../../../sdk/internal.ts';
import { serveTransports } from '../../../sdk/node/internal.ts';
import { holdExchange } from './exchanges/hold.ts';
import { proxyExchange } from './exchanges/proxy.ts';
import { storedExchange } from './exchanges/stored.ts';
import { supplyExchange } from './exchanges/supply.ts';
import { tapExchange } from './exchanges/tap.ts';
import { authenticateExchange, describeExchange, helloExchange } from './exchanges/greeting.ts';
import { advertiseExchange, publishExchange } from './exchanges/publish.ts';
import { pullExchange } from './exchanges/pull.ts';
import { subscribeExchange } from './exchanges/subscribe.ts';
import { NativePeer } from './peer.ts';
import { maxMessageBytes } from './reader.ts';
import type { Settings } from './settings.ts';
import { Streams } from './streams.ts';

export async function startServer(context: BrokerContext<Settings>): Promise<Protocol> {
  const { settings, broker } = context;
  const { interaction } = broker;
  const streams = new Streams(context);
  await (broker.cluster?.whenSteward(() => streams.load()) ?? streams.load());
  interaction.whenNeeded(() => {
    interaction.register(helloExchange(broker));
    interaction.register(authenticateExchange(broker));
    interaction.register(describeExchange(broker));
    interaction.register(advertiseExchange);
    interaction.register(publishExchange);
    interaction.register(subscribeExchange(broker, settings.maxSubscriptions));
    interaction.register(pullExchange(broker));
    interaction.register(storedExchange(broker));
    interaction.register(holdExchange(context));
    interaction.register(supplyExchange(context));
    interaction.register(tapExchange(broker, settings.maxSubscriptions));
    interaction.register(proxyExchange(broker, streams));
  });
  const garbage = context.counter('garbage', 'Connections that were closed for what they sent, or for not signing in');
  let connections = 0;
  const ports = await serveTransports(context, settings, {
    name: 'native',
    webSocket: { protocols: ['tocsin'], text: true, maxMessageBytes: maxMessageBytes(broker.limits) },
    atSteward: 'all',
    accept: (connection) => new NativePeer(context, connection, garbage, ++connections),
  });
  return { ports };
}
