import { TocsinError, messageOf, type Match } from './api/index.ts';
import type { Provenance } from '../engine/contracts/provenance.ts';

/** Where a person can act on a message. Each is a whole URL. */
export interface MessageLinks {
  readonly acknowledge?: string;
  /** A POST to it unsubscribes at once, as RFC 8058 asks. A GET only asks, since mail scanners follow links. */
  readonly unsubscribe?: string;
  readonly preferences?: string;
}

/** Words for one address. */
export interface Message {
  /** The same on each repeat, so that the far side can tell one. */
  readonly id: string;
  /** As the channel's `address` gave it. */
  readonly to: string;
  /** An admin set the address. Any other must not lead into the broker's own network. */
  readonly trusted: boolean;
  /** Plain text, with nothing escaped. A channel that has no place for a title, such as SMS, sends only the text. */
  readonly title: string;
  /** In the channel's own markup: each value in it has been through the channel's `escape`. */
  readonly text: string;
  /** Only for a channel that takes it. Each value in it is escaped as HTML. */
  readonly html?: string;
  /** 0 to 9, as an event's. */
  readonly priority: number;
  /** Absent for a reply or a test. For a digest, the newest. */
  readonly match?: Match;
  /** For the end of an alarm that is no recovery: why it has ended, such as that its subscription was deleted. */
  readonly reason?: string;
  /** What its words were made from. A channel that publishes them as an event gives the event this. */
  readonly provenance?: Provenance;
  /** For a digest: how many matches it stands for. */
  readonly count?: number;
  readonly links?: MessageLinks;
}

/** What the far side said when it took a message. */
export interface Answer {
  /** One line for the delivery log. */
  readonly text: string;
  /** The far side's own id for the message, which a later {@link Receipt} names. */
  readonly reference?: string;
}

/** A send that failed. Whatever else a channel throws counts as worth a retry. */
export class SendError extends TocsinError {
  override readonly status = 502;
  override readonly title = 'Not sent';
  /** Whether the same message to the same address may get through later. */
  readonly retry: boolean;
  /** How many milliseconds the far side asked for before that. */
  readonly after: number | undefined;

  constructor(detail: string, { retry, after }: { retry: boolean; after?: number }) {
    super(detail);
    this.retry = retry;
    this.after = after;
  }
}

/** Reads an address at the time of sending. If it is wrong by then, no retry would help. */
export function forSending<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new SendError(messageOf(error), { retry: false });
  }
}

/** A channel only sends. Queues, retries, digests and templates are the broker's. */
export interface Channel {
  /** Throws a {@link SendError}. Gives up soon after `signal` is aborted. */
  send(message: Message, signal: AbortSignal): Answer | Promise<Answer>;
  /** The one spelling of an address, which it gives back unchanged. Throws an `InputError` that says what is wrong. */
  address?(written: string): string;
  /** Makes a value mean only itself in a message's `text` to that address. Without this, the text is plain. */
  escape?(value: string, to: string): string;
  /**
   * Names a queue for the address, where a channel has a few far sides and a dead one must not hold up the others. Any
   * text may be given, and it never throws.
   */
  queueOf?(to: string): string | undefined;
  /**
   * Each address is one person's, as a mailbox or a phone is, and no room or topic that others read. Only then is it
   * sent the links that manage a recipient.
   */
  readonly personal?: boolean;
  /** Whether it takes a message's `html`. */
  readonly html?: boolean;
  /** It sends only the text, so the broker's plain words put the title there too. */
  readonly textOnly?: boolean;
  /** The most messages a second. Without this, any number. */
  readonly rate?: number;
  /** The most sends that should be under way at once, from each queue. */
  readonly concurrency?: number;
}

/** Channels publish each {@link Incoming} here. No client may publish under `$tocsin/`. */
export const INCOMING_TOPIC = '$tocsin/incoming';

/** A text that a person sent. */
export type Incoming = {
  /** The channel's name, such as `sms`. */
  channel: string;
  /** The person's address, spelt as the channel's `address` spells it. */
  from: string;
  /** The number that they wrote to. */
  to: string;
  text: string;
};

/** Channels publish each {@link Receipt} here. */
export const RECEIPT_TOPIC = '$tocsin/receipt';

/** What became of a message in the end. One may come twice, or for a message that nobody remembers. */
export type Receipt = {
  channel: string;
  /** As in the {@link Answer}. */
  reference: string;
  delivered: boolean;
  /** The far side's words. */
  text: string;
};
