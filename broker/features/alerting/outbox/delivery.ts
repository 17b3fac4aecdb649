/** One notification, as the outbox and the delivery log hold it. */
import type { DeliveryState, ParameterValues, Provenance } from '../../../../sdk/internal.ts';
import type { Attempt } from '../api/index.ts';
import { withoutTokens } from '../people/links.ts';
import type { Destination } from '../people/person.ts';
import type { FanOutNote } from './jobs.ts';
import type { Due } from './lane.ts';

const MAX_ATTEMPTS_KEPT = 50;
export const LONGEST_ANSWER = 500;
/** A web server's addresses are spread over this many lanes, so that one that hangs holds up hardly any other. */
const WEB_LANES = 4093;
/** What is urgent is written as having been due this long, which puts it at the head of its lane. */
export const HEAD_START = 365 * 86_400_000;

/** An address, and how it has fared with one notification. */
export interface Step extends Destination {
  tries?: number;
  refused?: true;
  notBefore?: number;
}

export interface DeliveryNote {
  kind: 'match' | 'reply' | 'test';
  /** The addresses, with the one that is being tried first. */
  route: Step[];
  /** The recipient is one of the business's, and is looked at again before each try. */
  stored?: true | undefined;
  match?: string;
  /** Its matches are rows of `digest_items`, and its `alert` is the last of them. */
  isDigest?: true | undefined;
  /** The name in its `<send>`. */
  via?: string | undefined;
  /** Its channel, if its recipient gets one at each of their addresses. */
  alone?: string | undefined;
  /** What it is held for, other than a digest's time. It is looked at again when that changes. */
  waitsFor?: 'quiet' | 'silence' | undefined;
  /** Someone has sent it again by hand, which outranks a mute and an earlier answer. */
  isResent?: true | undefined;
  template?: string | undefined;
  offer?: number | undefined;
  values?: ParameterValues | undefined;
  urgent?: true | undefined;
  /** Its recipient gets only the key and the fields, which the match shares. */
  redacted?: true | undefined;
  /** Of a recipient who is not stored. */
  name?: string | undefined;
  zone?: string | undefined;
  /** For a reply, what is to be said. For the rest, the start of what was. */
  title?: string;
  text?: string;
  /** A reply that ends with the link to the recipient's page, which is made only as it is sent. */
  withLink?: true | undefined;
  /** A reply that ends with a link to confirm its address, which works until then. */
  confirmBy?: number | undefined;
  firstTry?: number | undefined;
  tries?: number;
  attempts?: (Omit<Attempt, 'time'> & { time: number })[];
  /** It stands for a `<send>` that found nobody, and sending it again makes that again. */
  job?: FanOutNote;
}

export type Reply = Required<Pick<DeliveryNote, 'text'>> &
  Pick<DeliveryNote, 'withLink' | 'confirmBy'> &
  Partial<Pick<Delivery, 'provenance'>>;

/** One notification: its place in the outbox while it has a lane, and its entry in the delivery log from then on. */
export interface Delivery extends Due {
  business: string;
  recipient: string;
  subscription: string | null;
  alert: number | null;
  time: number;
  state: DeliveryState;
  channel: string;
  lane: string | null;
  count: number;
  provenance: Provenance;
  note: DeliveryNote;
}

/** Without a `provenance`, it has that of its match. */
export type NewDelivery = Pick<Delivery, 'business' | 'recipient' | 'subscription' | 'alert' | 'state' | 'note'> &
  Partial<Pick<Delivery, 'provenance'>>;

/** An address may hold a secret, so a lane is named by a number. */
const spread = (text: string): number =>
  [...text].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % WEB_LANES, 0);

/** `queue` is the one that the channel names for the address, if it does. */
export function laneOf({ channel, to }: Destination, queue: string | undefined): string {
  if (queue !== undefined) return `${channel} =${queue}`;
  const host = /https?:\/\/([^/?#]*)/i.exec(to)?.[1];
  return host === undefined ? channel : `${channel} ${spread(host)} ${spread(to)}`;
}

/** What the lanes of one web server have in common. Any other lane is its own. */
export const hostOf = (lane: string): string => lane.replace(/^(\S+ \d+) \d+$/, '$1');

export const channelOf = (lane: string): string => lane.split(' ')[0]!;

export function noteAttempt(note: DeliveryNote, time: number, outcome: Attempt['outcome'], answer: string): void {
  const { channel = '', to = '' } = note.route[0] ?? {};
  note.attempts = [
    ...(note.attempts ?? []).slice(1 - MAX_ATTEMPTS_KEPT),
    { time, channel, to, outcome, answer: withoutTokens(answer).slice(0, LONGEST_ANSWER) },
  ];
}
