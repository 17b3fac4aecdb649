import type { Choice, QuietHours } from '../../../../sdk/internal.ts';
import { digestOf } from '../../../../sdk/node/digest.ts';

/** Where a message can go. */
export interface Destination {
  channel: string;
  to: string;
  trusted?: true;
  /** Its channel was stopped, so it is as it was written. */
  unchecked?: true;
}

/** A recipient as it is stored. It is never changed in place, so whoever holds one sees it whole. */
export interface Person {
  readonly id: string;
  readonly name: string;
  readonly addresses: readonly Destination[];
  /** Those that the recipient has added, and that get nothing until they are confirmed. */
  readonly unconfirmed?: readonly Destination[] | undefined;
  readonly use: 'first' | 'all';
  readonly zone: string | null;
  readonly quiet: QuietHours | null;
  readonly groups: readonly string[];
  readonly choices: readonly Choice[];
  /** The topics that the account which set its addresses may read, unless that is all of them. */
  readonly clearance?: readonly string[] | undefined;
  /** Goes into the signature of its links, so a new one revokes them. 0 for one who is not stored here. */
  readonly linkKey: number;
}

const NONE = Object.freeze([]);

export function newPerson(id: string, linkKey = 0, addresses: readonly Destination[] = NONE): Person {
  return { id, name: '', addresses, use: 'first', zone: null, quiet: null, groups: NONE, choices: NONE, linkKey };
}

/** The same for every spelling of a phone number or an e-mail address that a person might stop. */
export function addressKey({ channel, to }: Destination): string {
  if (/^[+\d\s().-]+$/.test(to)) return `${channel} ${to.replace(/\D/g, '')}`;
  return `${channel} ${to.includes('/') ? to : to.toLowerCase()}`;
}

/** Stands for an address in what outlives its recipient. */
export const digestOfAddress = (address: Destination): string => digestOf(addressKey(address));

export const allAddressesOf = ({ addresses, unconfirmed = [] }: Person): Destination[] => [
  ...addresses,
  ...unconfirmed,
];

/** Whoever has a webhook's URL can post to it, so of each URL in the text only the host is left. */
export const hideUrls = (text: string): string => text.replace(/:\/\/(?:[^\s/?#]*@)?([^\s/?#]*)\S*/g, '://$1/…');

export const withUrlHidden = <Address extends { to: string }>(address: Address): Address => ({
  ...address,
  to: hideUrls(address.to),
});

export const sameAddress = (a: Destination, b: Destination): boolean =>
  a.channel === b.channel && (a.to === b.to || addressKey(a) === addressKey(b));

/** What a change to a recipient would involve. */
export interface RecipientTouch {
  id: string;
  groups?: readonly string[] | undefined;
  choices?: readonly { offer: number }[] | undefined;
  addresses?: readonly Destination[] | undefined;
}
