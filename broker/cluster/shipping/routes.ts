import { compileKey } from '../../../engine/detection/compile.ts';
import type { Key } from '../../../engine/detection/keys.ts';
import { TopicTree, parseExpression, type TocsinEvent } from '../../../sdk/internal.ts';
import { partitioner, type Placement } from '../detection/placement.ts';

const MAX_CACHED_TOPICS = 100_000;

/** One way from an event to the partitions. Subscriptions that have the same key share it. */
export interface Route {
  /** Absent if the event does not say where it goes. */
  keyOf: ((event: TocsinEvent) => Key | undefined) | undefined;
  /** Absent if it goes to all. */
  partitionOf: ((key: Key) => number) | undefined;
}

/** Which partitions want the events of a topic, by the placements of one place in the stream. Conditions are left to them. */
export class Routes {
  private tree: TopicTree<Set<Route>> | undefined;
  private readonly cache = new Map<string, Route[]>();

  constructor(
    private readonly placements: Map<string, Placement>,
    private readonly firstPartitions: number,
  ) {}

  place(id: string, placement: Placement | undefined): void {
    if (placement) this.placements.set(id, { ...placement, retained: undefined });
    else this.placements.delete(id);
    this.tree = undefined;
    this.cache.clear();
  }

  of(topic: string): Route[] {
    let routes = this.cache.get(topic);
    if (routes) return routes;
    if (this.cache.size >= MAX_CACHED_TOPICS) this.cache.clear();
    routes = [...new Set((this.tree ??= this.grow()).match(topic).flatMap((each) => [...each]))];
    this.cache.set(topic, routes);
    return routes;
  }

  private grow(): TopicTree<Set<Route>> {
    const [tree, known] = [new TopicTree<Set<Route>>(), new Map<string, Route>()];
    for (const placement of this.placements.values()) {
      const { home, partitions, reads = [{ topic: '#' }] } = placement;
      for (const { topic, by } of reads) {
        const name = JSON.stringify([home, partitions, by]);
        const route = known.get(name) ?? {
          keyOf: by && compileKey(by.map((text) => parseExpression(text))),
          partitionOf: by || home !== null ? partitioner(placement, this.firstPartitions) : undefined,
        };
        known.set(name, route);
        tree.set(topic, (tree.get(topic) ?? new Set<Route>()).add(route));
      }
    }
    return tree;
  }
}
