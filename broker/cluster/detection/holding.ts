import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { HeldLease, Load } from '../lease.ts';
import type { Packed, Shipping } from '../packing.ts';
import type { Handover, PartitionRecord } from '../records.ts';
import { Tempo } from '../tempo.ts';

export type Output = Packed | Handover;

/** With this many outputs unwritten, detection waits for NATS. */
const MAX_UNWRITTEN = 10_000;

/** One partition in this node's hands: it writes what is detected there, each thing once, under the partition's lease. */
export class Holding {
  /** What the entries up to here caused has been written by an earlier holder. */
  private readonly replayThrough: number;
  private readonly tempo = new Tempo();
  private through = 0;
  private unwritten: Output[] = [];
  private writing: Promise<void> | undefined;
  private committed: Promise<unknown> | undefined;

  constructor(
    readonly number: number,
    readonly lease: HeldLease<PartitionRecord>,
    private readonly shipper: Shipping,
  ) {
    this.replayThrough = lease.record.through;
  }

  /** What to wait for before detecting more. */
  get congestion(): Promise<void> | undefined {
    return this.unwritten.length > MAX_UNWRITTEN ? this.writing : undefined;
  }

  wants(position: number): boolean {
    return position > this.replayThrough && !this.lease.isOver;
  }

  /** All that one entry causes must be given in one turn, so that it is written together. */
  emit(position: number, output: Output): void {
    if (!this.wants(position)) return;
    this.through = position;
    this.unwritten.push(output);
    this.writing ??= this.write();
  }

  /** Writes all that is unwritten with it, since a snapshot must never be ahead of the matches that led up to it. */
  async commit(changes: Partial<PartitionRecord> = {}): Promise<void> {
    const outputs = this.unwritten;
    this.unwritten = [];
    const through = Math.max(this.through, this.replayThrough);
    const handovers = outputs.filter((output) => 'handover' in output);
    const load = async (): Promise<Load<PartitionRecord>> => {
      const { contents, parts } = await this.shipper.ship(outputs.filter((output) => 'init' in output));
      return { contents: { ...contents, handovers: handovers.length ? handovers : undefined }, parts };
    };
    // If it fails the lease is over, and the next holder detects all this again.
    await (this.committed = this.lease.write({ ...changes, through }, load).catch(() => undefined));
  }

  /** Resolves when all that has been detected is written, or never will be. */
  async flush(): Promise<void> {
    await (this.unwritten.length ? this.commit() : this.committed);
  }

  private async write(): Promise<void> {
    do {
      const wait = this.unwritten.length > MAX_UNWRITTEN ? 0 : this.tempo.next();
      await (wait ? sleep(wait) : nextTurn());
      if (this.unwritten.length) await this.commit();
    } while (this.unwritten.length);
    this.writing = undefined;
  }
}
