import { Sequencer } from './sequencer.ts';
import {
  InputError,
  SendError,
  Signal,
  formatDuration,
  messageOf,
  type Answer,
  type Channel,
  type Message,
} from '../../../../sdk/internal.ts';
import { channelOf, hostOf, noteAttempt, type Delivery } from './delivery.ts';
import { Hosts } from './hosts.ts';
import type { LaneWork } from './lane.ts';
import { Messages } from './messages.ts';
import type { OutboxParts } from './parts.ts';
import type { Receipts } from './receipts.ts';
import { REMOVED_RECIPIENT, afterFailure, drop, type Failure } from './route.ts';
import type * as Stages from './stages.ts';
import { Throttle } from './throttle.ts';

const USUAL_CONCURRENCY = 8;
/** Channels have shorter limits of their own. This one is for a channel that never answers at all. */
const LONGEST_SEND = 300_000;

export type Outcome = 'sent' | 'failed' | 'refused';

export function failureOf(error: unknown): Failure {
  return error instanceof SendError ? error : { retry: !(error instanceof InputError) };
}

/** Works through the channels' lanes, at each one's rate: passes a notification through its stages, and sends it. */
export class Sender {
  private throttle = new Throttle();
  /** How many sends ended each way, by channel. */
  readonly outcomes = new Map<string, Record<Outcome, number>>();
  /** Emitted after each attempt. */
  readonly answered = new Signal<{ channel: string; lane: string; outcome: Outcome; subscription: string | null }>();
  private readonly hosts = new Hosts();
  private readonly messages: Messages;
  private readonly sequencer: Sequencer;
  /** What gives each send up, and when it began. */
  private readonly underWay = new Map<(reason: Error) => void, number>();
  private stages: typeof Stages | undefined;
  private aborted = false;

  constructor(
    private readonly parts: OutboxParts,
    private readonly receipts: Receipts,
  ) {
    this.messages = new Messages(parts);
    this.sequencer = new Sequencer(parts.nextPosition());
  }

  workFor(lane: string): Omit<LaneWork<Delivery>, 'read'> {
    const { channels, now } = this.parts;
    const [name, host] = [channelOf(lane), hostOf(lane)];
    const concurrencyNow = (): number => channels.find(name)?.concurrency ?? USUAL_CONCURRENCY;
    return {
      handle: async (delivery) => {
        const { tries } = delivery.note;
        await this.hosts.during(host, () => this.handle(delivery));
        if (delivery.note.tries === tries) this.throttle.giveBack(name);
      },
      turn: () => this.throttle.turn(name, channels.find(name)?.rate, now()),
      // As many again are kept for addresses with nothing under way, so that one that hangs holds up no other.
      hasRoom: (running, retry) => this.hosts.hasRoom(host, (running ? 1 : 2) * concurrencyNow(), retry),
      pace() {
        const [concurrency, rate] = [concurrencyNow(), channels.find(name)?.rate ?? Infinity];
        // No more are read than go out in a second, so that something urgent is soon at the head.
        const page = Math.ceil(Math.min(1000, Math.max(4, Math.min(16 * concurrency, rate))));
        // A crash repeats the sends whose answers were not on disk, so only a few may be in that state.
        return { page, concurrency, unsaved: 4 * concurrency };
      },
    };
  }

