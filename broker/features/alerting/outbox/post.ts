import { InputError, SendError, Signal, formatDuration, messageOf } from '../../../../sdk/internal.ts';
import type { Answer, Channel, Message } from '../../../../sdk/internal.ts';
import { Hosts } from './hosts.ts';
import { Messages, type Outgoing } from './messages.ts';
import type { OutboxParts } from './parts.ts';
import type { Failure } from './route.ts';
import { Throttle } from './throttle.ts';

const USUAL_CONCURRENCY = 8;
/** Channels have shorter limits of their own. This one is for a channel that never answers at all. */
const LONGEST_SEND = 300_000;

export type Outcome = 'sent' | 'failed' | 'refused';

/** What came of one attempt. `answer` is in the channel's words. */
export type Attempted = { answer: string } & (
  | { outcome: 'sent'; reference: string | undefined }
  | { outcome: 'failed' | 'refused'; after: number }
);

export interface Pace {
  concurrency: number;
  rate?: number | undefined;
}

export const USUAL_PACE: Pace = { concurrency: USUAL_CONCURRENCY };

export function failureOf(error: unknown): Failure {
  return error instanceof SendError ? error : { retry: !(error instanceof InputError) };
}

/** Hands messages to the channels, and knows how fast each may be sent to. */
export class Post {
  throttle = new Throttle();
  readonly hosts = new Hosts();
  /** How many sends ended each way, by channel. */
  readonly outcomes = new Map<string, Record<Outcome, number>>();
  /** Emitted after each attempt. */
  readonly answered = new Signal<{ channel: string; lane: string; outcome: Outcome; subscription: string | null }>();
  isAborted = false;
  private readonly messages: Messages;
  /** What gives each send up, and when it began. */
  private readonly underWay = new Map<(reason: Error) => void, number>();

  constructor(private readonly parts: OutboxParts) {
    this.messages = new Messages(parts);
  }

  paceOf(channel: string): Pace {
    const { concurrency = USUAL_CONCURRENCY, rate } = this.parts.channels.find(channel) ?? {};
    return { concurrency, rate };
  }

  send(channel: Channel, message: Message): Promise<Answer> {
    return this.attend((signal) => channel.send(message, signal));
  }

  /** It ends even if the work never does. */
  attend<Result>(work: (signal: AbortSignal) => Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const giveUp = (reason: Error): void => {
        this.underWay.delete(giveUp);
        reject(reason);
        controller.abort(reason);
      };
      const result = Promise.resolve(work(controller.signal));
      this.underWay.set(giveUp, this.parts.now());
      void result.then(resolve, reject).then(() => this.underWay.delete(giveUp));
    });
  }

  /** Makes the message, notes its words in the delivery, and sends it. Gives nothing if the broker stops first. */
  async attempt(outgoing: Outgoing): Promise<Attempted | undefined> {
    const { parts, outcomes } = this;
    const { note, lane, subscription } = outgoing.delivery;
    const step = note.route[0]!;
    const attempted = await this.makeAndSend(outgoing).catch((error: unknown): Attempted => {
      const { retry, after } = failureOf(error);
      return {
        outcome: retry ? 'failed' : 'refused',
        answer: messageOf(error),
        after: Number.isFinite(after) ? after! : 0,
      };
    });
    if (!attempted || (this.isAborted && attempted.outcome !== 'sent')) return undefined;
    const [{ channel }, { outcome }] = [step, attempted];
    if ('after' in attempted && attempted.after > 0) this.throttle.pause(step, parts.now() + attempted.after);
    if (!outcomes.has(channel)) outcomes.set(channel, { sent: 0, failed: 0, refused: 0 });
    outcomes.get(channel)![outcome]++;
    this.answered.emit({ channel, lane: lane!, outcome, subscription });
    return attempted;
  }

  /** After the clock was set. */
  forgetTimes(): void {
    this.throttle = new Throttle();
    for (const giveUp of this.underWay.keys()) this.underWay.set(giveUp, this.parts.now());
  }

  sweep(now: number): void {
    this.throttle.sweep(now);
    for (const [giveUp, began] of this.underWay)
      if (now - began >= LONGEST_SEND)
        giveUp(new Error(`The channel gave no answer in ${formatDuration(LONGEST_SEND)}.`));
  }

  /** What is under way stays due, and is sent again at the next start. */
  abort(): void {
    this.isAborted = true;
    for (const giveUp of this.underWay.keys()) giveUp(new Error('The broker is stopping.'));
  }

  private async makeAndSend(outgoing: Outgoing): Promise<Attempted | undefined> {
    const { channels, businesses, latencies, now } = this.parts;
    const { note, business, time } = outgoing.delivery;
    const labels = { channel: note.route[0]!.channel };
    const channel = channels.find(labels.channel);
    if (!channel) throw new Error(`The service ${channels.idOf(labels.channel)} is not running.`);
    const message = await this.messages.make(outgoing, businesses.get(business), channel);
    if (this.isAborted) return undefined;
    const answer = (await this.send(channel, message).finally(latencies.send.startTimer(labels))) as Answer | undefined;
    latencies.delay.observe(labels, (now() - time) / 1000);
    const reference = answer?.reference === undefined ? undefined : String(answer.reference);
    return { outcome: 'sent', answer: String(answer?.text ?? 'Sent'), reference };
  }
}
