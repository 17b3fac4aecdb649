import {
  LimitError,
  Signal,
  fromProblemDetails,
  stringifyJson,
  type Disposable,
  type EventFields,
  type Finding,
  type Forwarded,
} from '../../sdk/internal.ts';
import { ClosedError, ConnectionLostError } from '../connection.ts';
import { randomId, type Parts } from '../parts.ts';
import { deferred, type Deferred } from '../waiting.ts';
import type { StateStore } from './state-store.ts';

const BATCH_ITEMS = 1000;
/** What any broker takes in one message, whatever its limit on an event. */
const BATCH_BYTES = 60_000;
const RETRY_PAUSE = 1000;

/** An event, with the subscriptions that have seen it here; or what one of those found. */
export interface Item {
  event?: EventFields;
  detected?: string[];
  finding?: Finding;
}

export interface Entry {
  readonly n: number;
  item: Item;
  readonly size: number;
  /** Someone was known to want it when it was published. */
  isWanted?: boolean;
  answer?: Deferred<void>;
}

export interface SendQueueOptions {
  maxWaiting: number;
  maxWaitingBytes: number;
  /** Asked at the last moment. It may throw to refuse. */
  isWanted(entry: Entry): boolean;
}

const sizeOf = (item: Item): number => new TextEncoder().encode(stringifyJson(item)).length;

/**
 * What the broker has not yet taken, in order. Each item has a number that is stored before it is sent and never used
 * again, and the broker remembers the last that it took, so sending again after any crash repeats nothing.
 */
export class SendQueue implements Disposable {
  readonly stream: string;
  readonly entries: Entry[];
  readonly counts = { sent: 0, spared: 0, matches: 0, dropped: 0 };
  /** The first refusal that nobody has yet been told of by `flush`. */
  refusal: Error | undefined;
  private last: number;
  private stored: number;
  private bytes = 0;
  private isSending = false;
  private isOpen = true;
  private retry: Disposable | undefined;
  private readonly moved = new Signal();

  constructor(
    private readonly parts: Parts,
    private readonly stateStore: StateStore,
    private readonly options: SendQueueOptions,
  ) {
    const [{ stream, last } = { stream: randomId(), last: 0 }] = stateStore.take<{ stream: string; last: number }>(
      'stream',
    );
    [this.stream, this.last, this.stored] = [stream, last, last];
    this.entries = stateStore.take<Entry>('entry/').sort((a, b) => a.n - b.n);
    for (const { size } of this.entries) this.bytes += size;
    stateStore.collecting.listen(() => stateStore.put('stream', { stream, last: this.last }));
    parts.connection.changed.listen(() => {
      this.moved.emit();
      void this.send();
    });
  }

  /** Half full, or far ahead of a broker that is there. A publisher that waits for this never meets the bound. */
  get isCrowded(): boolean {
    const { maxWaiting, maxWaitingBytes } = this.options;
    const isMany =
      this.entries.length >= Math.min(maxWaiting / 2, 10 * BATCH_ITEMS) || this.bytes >= maxWaitingBytes / 2;
    return isMany && this.parts.connection.state === 'online';
  }

  /** For an event. What a detector finds cannot be refused, and may go a little past the bound. */
  refuseIfFull(): void {
    const { maxWaiting, maxWaitingBytes } = this.options;
    if (this.entries.length < maxWaiting && this.bytes < maxWaitingBytes) return;
    this.counts.dropped++;
    throw new LimitError(
      `${this.entries.length} events of ${this.bytes} bytes wait for the broker, which is the limit. Publish later, or raise maxWaiting and maxWaitingBytes.`,
    );
  }

  add(item: Item, size = sizeOf(item)): Entry {
    const entry = { n: ++this.last, item, size };
    this.entries.push(entry);
    this.bytes += size;
    this.rewrite(entry);
    return entry;
  }

  rewrite({ n, item, size }: Entry): void {
    this.stateStore.put(`entry/${n}`, { n, item, size });
  }

