import { setTimeout as sleep } from 'node:timers/promises';
import type { Disposable } from '../../../sdk/internal.ts';
import { answered, askEach } from '../asking.ts';
import type { Member } from '../member.ts';
import type { NodePipeline } from '../pipeline.ts';
import type { Group } from './group.ts';

const FLUSH = 'flush';
/** In leases. Longer than a takeover. A partition that is further behind must not keep people from being told. */
const PATIENCE = 3;
const RETRY_DELAY = 25;

/** The number of a partition, and the position up to which the stream has what it detected. */
type Flushed = [number: number, position: number];

/** Partitions do not wait for each other. This waits for all, for whoever must judge one's match by what the others have detected. */
export class Barrier implements Disposable {
  private readonly answering: Disposable;
  private last: { position: number; passed: Promise<void> } | undefined;

  constructor(
    private readonly member: Member,
    private readonly pipeline: NodePipeline,
    private readonly groups: () => Group[],
  ) {
    this.answering = member.switchboard.answer<number>(FLUSH, (position) => this.flush(position));
  }

  /** Resolves once this node has delivered all that the entries that it has delivered by now give rise to. */
  pass(): Promise<void> {
    const { settled: position } = this.pipeline;
    if (this.last?.position !== position) this.last = { position, passed: this.gather(position) };
    return this.last.passed;
  }

  dispose(): void {
    this.answering.dispose();
  }

  private async gather(position: number): Promise<void> {
    const { member, pipeline } = this;
    const { roster, lease, signal } = member;
    const flushed = new Map<number, number>();
    for (const giveUp = performance.now() + PATIENCE * lease; ; await sleep(RETRY_DELAY)) {
      const asked = [this.flush(position), ...askEach<Flushed[]>(member, FLUSH, position, lease)];
      for (const [number, through] of (await answered(asked)).flat()) flushed.set(number, through);
      if (flushed.size >= roster.partitions || performance.now() > giveUp || signal.aborted) break;
    }
    await pipeline.read(Math.max(0, ...flushed.values()));
  }

  /** Those of this node's partitions that have come as far as the position. */
  private async flush(position: number): Promise<Flushed[]> {
    await this.pipeline.read(position);
    const there = this.groups().filter(({ place, isWaiting }) => place.position >= position && !isWaiting);
    const holdings = there.flatMap((group) => group.holdings);
    await Promise.all(holdings.map((holding) => holding.flush()));
    return holdings.flatMap(({ number, lease }): Flushed[] => (lease.isOver ? [] : [[number, lease.position]]));
  }
}
