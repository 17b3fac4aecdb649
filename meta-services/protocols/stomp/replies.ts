/** Beyond either, a client is sending faster than the disk writes, and is not read until that has caught up. */
const MAX_UNSAVED_BYTES = 8 * 2 ** 20;
const MAX_UNSAVED_FRAMES = 10_000;

/** The frames that one commit to the disk stands between and their receipts. */
interface Batch {
  readonly saved: Promise<void>;
  readonly receipts: string[];
  frames: number;
  bytes: number;
  isSaved: boolean;
}

export interface Answerer {
  confirm(receipt: string): void;
  /** `receipt` is the first that will never come. */
  refuse(error: unknown, receipt: string | undefined): void;
  /** Called after each commit. */
  progress(): void;
}

/** Sends receipts in the order of their frames, each once that frame and all before it are safe. */
export class Replies {
  private batches: Batch[] = [];
  private frames = 0;
  private bytes = 0;

  constructor(private readonly answerer: Answerer) {}

  get isIdle(): boolean {
    return !this.batches.length;
  }

  get isFull(): boolean {
    return this.bytes > MAX_UNSAVED_BYTES || this.frames > MAX_UNSAVED_FRAMES;
  }

  add(saved: Promise<void> | undefined, receipt: string | undefined, size: number): void {
    let batch = this.batches.at(-1);
    if (saved && saved !== batch?.saved) batch = this.await(saved);
    if (!batch) return receipt === undefined ? undefined : this.answerer.confirm(receipt);
    if (receipt !== undefined) batch.receipts.push(receipt);
    else if (!saved) return;
    batch.frames++;
    batch.bytes += size;
    this.frames++;
    this.bytes += size;
  }

  private await(saved: Promise<void>): Batch {
    const batch: Batch = { saved, receipts: [], frames: 0, bytes: 0, isSaved: false };
    this.batches.push(batch);
    saved.then(
      () => {
        batch.isSaved = true;
        this.confirmSaved();
      },
      (error) => {
        if (!this.batches.includes(batch)) return;
        const receipt = this.batches.find(({ receipts }) => receipts.length)?.receipts[0];
        this.batches = [];
        this.answerer.refuse(error, receipt);
      },
    );
    return batch;
  }

  private confirmSaved(): void {
    while (this.batches[0]?.isSaved) {
      const { receipts, frames, bytes } = this.batches.shift()!;
      this.frames -= frames;
      this.bytes -= bytes;
      for (const receipt of receipts) this.answerer.confirm(receipt);
    }
    this.answerer.progress();
  }
}
