import { Turns } from '../kernel/services/turns.ts';
import { writeFrame } from './nats/frame.ts';
import { FencedError, type Stream } from './nats/stream.ts';
import type { Contents, LeaseRecord } from './records.ts';

/** What an entry carries beside its record. */
export interface Load<Record> {
  changes?: Partial<Record> | undefined;
  contents?: Contents | undefined;
  parts?: Uint8Array[];
}

/** A lease that this node holds. Each write is a compare-and-set on the one before, so none lands after another node's claim. */
export class HeldLease<Record extends LeaseRecord> {
  /** Once it has been taken or given back. Nothing is written from then on. */
  isOver = false;
  isClaimed = false;
  /** False if the subject's last entry was no longer the one that was expected. */
  readonly claimed: Promise<boolean>;
  private readonly turns = new Turns();

  /**
   * What is under the lease can be loaded at once, since it is just that if the claim succeeds. Writes wait for the claim.
   * @param isFree The claim waits for this, and is given up if it is false.
   */
  constructor(
    private readonly stream: Stream,
    private readonly subject: string,
    /** Of its last entry. */
    public position: number,
    public record: Record,
    private readonly signal: AbortSignal,
    isFree?: Promise<boolean>,
  ) {
    const awaitFree = async (): Promise<Load<Record>> => {
      if ((await isFree) === false) throw new FencedError(`The lease on ${subject} goes on.`);
      return {};
    };
    this.claimed = this.write({}, awaitFree).then(
      () => (this.isClaimed = true),
      (error: unknown) => {
        if (error instanceof FencedError) return false;
        throw error;
      },
    );
  }

  /** Gives nothing if the subject's last entry is no longer the one at `after`. */
  static async claim<Record extends LeaseRecord>(
    stream: Stream,
    subject: string,
    after: number,
    record: Record,
    signal: AbortSignal,
  ): Promise<HeldLease<Record> | undefined> {
    const lease = new HeldLease(stream, subject, after, record, signal);
    return (await lease.claimed) ? lease : undefined;
  }

  /**
   * Writes the record with these changes, after all earlier writes. It tries until it knows, and rejects if the lease is lost.
   * What `load` stores is newer than the lease's last entry, which is how the steward knows that it may trim what is older.
   */
  write(changes: Partial<Record>, load?: (record: Record) => Promise<Load<Record>>): Promise<number> {
    return this.turns.take(async () => {
      if (this.isOver) throw new FencedError(`The lease on ${this.subject} is over.`);
      const record = { ...this.record, ...changes };
      try {
        const { changes: more, contents, parts = [] } = (await load?.(record)) ?? {};
        const frame = writeFrame({ ...Object.assign(record, more), ...contents }, ...parts);
        this.position = await this.stream.append(this.subject, frame, this.signal, this.position);
      } catch (error) {
        this.isOver = true;
        throw error;
      }
      this.record = record;
      this.isOver ||= record.holder === null;
      return this.position;
    });
  }
}