  /** Stores what has changed, and then sends it. */
  async commit(): Promise<void> {
    const { last } = this;
    try {
      await this.stateStore.commit();
    } catch (error) {
      this.tryLater();
      throw error;
    }
    this.stored = Math.max(this.stored, last);
    void this.send();
  }

  /** Resolves when the broker has taken or refused all that waits now. */
  drained(): Promise<void> {
    const { last } = this;
    return this.until(() => (this.entries[0]?.n ?? Infinity) > last);
  }

  /** Rejects if the client is closed first. */
  until(isSo: () => boolean): Promise<void> {
    const { promise, resolve, reject } = deferred();
    const look = (): void => {
      const { state, reason } = this.parts.connection;
      if (isSo()) resolve();
      else if (state === 'closed') reject(reason);
      else return;
      looking.dispose();
    };
    const looking = this.moved.listen(look);
    look();
    return promise;
  }

  dispose(): void {
    this.isOpen = false;
    this.retry?.dispose();
    for (const { answer } of this.entries) answer?.reject(this.parts.connection.reason);
  }

  private async send(): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    try {
      while (this.parts.connection.state === 'online' && (this.entries[0]?.n ?? Infinity) <= this.stored)
        await this.sendBatch();
    } catch (error) {
      if (!(error instanceof ConnectionLostError || error instanceof ClosedError)) this.parts.onError(error);
      if (this.parts.connection.state === 'online') this.tryLater();
    } finally {
      this.isSending = false;
    }
  }

  /** One at a time, so that a batch that is stopped half way is overtaken by none. */
  private async sendBatch(): Promise<void> {
    const { entries, counts } = this;
    const outcomes: ('sent' | 'spared' | Error)[] = [];
    const items: (Item & { n: number })[] = [];
    let bytes = 0;
    for (const entry of entries) {
      bytes += entry.size + 32;
      if (entry.n > this.stored || items.length >= BATCH_ITEMS || (items.length && bytes > BATCH_BYTES)) break;
      const outcome = this.judge(entry);
      outcomes.push(outcome);
      if (outcome === 'sent') items.push({ n: entry.n, ...entry.item });
      else bytes -= entry.size + 32;
    }
    const { refused, stopped }: Forwarded = items.length
      ? await this.parts.connection.requestNow<Forwarded>('proxy-forward', { stream: this.stream, items })
      : { refused: [] };
    const problems = new Map(refused.map(({ n, problem }) => [n, fromProblemDetails(problem)]));
    const done = entries.splice(0, stopped ? entries.findIndex(({ n }) => n === stopped.n) : outcomes.length);
    for (const [index, { n, item, size, answer }] of done.entries()) {
      const outcome = problems.get(n) ?? outcomes[index]!;
      this.bytes -= size;
      this.stateStore.delete(`entry/${n}`);
      if (outcome instanceof Error) this.refuse(outcome, answer);
      else if (item.event) counts[outcome]++;
      else if ('match' in item.finding!) counts.matches++;
      answer?.resolve();
    }
    // If this is lost they are only sent again, so it need not be waited for.
    if (this.isOpen) this.stateStore.commit().catch(() => undefined);
    this.moved.emit();
    this.parts.changed();
    if (stopped) throw fromProblemDetails(stopped.problem);
  }

  private judge(entry: Entry): 'sent' | 'spared' | Error {
    try {
      return this.options.isWanted(entry) ? 'sent' : 'spared';
    } catch (error) {
      return error as Error;
    }
  }

  private refuse(error: Error, answer: Entry['answer']): void {
    this.counts.dropped++;
    if (answer) return answer.reject(error);
    this.refusal ??= error;
    this.parts.onError(error);
  }

  private tryLater(): void {
    this.retry?.dispose();
    if (this.isOpen) this.retry = this.parts.clock.after(RETRY_PAUSE, () => void this.commit().catch(() => undefined));
  }
}
