const MAX_UNSAVED_BYTES = 8 * 2 ** 20;

/** Counts what is on its way to the disk. A sender of records waits for no answer, so nothing else would bound that. */
export class Unsaved {
  private bytes = 0;

  get isFull(): boolean {
    return this.bytes > MAX_UNSAVED_BYTES;
  }

  /** The result settles as `saved` does, once the bytes no longer count. */
  add(saved: Promise<void>, bytes: number): Promise<void> {
    this.bytes += bytes;
    return saved.finally(() => (this.bytes -= bytes));
  }
}
