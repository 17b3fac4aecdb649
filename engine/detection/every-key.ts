import { lastEventOf, type CompiledNode, type Occurrence } from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { Leaf } from './compile.ts';

const NONE: readonly Occurrence[] = [];
/** What each was counted as, since an event's weight grows if its body is made later. */
const countedWeights = new WeakMap<Occurrence, number>();

/** The forbidding events that count for every key, even for those that do not exist yet. */
export class EveryKey {
  /** By the index of their node, oldest first. */
  readonly lists = new Map<number, Occurrence[]>();
  private bytes = 0;

  constructor(
    private readonly caps: Caps,
    private readonly dropped: (node: CompiledNode, occurrence: Occurrence) => void,
  ) {}

  recent(leaf: Leaf, now: number): readonly Occurrence[] {
    const kept = this.lists.get(leaf.index);
    while (kept?.length && kept[0]!.end + leaf.keptFor <= now) this.takeOldest(kept);
    return kept ?? NONE;
  }

  keep(leaf: CompiledNode, occurrence: Occurrence): void {
    const { maxWaiting, maxWaitingBytes } = this.caps;
    const kept = this.lists.get(leaf.index) ?? [];
    this.lists.set(leaf.index, kept);
    kept.push(occurrence);
    const { weight } = lastEventOf(occurrence)!.keep();
    countedWeights.set(occurrence, weight);
    this.bytes += weight;
    while (kept.length > 1 && (kept.length > maxWaiting || this.bytes > maxWaitingBytes))
      this.dropped(leaf, this.takeOldest(kept));
  }

  private takeOldest(kept: Occurrence[]): Occurrence {
    const oldest = kept.shift()!;
    this.bytes -= countedWeights.get(oldest)!;
    return oldest;
  }
}
