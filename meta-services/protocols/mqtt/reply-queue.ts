/** Called with the disk's refusal, if what it waited for was not saved. */
export type Reply = (error: unknown) => void;

interface Batch {
  readonly saved: Promise<void> | undefined;
  readonly replies: Reply[];
  outcome?: { error: unknown };
}

/** Keeps a client's acknowledgements in order while some of them wait for the disk: [MQTT-4.6.0-2], [MQTT-4.6.0-3]. */
export class ReplyQueue {
  size = 0;
  private readonly batches: Batch[] = [];

  /** @param run Runs replies that have waited. */
  constructor(private readonly run: (replies: () => void) => void) {}

  add(saved: Promise<void> | undefined, reply: Reply): void {
    this.size++;
    const last = this.batches.at(-1);
    // The writes of one commit share one promise, so a burst costs one callback.
    if (last && last.saved === saved) return void last.replies.push(reply);
    const batch: Batch = { saved, replies: [reply] };
    this.batches.push(batch);
    const settle = (error?: unknown): void => {
      batch.outcome = { error };
      this.run(() => this.flush());
    };
    Promise.resolve(saved).then(() => settle(), settle);
  }

  private flush(): void {
    while (this.batches[0]?.outcome) {
      const { replies, outcome } = this.batches.shift()!;
      this.size -= replies.length;
      for (const reply of replies) reply(outcome!.error);
    }
  }
}
