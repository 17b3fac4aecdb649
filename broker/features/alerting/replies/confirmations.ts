/** An address that recipients add themselves gets one kind of message, until whoever reads it there has said yes. */
import { ConflictError, LimitError } from '../../../../sdk/internal.ts';
import { MAX_ADDRESSES } from '../people/addresses.ts';
import type { Business } from '../people/business.ts';
import type { Alerting } from '../outbox/alerting.ts';
import type { Cause } from '../people/people.ts';
import { digestOfAddress, sameAddress, type Destination, type Person } from '../people/person.ts';

const DAY = 86_400_000;
/** How many are sent in a day, so that a recipient's page cannot be used to pester others. */
const PER_ADDRESS = 3;
const PER_RECIPIENT = 10;

/** Or its owner's texts would be taken for this recipient's, who could also undo their STOP. */
function refuseOthers(business: Business, { id }: Person, address: Destination): void {
  if (business.isStopped(address) || business.ownersOf(address).some((owner) => owner.id !== id))
    throw new ConflictError(`Ask ${business.title} to add that address.`);
}

/** Each message takes one of a few marks for a day. They are stored, so a restart gives no more. */
function freeMark({ marks }: Business, whose: string | number, most: number, now: number): string {
  const all = Array.from({ length: most }, (_, index) => `confirmation ${index} ${whose}`);
  const free = all.find((mark) => (marks.find(mark) ?? now) <= now);
  if (!free) throw new LimitError('Too many confirmations were asked for. Try again tomorrow.');
  return free;
}

const othersWaiting = ({ unconfirmed = [] }: Person, address: Destination): Destination[] =>
  unconfirmed.filter((each) => !sameAddress(each, address));

export function askToConfirm(
  alerting: Alerting,
  business: Business,
  person: Person,
  address: Destination,
  cause: Cause,
): void {
  if (person.addresses.some((each) => sameAddress(each, address)))
    throw new ConflictError('That is one of your addresses already.');
  refuseOthers(business, person, address);
  const unconfirmed = [...othersWaiting(person, address), address];
  if (person.addresses.length + unconfirmed.length > MAX_ADDRESSES)
    throw new LimitError(`You can have ${MAX_ADDRESSES} addresses at most. Remove one first.`);
  const [now, digest] = [alerting.now(), digestOfAddress(address)];
  const marks = [freeMark(business, digest, PER_ADDRESS, now), freeMark(business, person.linkKey, PER_RECIPIENT, now)];
  for (const mark of marks) business.marks.put(mark, now + DAY);
  alerting.people.save(business, { ...person, unconfirmed }, cause);
  alerting.outbox.reply(business, person.id, address, {
    text: `Someone asked ${business.title} to send notifications here. If that was not you, do nothing. To agree, open this within a day:`,
    confirmBy: now + DAY,
  });
}

export function confirmAddress(
  { people }: Alerting,
  business: Business,
  person: Person,
  address: Destination,
  cause: Cause,
): void {
  refuseOthers(business, person, address);
  people.change(business, { id: person.id, addresses: [...person.addresses, address] }, cause);
}

export function withdrawAddress(
  { people }: Alerting,
  business: Business,
  person: Person,
  address: Destination,
  cause: Cause,
): void {
  people.save(business, { ...person, unconfirmed: othersWaiting(person, address) }, cause);
}
