/** The kernel's own things on the map. Their figures come from the viewer's calls, which know rights and the cluster. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { plural, type Output, type ServiceInfo, type SubscriptionInfo } from '../../../sdk/internal.ts';
import { sessionsOf } from '../../kernel/control/service-load.ts';
import type { Stroke, Viewer } from '../../kernel/drawing.ts';
import type { Kernel } from '../../kernel/kernel.ts';

type Parts = Pick<Kernel, 'pipeline' | 'services' | 'subscriptions'>;

/** A rejection is a fault of its source for so long. */
const LATELY = 600_000;

const nodeOfService = (id: string): string => id.replace(/^(?:(channel)\.)?/, (_, kind = 'service') => `${kind}:`);

function* drawSubscriptions({ subscriptions }: Parts, infos: SubscriptionInfo[]): Generator<Stroke> {
  for (const { id, state, reason, counters } of infos) {
    const node = `subscription:${id}`;
    const { droppedOccurrences, droppedKeys, droppedEvents, cutShort, late, untested } = counters;
    const isCapped = droppedOccurrences + droppedKeys + droppedEvents + cutShort > 0;
    yield {
      node,
      isSource: true,
      rate: 0,
      isOff: state === 'paused',
      note: plural(counters.matches, 'match', 'matches'),
    };
    for (const fault of [
      state === 'suspended' && `Suspended: ${reason}`,
      isCapped && 'It reached a cap, and may have missed matches',
      late > 0 && `${plural(late, 'event')} came too late`,
      untested > 0 && `${plural(untested, 'event')} could not be tested`,
    ])
      if (fault) yield { about: node, fault };
    const { subscription } = subscriptions.find(id) ?? {};
    if (!subscription) continue;
    for (const reads of topicsReadBy(subscription)) yield { to: node, reads };
    for (const { topic } of subscription.notify)
      yield { from: node, publishes: topic, onlyIfRead: topic === `matches/${id}` };
    for (const service of subscriptions.needs(subscription))
      yield { from: nodeOfService(service), to: node, how: 'feeds' };
  }
}

function* drawServices(kernel: Parts, services: ServiceInfo[], { rights }: Viewer): Generator<Stroke> {
  for (const { id, state, error, dependencies } of services) {
    const node = nodeOfService(id);
    const fault = state === 'failed' && `It has failed${error ? `: ${error}` : ''}`;
    yield { node, isBackstage: true, isOff: state === 'stopped', fault };
    for (const other of dependencies) yield { from: nodeOfService(other), to: node, how: 'feeds' };
    // Only those who may read all topics may know how another's events come in.
    for (const { info } of rights.readsAll ? sessionsOf(kernel, id) : [])
      yield { from: node, to: `source:${info.source}`, how: 'feeds' };
  }
}

function* drawClients(clients: Output<'clients.list'>): Generator<Stroke> {
  for (const { source, protocol, interests, dropped } of clients) {
    const [node, from] = [`client:${source}`, nodeOfService(`protocol.${protocol}`)];
    yield { from, to: `source:${source}`, how: 'feeds' };
    if (!interests.length) continue;
    yield { node, fault: dropped > 0 && `It was too slow for ${plural(dropped, 'event')}` };
    yield { from, to: node, how: 'feeds' };
    for (const reads of interests) yield { to: node, reads };
  }
}

export async function kernelStrokes(kernel: Parts, viewer: Viewer): Promise<Iterable<Stroke>> {
  const { api } = viewer;
  const [subscriptions, services, clients, links, { rejections }] = await Promise.all([
    api.call('subscriptions.list', {}),
    api.call('services.list', {}),
    api.call('clients.list', {}),
    api.call('links.list', {}),
    api.call('rejections.list', {}),
  ]);
  return (function* (): Generator<Stroke> {
    yield* drawSubscriptions(kernel, subscriptions);
    yield* drawServices(kernel, services, viewer);
    yield* drawClients(clients);
    for (const { service, name, state } of links)
      if (state !== 'up') yield { about: nodeOfService(service), fault: `Its connection to ${name} is down` };
    const since = kernel.pipeline.now() - LATELY;
    const reasons = new Map(
      rejections
        .toReversed()
        .filter(({ time }) => Date.parse(time) > since)
        .map(({ source, reason }) => [source, reason]),
    );
    for (const [source, reason] of reasons) yield { source, fault: `An event was rejected: ${reason}` };
  })();
}
