/**
 * Publishers' proxies and links are served by the steward, and send it only what somebody wants. So it has to know what the
 * clients of the other nodes want too.
 */
import type { Kernel } from '../kernel/kernel.ts';
import { disposable, type Disposable } from '../../sdk/internal.ts';
import type { Member } from './member.ts';

const WANTS = 'wants';
/** A node with more topic filters than this asks for everything. */
const MAX_FILTERS = 1000;

type Statement = { node: string; filters: string[] };

/** Says so at each change, and again each second, since an announcement may be lost and the steward may be new. */
export function stateWants({ switchboard, id }: Member, { pipeline }: Pick<Kernel, 'pipeline'>): Disposable[] {
  const routers = [pipeline.receivers, pipeline.watching.router];
  let statement: Statement | undefined;
  let isDue = true;
  const state = (): void => {
    isDue = false;
    if (!statement) {
      const filters = new Set<string>();
      for (const { targets } of routers)
        for (const { topic } of targets) if (filters.add(topic).size > MAX_FILTERS) break;
      statement = { node: id, filters: filters.size > MAX_FILTERS ? ['#'] : [...filters] };
    }
    switchboard.announce(WANTS, statement);
  };
  const changed = (): void => {
    statement = undefined;
    if (!isDue) setImmediate(state);
    isDue = true;
  };
  state();
  return [...routers.map((router) => router.changed.listen(changed)), pipeline.beat.listen(state)];
}

/** Stands in for the other nodes' clients with receivers that do nothing. */
export function followWants({ switchboard, roster }: Member, { pipeline }: Pick<Kernel, 'pipeline'>): Disposable[] {
  const byNode = new Map<string, Map<string, Disposable>>();
  const follow = ({ node, filters }: Statement): void => {
    const old = byNode.get(node);
    const receiverOf = (topic: string): Disposable =>
      old?.get(topic) ?? pipeline.receivers.add({ topic, receive: () => undefined });
    const now = new Map(filters.map((topic) => [topic, receiverOf(topic)]));
    for (const [topic, receiver] of old ?? []) if (!now.has(topic)) receiver.dispose();
    if (now.size) byNode.set(node, now);
    else byNode.delete(node);
  };
  const forget = (isGone: (node: string) => boolean): void => {
    for (const node of byNode.keys()) if (isGone(node)) follow({ node, filters: [] });
  };
  return [
    switchboard.onAnnounced(WANTS, (note) => follow(note as Statement)),
    roster.changed.listen(() => forget((node) => !roster.has(node))),
    disposable(() => forget(() => true)),
  ];
}
