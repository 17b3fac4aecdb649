import { offerExchange, runEntries, type BrokerContext, type Link } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import { Dialler } from './dialler.ts';
import { linkExchange } from './exchange.ts';
import type { Known } from './far-broker.ts';
import { StreamReceiver } from './stream-receiver.ts';
import { BROKERS, Network } from './network.ts';
import { listPeers } from './peers.ts';
import { openRoute } from './rules.ts';
import { brokerUrl, type Settings } from './settings.ts';

export async function startLink(context: BrokerContext<Settings>): Promise<Link> {
  const { broker } = context;
  const receiver = await StreamReceiver.open(broker, broker.openSession({ source: 'link:tocsin' }));
  const network = new Network(context, receiver, (await broker.storage.list<Known>(BROKERS)).values());
  context.followSettings(['forgetAfter']);
  try {
    const routes = await runEntries(context, 'rules', {
      identify: ({ name }) => name,
      prepare: readClientTls,
      start: (rule, part) => openRoute(part, network, rule),
    });
    const diallers = await runEntries(context, 'brokers', {
      identify: ({ url }) => brokerUrl(url).href,
      prepare: readClientTls,
      start: (remote, part) => new Dialler(part, network, remote),
    });
    offerExchange(context, linkExchange(context, network));
    const before = broker.eventCount;
    return {
      peers: () =>
        listPeers(network, diallers.running, routes.running, broker.eventCount - before - receiver.published),
    };
  } finally {
    // Owned last, and so the first to stop: it can still tell those that dialled in, and tells nobody that wants went.
    context.own(network);
  }
}
