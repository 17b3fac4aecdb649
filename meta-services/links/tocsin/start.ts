import { offerExchange, type BrokerContext, type Link } from '../../../sdk/internal.ts';
import { readAuthority } from '../../../sdk/node/internal.ts';
import { Dialler } from './dialler.ts';
import { linkExchange } from './exchange.ts';
import type { Known } from './far-broker.ts';
import { StreamReceiver } from './stream-receiver.ts';
import { BROKERS, Network } from './network.ts';
import { listPeers } from './peers.ts';
import { openRoute, type Route } from './rules.ts';
import type { Settings } from './settings.ts';

export async function startLink(context: BrokerContext<Settings>): Promise<Link> {
  const { broker, settings } = context;
  const receiver = await StreamReceiver.open(broker, broker.openSession({ source: 'link:tocsin' }));
  const network = new Network(context, receiver, (await broker.storage.list<Known>(BROKERS)).values());
  const [routes, diallers] = [[] as Route[], [] as Dialler[]];
  try {
    for (const rule of settings.rules) routes.push(await openRoute(context, network, rule));
    for (const remote of settings.brokers)
      diallers.push(new Dialler(context, network, remote, await readAuthority(remote.ca)));
    offerExchange(context, linkExchange(context, network));
  } finally {
    // Owned last, and so the first to stop: it can still tell those that dialled in, and tells nobody that wants went.
    context.own(network);
  }
  const before = broker.eventCount;
  return { peers: () => listPeers(network, diallers, routes, broker.eventCount - before - receiver.published) };
}
