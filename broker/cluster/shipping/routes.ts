import { compileKey } from '../../../engine/detection/compile.ts';
import type { Key } from '../../../engine/detection/keys.ts';
import { parseExpression, type TocsinEvent } from '../../../sdk/internal.ts';
import { partitioner, type Placement } from '../detection/placement.ts';
import { TopicIndex } from './topic-index.ts';

/** One way from an event to the partitions. Subscriptions that have the same key share it. */
export interface Route {
  /** Absent if the event does not say where it goes. */
  keyOf: ((event: TocsinEvent) => Key | undefined) | undefined;
  /** Absent if it goes to all. */
  partitionOf: ((key: Key) => number) | undefined;
}

/** Which partitions want the events of a topic, by the placements of one place in the stream. Conditions are left to them. */
export class Routes {
  private readonly index = new TopicIndex(() => this.all());

  constructor(
    private readonly placements: Map<string, Placement>,
    private readonly firstPartitions: number,
  ) {}

  place(id: string, placement: Placement | undefined): void {
    if (placement) this.placements.set(id, { ...placement, retained: undefined });
    else this.placements.delete(id);
    this.index.clear();
  }

  of(topic: string): Route[] {
    return this.index.of(topic);
  }

  private *all(): Generator<[string, Route]> {
    const known = new Map<string, Route>();
    for (const placement of this.placements.values()) {
      const { home, partitions, reads = [{ topic: '#' }] } = placement;
      for (const { topic, by } of reads) {
        const name = JSON.stringify([home, partitions, by]);
        const route = known.get(name) ?? {
          keyOf: by && compileKey(by.map((text) => parseExpression(text))),
          partitionOf: by || home !== null ? partitioner(placement, this.firstPartitions) : undefined,
        };
        known.set(name, route);
        yield [topic, route];
      }
    }
  }
}
