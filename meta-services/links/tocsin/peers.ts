import type { LinkPeer } from '../../../sdk/internal.ts';
import type { Dialler } from './dialler.ts';
import type { Network } from './network.ts';
import type { Route } from './rules.ts';

const MAX_CARRIES = 20;

/** Only one that this broker dialled has a URL for its address. */
const whyAway = (address: string): string =>
  address.includes('://')
    ? 'It was taken out of the settings. What it wanted is stored until the time in forgetAfter has passed.'
    : 'It has not dialled in again.';

/** The far ends, for the console's map. `events` is how many began at this broker since the link started. */
export function listPeers(network: Network, diallers: Dialler[], routes: Route[], events: number): LinkPeer[] {
  const linkTo = (id: string | undefined, dialler?: Dialler): LinkPeer => {
    const tally = network.tallies.get(id ?? '');
    const address = dialler?.url.href ?? tally!.address;
    const { sent = 0, received = 0, queued = 0 } = tally ?? {};
    const near = network.brokers.get(id ?? '');
    const reached = [...network.brokers.values()].filter(({ known }) => known.through === id);
    const rules = routes.filter((route) => id && route.far?.()?.known.through === id).map((route) => route.describe());
    const wants = reached
      .flatMap(({ known }) => known.profile.wants)
      .map(({ topic, when }) => `out: ${topic}${when ? ` where ${when}` : ''}`);
    const isUp = network.neighbour(id) !== undefined;
    const waiting = [...reached.map(({ sender }) => sender.queue.size), ...rules.map((rule) => rule.waiting)];
    const losses = [...reached.map(({ sender }) => sender.dead.counts), ...rules].filter(({ dropped }) => dropped);
    return {
      ...{ name: near?.name ?? dialler?.url.host ?? address, kind: 'tocsin', address, sent, received },
      state: dialler?.line.state ?? (isUp ? 'up' : 'down'),
      error: dialler ? dialler.line.error : isUp ? undefined : whyAway(address),
      waiting: waiting.reduce((sum, count) => sum + count, 0),
      dropped: losses.reduce((sum, { dropped }) => sum + dropped!, 0),
      lastDrop: losses.at(-1)?.lastDrop,
      spared: Math.max(0, events - queued),
      carries: [...new Set([...rules.flatMap(({ carries }) => carries), ...wants])].slice(0, MAX_CARRIES),
      beyond: reached.filter((far) => far !== near).map(({ name }) => name),
    };
  };
  const others = [...network.tallies].filter(([id, { address }]) => address && !diallers.some(({ far }) => far === id));
  return [
    ...diallers.map((dialler) => linkTo(dialler.far, dialler)),
    ...others.map(([id]) => linkTo(id)),
    ...routes.filter((route) => !route.far?.()).map((route) => route.describe()),
  ];
}
