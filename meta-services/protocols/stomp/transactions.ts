import { ConflictError, LimitError, NotFoundError, quote, type EventInit } from '../../../sdk/internal.ts';
import { requiredHeader, type Frame } from './frame.ts';
import type { Owed } from './in-flight.ts';
import type { Settings } from './settings.ts';

export type Step =
  | { readonly kind: 'publish' | 'enqueue'; readonly event: EventInit }
  | { readonly kind: 'ACK' | 'NACK'; readonly covered: readonly Owed[] };

interface Transaction {
  readonly steps: Step[];
  frames: number;
  bytes: number;
}

/** The open transactions of one connection, which are bounded together. */
export class Transactions {
  private readonly open = new Map<string, Transaction>();
  private frames = 0;
  private bytes = 0;

  constructor(private readonly settings: Settings) {}

  begin(frame: Frame): void {
    const id = requiredHeader(frame, 'transaction');
    if (this.open.has(id))
      throw new ConflictError(`The transaction ${quote(id)} has begun already. Give another name.`);
    this.open.set(id, { steps: [], frames: 0, bytes: 0 });
    this.charge(frame, 1);
  }

  add(frame: Frame, step: Step): void {
    if ('event' in step) {
      // The body is a view of a whole chunk, which would be kept with it and not be counted.
      this.charge(frame, 1).steps.push({ ...step, event: { ...step.event, body: new Uint8Array(frame.body) } });
    } else this.charge(frame, Math.max(1, step.covered.length)).steps.push(step);
  }

  stepsOf(frame: Frame): readonly Step[] {
    return this.find(frame).steps;
  }

  /** Ends it, and gives what it held. */
  close(frame: Frame): Step[] {
    const { steps, frames, bytes } = this.find(frame);
    this.open.delete(frame.headers.get('transaction')!);
    this.frames -= frames;
    this.bytes -= bytes;
    return steps;
  }

  /** What they all hold, for a connection that ends. */
  abandon(): Step[] {
    const steps = [...this.open.values()].flatMap((transaction) => transaction.steps);
    this.open.clear();
    return steps;
  }

  private find(frame: Frame): Transaction {
    const id = requiredHeader(frame, 'transaction');
    const transaction = this.open.get(id);
    if (!transaction) throw new NotFoundError(`The transaction ${quote(id)} is not open. Send BEGIN first.`);
    return transaction;
  }

  private charge(frame: Frame, frames: number): Transaction {
    const transaction = this.find(frame);
    const { maxTransactionFrames, maxTransactionBytes } = this.settings;
    transaction.frames += frames;
    transaction.bytes += frame.size;
    if ((this.frames += frames) <= maxTransactionFrames && (this.bytes += frame.size) <= maxTransactionBytes)
      return transaction;
    throw new LimitError(
      `Open transactions can hold ${maxTransactionFrames} frames and ${maxTransactionBytes} bytes at most. Commit sooner.`,
    );
  }
}
