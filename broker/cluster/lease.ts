import { Turns } from '../kernel/services/turns.ts';
import { writeFrame } from './nats/frame.ts';
import { FencedError, type Stream } from './nats/stream.ts';
import type { LeaseRecord } from './records.ts';

/** A lease that this node holds. Each write is a compare-and-set on the one before, so none lands after another node's claim. */
export class HeldLease<Record extends LeaseRecord> {
  /** Once it has been taken or given back. Nothing is written from then on. */
  isOver = false;
  private readonly turns = new Turns();

  private constructor(
    private readonly stream: Stream,
    private readonly subject: string,
    /** Of its last entry. */
    public position: number,
    public record: Record,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives nothing if the subject's last entry is no longer the one at `after`. */
  static async claim<Record extends LeaseRecord>(
    stream: Stream,
    subject: string,
    after: number,
    record: Record,
    signal: AbortSignal,
  ): Promise<HeldLease<Record> | undefined> {
    try {
      return new HeldLease(
        stream,
        subject,
        await stream.append(subject, writeFrame(record), signal, after),
        record,
        signal,
      );
    } catch (error) {
      if (error instanceof FencedError) return undefined;
      throw error;
    }
  }

  /** Writes the record with these changes, after all earlier writes. It tries until it knows, and rejects if the lease is lost. */
  write(changes: Partial<Record>, frameOf: (record: Record) => Uint8Array = writeFrame): Promise<number> {
    return this.turns.take(async () => {
      if (this.isOver) throw new FencedError(`The lease on ${this.subject} is over.`);
      const record = { ...this.record, ...changes };
      try {
        this.position = await this.stream.append(this.subject, frameOf(record), this.signal, this.position);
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
