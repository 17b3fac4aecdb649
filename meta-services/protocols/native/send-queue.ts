import { stringifyJson, type MessageFields } from '../../../sdk/internal.ts';
import type { Settings } from './settings.ts';
import type { Writer } from './writer.ts';

const MAX_UNREAD_ANSWER_BYTES = 2 ** 20;

interface Waiting {
  readonly text: string;
  readonly size: number;
  readonly isAnswer: boolean;
  next?: Waiting;
}

/** What waits for a client that reads slowly, in order. Past the bounds the oldest are dropped, but never an answer. */
export class SendQueue {
  private first: Waiting | undefined;
  private last: Waiting | undefined;
  private count = 0;
  private bytes = 0;
  private answerBytes = 0;
  /** Of answers that were the oldest at a bound, and so were written though the connection was busy. */
  private forcedBytes = 0;
  private untoldDrops = 0;

  constructor(
    private readonly writer: Writer,
    private readonly bounds: Pick<Settings, 'maxBacklogMessages' | 'maxBacklogBytes'>,
    private readonly dropped: () => void,
  ) {}

  /** While this is so, take no more requests. */
  get isFull(): boolean {
    return this.answerBytes + this.forcedBytes > MAX_UNREAD_ANSWER_BYTES;
  }

  add(message: MessageFields, isAnswer: boolean): void {
    const { writer, bounds } = this;
    const text = stringifyJson(message);
    if (!this.first && !writer.isBusy) return writer.write(text);
    const waiting = { text, size: Buffer.byteLength(text), isAnswer };
    if (this.last) this.last.next = waiting;
    else this.first = waiting;
    this.last = waiting;
    this.tally(waiting, 1);
    while (this.count > bounds.maxBacklogMessages || this.bytes > bounds.maxBacklogBytes) this.giveUp(this.shift());
  }

  drain(): void {
    const { writer } = this;
    this.forcedBytes = 0;
    if (this.untoldDrops) writer.write(stringifyJson({ type: 'dropped', count: this.untoldDrops }));
    this.untoldDrops = 0;
    while (this.first && !writer.isBusy) writer.write(this.shift().text);
  }

  /** For a connection that is about to close. */
  flushAnswers(): void {
    while (this.first) this.giveUp(this.shift());
  }

  private giveUp({ text, size, isAnswer }: Waiting): void {
    if (isAnswer) {
      this.forcedBytes += size;
      this.writer.write(text);
    } else {
      this.untoldDrops++;
      this.dropped();
    }
  }

  private shift(): Waiting {
    const waiting = this.first!;
    this.first = waiting.next;
    if (!this.first) this.last = undefined;
    this.tally(waiting, -1);
    return waiting;
  }

  private tally({ size, isAnswer }: Waiting, sign: 1 | -1): void {
    if (isAnswer) this.answerBytes += sign * size;
    else [this.count, this.bytes] = [this.count + sign, this.bytes + sign * size];
  }
}
