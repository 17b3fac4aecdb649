import {
  stringifyJson,
  type BrokerContext,
  type Consumer,
  type Consumption,
  type Delivery,
  type MessageFields,
  type Queue,
} from '../../../sdk/internal.ts';
import type { Settings } from './settings.ts';
import type { Writer } from './writer.ts';

const MAX_UNREAD_ANSWER_BYTES = 2 ** 20;
const KIND = 'native-backlog';
const decoder = new TextDecoder();

/** What must reach the client in its place among the other messages: an answer, or the news of a gap. */
interface Answer {
  readonly text: string;
  /** The number of the last unasked message before it. */
  readonly after: number;
  /** For the news of a gap, how many it lacks. */
  drops?: number;
  next?: Answer;
}

/**
 * What waits for a client that reads slowly, in order. Unasked messages wait in a queue, which spills to disk and at
 * last drops them. Answers wait beside it, and are never dropped.
 */
export class SendQueue implements Consumer {
  private backlog: { queue: Queue; consumption: Consumption } | undefined;
  private first: Answer | undefined;
  private last: Answer | undefined;
  private answerBytes = 0;
  private queued = 0;
  private delivered = 0;

  /**
   * @param name Tells its queue from that of every other connection.
   * @param freed Called when events from the disk have made way for answers, so that it is no longer full.
   */
  constructor(
    private readonly context: BrokerContext<Settings>,
    private readonly name: string,
    private readonly writer: Writer,
    private readonly dropped: (count: number) => void,
    private readonly freed: () => void,
  ) {}

  /** While this is so, take no more requests. */
  get isFull(): boolean {
    return this.answerBytes > MAX_UNREAD_ANSWER_BYTES;
  }

  answer(message: MessageFields): void {
    const text = stringifyJson(message);
    if (this.isClear) this.writer.write(text);
    else this.hold({ text, after: this.queued });
  }

  send(message: MessageFields): void {
    const text = stringifyJson(message);
    if (this.isClear) return this.writer.write(text);
    const { queue } = (this.backlog ??= this.open());
    const event = this.context.broker.createEvent({ topic: KIND, source: this.name, body: Buffer.from(text) });
    queue.add(event, ++this.queued);
  }

  isReady(): boolean {
    return !this.writer.isBusy && !(this.first && this.first.after <= this.delivered);
  }

  deliver(delivery: Delivery): void {
    this.delivered = delivery.note as number;
    delivery.acknowledge();
    this.writer.write(decoder.decode(delivery.event.body));
    const wasFull = this.isFull;
    this.writeAnswers();
    if (wasFull && !this.isFull) this.freed();
  }

  drain(): void {
    this.writeAnswers();
    this.backlog?.consumption.wake();
  }

  /** For a connection that is about to close: only the answers still go. */
  close(): void {
    const queue = this.backlog?.queue;
    if (queue?.size) this.dropped(queue.size);
    queue?.destroy();
    while (this.first) this.writer.write(this.shift());
  }

  private get isClear(): boolean {
    return !this.first && !this.backlog?.queue.size && !this.writer.isBusy;
  }

  private open(): NonNullable<SendQueue['backlog']> {
    const { maxBacklogMessages: maxEvents, maxBacklogBytes: maxBytes } = this.context.settings;
    const queue = this.context.broker.openQueue({
      ...{ kind: KIND, name: this.name, durable: false, maxEvents, maxBytes, whenFull: 'drop-newest' },
      spills: () => true,
      dropped: () => this.noteDrop(),
    });
    return { queue, consumption: queue.consume(this) };
  }

  private noteDrop(): void {
    // Its number is free again, so that what comes after the gap does not wait for it.
    const after = --this.queued;
    if (!this.last?.drops || this.last.after !== after) this.hold({ text: '', after, drops: 0 });
    this.last!.drops!++;
    this.dropped(1);
    this.writeAnswers();
  }

  private hold(answer: Answer): void {
    if (this.last) this.last.next = answer;
    else this.first = answer;
    this.last = answer;
    this.answerBytes += answer.text.length;
  }

  private writeAnswers(): void {
    const { writer, backlog } = this;
    while (this.first && !writer.isBusy && (this.first.after <= this.delivered || !backlog?.queue.size))
      writer.write(this.shift());
  }

  private shift(): string {
    const { text, drops, next } = this.first!;
    this.first = next;
    if (!next) this.last = undefined;
    this.answerBytes -= text.length;
    return drops ? stringifyJson({ type: 'dropped', count: drops }) : text;
  }
}
