import { deferred, type Deferred } from './waiting.ts';

export interface FeedOptions {
  /** Ends the feed. A loop over it then throws the signal's reason. */
  signal?: AbortSignal;
  /** How many may wait to be read. Past that the oldest are dropped. */
  capacity?: number;
}

/** What is pushed to a consumer, as an async iterator. Leaving a loop over it ends it. */
export class Feed<T> implements AsyncIterableIterator<T> {
  /** How many were lost because they were not read in time. */
  dropped = 0;
  isOpen = true;
  private items: T[] = [];
  private first = 0;
  private failure: { reason: unknown } | undefined;
  private readonly readers: Deferred<IteratorResult<T, undefined>>[] = [];
  private readonly endings: (() => void)[] = [];

  constructor(private readonly options: FeedOptions = {}) {
    const { signal } = options;
    signal?.throwIfAborted();
    const abort = (): void => {
      this.clear();
      this.fail(signal!.reason);
    };
    signal?.addEventListener('abort', abort);
    this.onEnd(() => signal?.removeEventListener('abort', abort));
  }

  /** How many wait to be read. */
  get size(): number {
    return this.items.length - this.first;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    const reader = deferred<IteratorResult<T, undefined>>();
    this.readers.push(reader);
    this.serve();
    return reader.promise;
  }

  return(): Promise<IteratorResult<T, undefined>> {
    this.clear();
    this.close();
    return Promise.resolve({ done: true, value: undefined });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  /** Nothing more comes. What waits can still be read. */
  close(): void {
    this.isOpen = false;
    for (const ending of this.endings.splice(0)) ending();
    this.serve();
  }

  /** @internal */
  push(item: T): void {
    if (!this.isOpen) return;
    this.items.push(item);
    this.serve();
    if (this.size <= (this.options.capacity ?? 100_000)) return;
    this.shift();
    this.dropped++;
  }

  /** @internal */
  fail(reason: unknown): void {
    if (this.isOpen) this.failure = { reason };
    this.close();
  }

  /** @internal */
  onEnd(ending: () => void): void {
    if (this.isOpen) this.endings.push(ending);
    else ending();
  }

  private serve(): void {
    while (this.readers.length && (this.size || !this.isOpen)) {
      const reader = this.readers.shift()!;
      if (this.size) reader.resolve({ done: false, value: this.shift() });
      else if (this.failure) reader.reject(this.failure.reason);
      else reader.resolve({ done: true, value: undefined });
    }
  }

  /** An array's own `shift` copies all that is left once the array is large. */
  private shift(): T {
    const item = this.items[this.first++]!;
    if (this.first * 2 >= this.items.length) [this.items, this.first] = [this.items.slice(this.first), 0];
    return item;
  }

  private clear(): void {
    [this.items, this.first] = [[], 0];
  }
}