  /** One send, which ends even if the channel never does. */
  send(channel: Channel, message: Message): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const giveUp = (reason: Error): void => {
        this.underWay.delete(giveUp);
        reject(reason);
        controller.abort(reason);
      };
      const answer = Promise.resolve(channel.send(message, controller.signal));
      this.underWay.set(giveUp, this.parts.now());
      void answer.then(resolve, reject).then(() => this.underWay.delete(giveUp));
    });
  }

  /** After the clock was set. */
  forgetTimes(): void {
    this.throttle = new Throttle();
    for (const giveUp of this.underWay.keys()) this.underWay.set(giveUp, this.parts.now());
  }

  sweep(now: number): void {
    this.throttle.sweep(now);
    this.sequencer.sweep(now);
    for (const [giveUp, began] of this.underWay)
      if (now - began >= LONGEST_SEND)
        giveUp(new Error(`The channel gave no answer in ${formatDuration(LONGEST_SEND)}.`));
  }

  /** What is under way stays due, and is sent again at the next start. */
  abort(): void {
    this.aborted = true;
    for (const giveUp of this.underWay.keys()) giveUp(new Error('The broker is stopping.'));
  }

  private count(channel: string, outcome: Outcome): void {
    if (!this.outcomes.has(channel)) this.outcomes.set(channel, { sent: 0, failed: 0, refused: 0 });
    this.outcomes.get(channel)![outcome]++;
  }

  private async handle(delivery: Delivery): Promise<void> {
    const { parts, throttle, sequencer } = this;
    const { passSendStages } = (this.stages ??= await import('./stages.ts'));
    const business = parts.businesses.find(delivery.business);
    if (!business) return void drop(parts, delivery, REMOVED_RECIPIENT);
    const items = await parts.items.of(delivery, parts.silencer.readsMatches(business, delivery.subscription ?? ''));
    await sequencer.inTurn(delivery, items, parts.now(), async () => {
      const clears = items.filter(({ match, tellsEnd }) => match.cleared && tellsEnd);
      const heard = await Promise.all(clears.map(({ match }) => parts.told.has(delivery, match)));
      const owed = new Set(clears.filter((_, at) => heard[at]));
      const person = delivery.note.stored && business.recipients.find(delivery.recipient);
      const turn = { parts, throttle, sequencer, business, person, delivery, items, owed };
      if (!passSendStages(turn)) return;
      const followed = turn.items.filter(({ tellsEnd }) => tellsEnd && delivery.note.offer === undefined);
      for (const { match } of followed) if (!match.cleared) parts.told.add(delivery, match, parts.now());
      const make = (channel: Channel): Promise<Message> =>
        this.messages.make(delivery, { business, person, channel }, turn.items);
      await this.attempt(delivery, delivery.lane!, make, () => {
        for (const { match } of followed) if (match.cleared) parts.told.delete(delivery, match);
      });
    });
  }

  private async attempt(
    delivery: Delivery,
    lane: string,
    make: (channel: Channel) => Promise<Message>,
    sent: () => void,
  ): Promise<void> {
    const { parts, throttle } = this;
    const { note } = delivery;
    const step = note.route[0]!;
    const tried = (outcome: Outcome, answer: string): void => {
      note.tries = (note.tries ?? 0) + 1;
      noteAttempt(note, parts.now(), outcome, answer);
      this.count(step.channel, outcome);
      this.answered.emit({ channel: step.channel, lane, outcome, subscription: delivery.subscription });
      if (throttle.answered(lane, outcome === 'failed', parts.now())) parts.deliveries.hurry(step.channel);
    };
    try {
      const channel = parts.channels.find(step.channel);
      if (!channel) throw new Error(`The service ${parts.channels.idOf(step.channel)} is not running.`);
      const message = await make(channel);
      if (this.aborted) return;
      const labels = { channel: step.channel };
      const answer = (await this.send(channel, message).finally(parts.latencies.send.startTimer(labels))) as
        | Answer
        | undefined;
      parts.latencies.delay.observe(labels, (parts.now() - delivery.time) / 1000);
      tried('sent', String(answer?.text ?? 'Sent'));
      const reference = answer?.reference === undefined ? undefined : String(answer.reference);
      parts.deliveries.update(delivery, 'sent', undefined, reference);
      sent();
      if (reference !== undefined) this.receipts.expect(step.channel, reference, delivery.position);
    } catch (error) {
      if (this.aborted) return;
      const failure = failureOf(error);
      note.firstTry ??= parts.now();
      tried(failure.retry ? 'failed' : 'refused', messageOf(error));
      const after = Number.isFinite(failure.after) ? failure.after! : 0;
      if (after > 0) throttle.pause(step, parts.now() + after);
      afterFailure(parts, delivery, { retry: failure.retry, after });
    }
  }
}
