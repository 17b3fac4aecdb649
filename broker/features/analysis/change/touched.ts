/** Which subscriptions a change touches. */
import { Graph } from '../../../../engine/detection/graph.ts';
import { refuse } from '../../../../engine/detection/refuse.ts';
import {
  FROM_NO_TOPIC,
  InputError,
  TocsinError,
  printXml,
  type Provenance,
  type Subscription,
} from '../../../../sdk/internal.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import { isVisible, refuseUnlessReadable } from '../../../kernel/interact/subscription-rights.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { ChangePreview } from '../api/index.ts';

export interface Touched {
  id: string;
  change: ChangePreview['subscriptions'][number]['change'];
  /** Whose recipients its names mean now. One that is saved becomes the caller's. */
  owner: string;
  before: Subscription | undefined;
  after: Subscription | undefined;
}

type Member = { subscription: Subscription; rank: number; durable: boolean; provenance: Provenance; takes(): boolean };

const memberOf = (subscription: Subscription): Member => ({
  subscription,
  rank: 0,
  durable: false,
  provenance: FROM_NO_TOPIC,
  takes: () => true,
});
const meaningOf = ({ root }: Subscription): string => printXml({ ...root, attributes: { ...root.attributes, id: '' } });

/** Those that are given otherwise than they are stored, and all that read their matches, of those that the caller may see. */
export function findTouched(
  { pipeline, subscriptions }: Pick<Kernel, 'pipeline' | 'subscriptions'>,
  texts: Record<string, string | null>,
  rights: Rights,
): Touched[] {
  const stored = new Map(
    subscriptions.all().flatMap((entry) => (isVisible(entry, rights) ? [[entry.stored.id, entry] as const] : [])),
  );
  function read(id: string, text: string): Subscription {
    try {
      const { prepared, problems } = pipeline.engine.repository.prepare(text, { id });
      const { subscription } = prepared ?? refuse(problems);
      refuseUnlessReadable(subscription, rights);
      return subscription;
    } catch (error) {
      if (error instanceof TocsinError) error.message = `${id}: ${error.message}`;
      throw error;
    }
  }

  const touched = new Map<string, Touched>();
  for (const [id, text] of Object.entries(texts)) {
    const [before, after] = [stored.get(id)?.subscription, text === null ? undefined : read(id, text)];
    if (before && after ? meaningOf(before) === meaningOf(after) : !before && !after) continue;
    const change = !before ? 'added' : after ? 'edited' : 'deleted';
    touched.set(id, { id, change, owner: stored.get(id)?.stored.owner ?? rights.user, before, after });
  }

  const graph = new Graph<Member>(() => undefined);
  for (const [id, { subscription }] of stored) if (subscription && !touched.has(id)) graph.add(memberOf(subscription));
  for (const { after } of touched.values()) {
    const cycle = after && graph.findCycle(after);
    if (cycle)
      throw new InputError(
        `These subscriptions would feed each other for ever: ${cycle.join(' → ')}. Give one another topic.`,
      );
    if (after) graph.add(memberOf(after));
  }
  for (const { before, after } of touched.values())
    for (const { subscription } of [before, after].flatMap((each) => (each ? graph.downstream(each) : []))) {
      const { id } = subscription;
      if (!touched.has(id))
        touched.set(id, {
          id,
          change: 'downstream',
          owner: stored.get(id)!.stored.owner,
          before: subscription,
          after: subscription,
        });
    }
  return [...touched.values()];
}
