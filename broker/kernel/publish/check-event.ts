import {
  InputError,
  MAX_ID_LENGTH,
  TooLargeError,
  quote,
  topicFault,
  type EventInit,
  type Limits,
} from '../../../sdk/internal.ts';

const MAX_KNOWN_TOPICS = 100_000;
/** What a `Date` can hold, less room for any duration to be added. */
const LATEST = 8e15;

/** Refuses an event that breaks a rule or a limit, whichever protocol it came by. */
export class EventCheck {
  /** Topics that were found sound. A publisher sends the same few again and again. */
  private readonly sound = new Set<string>();

  constructor(private readonly limits: Readonly<Limits>) {}

  check({ topic, body, id, time, priority, expires }: EventInit): void {
    if (!this.sound.has(topic)) this.checkTopic(topic);
    const { maxEventBytes } = this.limits;
    if (body && body.length > maxEventBytes) {
      throw new TooLargeError(
        `The body has ${body.length} bytes, and the limit is ${maxEventBytes}. Send a smaller one.`,
      );
    }
    if (priority !== undefined && !(Number.isInteger(priority) && priority >= 0 && priority <= 9)) {
      throw new InputError(`The priority is ${priority}. Give a whole number from 0 to 9.`);
    }
    if (id !== undefined && id.length > MAX_ID_LENGTH)
      throw new InputError(`The id is longer than ${MAX_ID_LENGTH} characters. Shorten it.`);
    if (!(Math.abs(time ?? 0) < LATEST))
      throw new InputError(`The time ${time} is out of range. Give epoch milliseconds.`);
    if (expires !== Infinity && !(Math.abs(expires ?? 0) < LATEST))
      throw new InputError(`The expiry ${expires} is out of range. Give epoch milliseconds.`);
  }

  private checkTopic(topic: string): void {
    const fault = topicFault(topic);
    if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
    if (this.sound.size >= MAX_KNOWN_TOPICS) this.sound.clear();
    this.sound.add(topic);
  }
}
