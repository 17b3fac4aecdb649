import type { Reply } from '../outbox/delivery.ts';
import { TocsinError, messageOf, type Incoming } from '../../../../sdk/internal.ts';
import { help, offersFor, readCommand, start, stop, subscribe, type Command, type Text } from './commands.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { addressKey } from '../people/person.ts';

const LONGEST_REPLY = 450;
/** Past this in a minute a sender gets no reply, so that two machines cannot talk for ever. */
const REPLIES_A_MINUTE = 10;
const MAX_SENDERS = 100_000;

/** Obeys and answers the texts that channels bring in. */
export class Texts {
  private readonly replies = new Map<string, number>();
  private minute = NaN;

  constructor(private readonly alerting: Alerting) {}

  /** But for ACK, all that it changes is written in this turn, so a channel that waits for the disk loses none. */
  receive({ channel, from, to, text }: Incoming): void {
    const { alerting } = this;
    const address = { channel, to: from };
    const { command, words } = readCommand(text);
    const texts = alerting.businesses
      .textedOn(to)
      .map((business): Text => ({ alerting, business, address, words, person: business.ownersOf(address)[0] }));
    for (const each of meantBy(texts, command)) {
      const answer = (reply: string | Reply): void =>
        this.reply(each, typeof reply === 'string' ? { text: reply.slice(0, LONGEST_REPLY) } : reply);
      const fail = (error: unknown): void =>
        error instanceof TocsinError
          ? answer(error.message)
          : alerting.log.error(`A text could not be obeyed: ${messageOf(error)}`);
      try {
        const reply = command
          ? command(each)
          : 'That is not a command. Text HELP for help, or STOP to end all messages.';
        if (reply instanceof Promise) reply.then(answer, fail);
        else if (command || !each.business.isStopped(address)) answer(reply);
      } catch (error) {
        fail(error);
      }
    }
    // Where businesses share a number, one that knows the sender only from its own system must stop too.
    if (command === stop || command === start) for (const each of texts) void command(each);
  }

  private reply({ business, address }: Text, reply: Reply): void {
    const { outbox, counters, now } = this.alerting;
    const minute = Math.floor(now() / 60_000);
    if (minute !== this.minute) this.replies.clear();
    this.minute = minute;
    const key = addressKey(address);
    const count = (this.replies.get(key) ?? 0) + 1;
    if (count > REPLIES_A_MINUTE || this.replies.size >= MAX_SENDERS) return counters.texts_unanswered.add();
    this.replies.set(key, count);
    outbox.reply(business, business.ownersOf(address)[0]?.id ?? address.to, address, reply);
  }
}

/** Of the businesses that share the number: the one that has the offer, else those that know the sender. */
function meantBy(texts: Text[], command: Command | undefined): Text[] {
  const known = texts.filter(({ person }) => person);
  const offering = (text: Text): boolean => offersFor(text).some(({ number }) => String(number) === text.words[0]);
  const seller = command === subscribe || command === help ? [...known, ...texts].find(offering) : undefined;
  if (seller) return [seller];
  if (known.length) return command && command !== subscribe ? known : known.slice(0, 1);
  return [...texts.filter((text) => offersFor(text).length), ...texts].slice(0, 1);
}
