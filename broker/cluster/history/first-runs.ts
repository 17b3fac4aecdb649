import { saveSnapshot, type Snapshot } from '../../../engine/detection/snapshot.ts';
import type { Position } from '../../kernel/log/event-log.ts';
import type { RewindPoint } from '../../kernel/subscribe/marks.ts';
import type { Followed, Rewinds } from '../../kernel/subscribe/rewinds.ts';

const MAX_EARLIER = 20;

/**
 * Where a node can replay from. What waits is with the partitions, so it knows a subscription's state only at the moment when
 * that was made, and only until the subscription or a table is changed.
 */
export class FirstRuns implements Rewinds {
  private readonly points = new Map<string, RewindPoint[]>();

  constructor(
    private readonly position: () => Position,
    private readonly tablesRevision: () => number,
  ) {}

  find(id: string, range: { before: number } | { after: number }): Promise<RewindPoint | undefined> {
    const points = this.points.get(id) ?? [];
    return Promise.resolve(
      'before' in range
        ? points.findLast(({ sequence }) => sequence < range.before)
        : points.find(({ sequence }) => sequence > range.after),
    );
  }

  follow(id: string, followed: Followed | undefined, goesOn: boolean): void {
    if (!followed) return void this.points.delete(id);
    const { stored, run } = followed;
    const earlier = this.points.get(id) ?? [];
    const state = run ? 'running' : stored.paused ? 'paused' : 'suspended';
    if (earlier.at(-1)?.stored === stored && earlier.at(-1)?.state === state) return;
    const [first, revision] = [
      run && !goesOn && !earlier.length ? saveSnapshot(run) : undefined,
      this.tablesRevision(),
    ];
    const snapshot = (): Snapshot | undefined =>
      this.points.get(id)?.length === 1 && revision === this.tablesRevision() ? first : undefined;
    const point = { ...this.position(), stored, state, isDurable: true, isBreak: true, snapshot } as const;
    this.points.set(id, [...earlier.slice(-MAX_EARLIER), point]);
  }

  beat(): void {}
  renew(): void {}
  markBroker(): void {}
  markTable(): void {}
}
