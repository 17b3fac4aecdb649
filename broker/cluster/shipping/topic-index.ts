import { TopicTree } from '../../../sdk/internal.ts';

const MAX_CACHED_TOPICS = 100_000;

/** Finds the values whose topic filters fit a topic. It is made anew from its source when it is first asked after a change. */
export class TopicIndex<Value> {
  private tree: TopicTree<Value[]> | undefined;
  private readonly cache = new Map<string, Value[]>();

  constructor(private readonly source: () => Iterable<readonly [filter: string, value: Value]>) {}

  get isEmpty(): boolean {
    return this.grown().isEmpty;
  }

  of(topic: string): Value[] {
    let values = this.cache.get(topic);
    if (values) return values;
    if (this.cache.size >= MAX_CACHED_TOPICS) this.cache.clear();
    this.cache.set(
      topic,
      (values = [
        ...new Set(
          this.grown()
            .match(topic)
            .flatMap((each) => each),
        ),
      ]),
    );
    return values;
  }

  clear(): void {
    this.tree = undefined;
    this.cache.clear();
  }

  private grown(): TopicTree<Value[]> {
    if (this.tree) return this.tree;
    const tree = new TopicTree<Value[]>();
    for (const [filter, value] of this.source()) {
      if (!tree.get(filter)?.push(value)) tree.set(filter, [value]);
    }
    return (this.tree = tree);
  }
}
