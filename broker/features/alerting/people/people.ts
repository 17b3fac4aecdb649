import {
  ConflictError,
  InputError,
  LimitError,
  NAME_RULE,
  PEOPLE_TOPICS,
  isName,
  quote,
  type Choice,
  type Data,
  type ParameterValues,
  type Provenance,
  type Recipient,
} from '../../../../sdk/internal.ts';
import type { RecipientChange } from '../api/index.ts';
import type { Channels } from './addresses.ts';
import type { Business, Group } from './business.ts';
import { identityOfChoice, readValues } from './parameters.ts';
import {
  allAddressesOf,
  digestOfAddress,
  hideUrls,
  newPerson,
  sameAddress,
  withUrlHidden,
  type Destination,
  type Person,
} from './person.ts';

const MAX_CHOICES = 100;

/** How a change came about. */
export interface Cause {
  via: 'api' | 'import' | 'page' | 'link' | 'text';
  /** The account, where there is one. */
  user?: string;
  /** The topics that the account may read, unless that is all of them. */
  clearance?: readonly string[] | undefined;
}

export interface PeopleParts {
  channels: Channels;
  /** Erases the addresses that a change has removed from what was sent to them. */
  eraser: { follow(business: Business, old: Person, now?: Person): void };
  quietChanged(business: string, recipient: string): void;
  now(): number;
  nextKey(): number;
  publish(topic: string, data: Data, provenance?: Provenance): void;
}

const sameChoice = (a: Choice, b: Choice): boolean =>
  a.offer === b.offer && JSON.stringify(a.values) === JSON.stringify(b.values);

/** That of the account which adds an address. One that may read every topic lifts it by stating the addresses. */
function clearanceOf(
  person: Person,
  old: Person | undefined,
  { user, clearance }: Cause,
  stated: boolean,
): Person['clearance'] {
  if (user === undefined) return old?.clearance;
  const isKnown = (address: Destination): boolean => allAddressesOf(old!).some((each) => sameAddress(each, address));
  return !old || (stated && !clearance) || !allAddressesOf(person).every(isKnown) ? clearance : old.clearance;
}

export function newGroup(name: string): Group {
  return { name, title: '', url: null, token: null, keepFor: '1m', trusted: false };
}

export function showPerson(business: Business, person: Person): Recipient {
  const { id, name, use, zone, quiet, groups, choices } = person;
  const addresses = person.addresses.map((address) => {
    const { channel, to, trusted = false } = address;
    return { channel, to, trusted, stopped: business.isStopped(address) };
  });
  return { id, name, addresses, use, zone, quiet, groups: [...groups], choices: [...choices] };
}

/** Makes every change to a recipient, whichever way it came, and publishes each as an event. */
export class People {
  constructor(private readonly parts: PeopleParts) {}

  /** The recipient as the change would leave it. Throws if that cannot be, and stores nothing. */
  draft(
    business: Business,
    change: RecipientChange,
    byAdmin = false,
    old = business.recipients.find(change.id),
  ): Person {
    const { id } = change;
    if (!old) this.checkName(business, id, 'recipient');
    const base = old ?? newPerson(id);
    const { name = base.name, use = base.use, zone = base.zone, quiet = base.quiet } = change;
    if (quiet && quiet.from === quiet.to)
      throw new InputError('Quiet hours begin and end at the same time. Change one.');
    for (const group of change.groups ?? []) if (!business.groups.find(group)) this.checkName(business, group, 'group');
    const addresses = change.addresses
      ? this.parts.channels.readAll(change.addresses, base.addresses, byAdmin)
      : base.addresses;
    return {
      id,
      name,
      addresses,
      use,
      zone,
      quiet,
      groups: change.groups ? [...new Set(change.groups)] : base.groups,
      choices: change.choices?.reduce<Choice[]>((all, each) => withChoice(business, all, each), []) ?? base.choices,
      linkKey: base.linkKey,
      clearance: base.clearance,
      unconfirmed: base.unconfirmed?.filter((waiting) => !addresses.some((each) => sameAddress(each, waiting))),
    };
  }

  /** Stores a draft. Gives the recipient as it then is. */
  save(business: Business, given: Person, cause: Cause, statesAddresses = false): Person {
    const { id } = given;
    const old = business.recipients.find(id);
    const draft = { ...given, clearance: clearanceOf(given, old, cause, statesAddresses) };
    if (old && JSON.stringify(old) === JSON.stringify(draft)) return old;
    const person = draft.linkKey ? draft : { ...draft, linkKey: this.parts.nextKey() };
    const newGroups = person.groups.filter((name) => !business.groups.find(name));
    business.groups.refuseUnlessRoom(newGroups.length);
    business.recipients.put(id, person);
    if (old) this.parts.eraser.follow(business, old, person);
    if (old?.quiet && JSON.stringify([old.quiet, old.zone]) !== JSON.stringify([person.quiet, person.zone]))
      this.parts.quietChanged(business.name, id);
    for (const name of newGroups) business.groups.put(name, newGroup(name));
    const details = ({ name, addresses, use, zone, quiet, groups }: Person): string =>
      JSON.stringify([name, addresses, use, zone, quiet, groups]);
    if (!old || details(old) !== details(person)) {
      const { name, addresses, use, zone, quiet, groups } = showPerson(business, person);
      this.tell(
        business,
        old ? 'changed' : 'added',
        { recipient: id, name, addresses: addresses.map(withUrlHidden), use, zone, quiet, groups },
        cause,
      );
    }
    this.tellChoices(business, id, old?.choices ?? [], person.choices, cause);
    return person;
  }

  change(business: Business, change: RecipientChange, cause: Cause, byAdmin = false): Person {
    const person = this.save(business, this.draft(business, change, byAdmin), cause, change.addresses !== undefined);
    for (const address of change.addresses ?? []) {
      if (address.stopped === undefined) continue;
      const known = person.addresses.find(({ channel, to }) => channel === address.channel && to === address.to);
      this.setStopped(business, known ?? this.parts.channels.read(address), address.stopped, cause);
    }
    return person;
  }

  remove(business: Business, id: string, cause: Cause): void {
    const old = business.recipients.get(id);
    business.recipients.delete(id);
    business.rotas.forget(id);
    this.parts.eraser.follow(business, old);
    this.tellChoices(business, id, old.choices, [], cause);
    this.tell(business, 'removed', { recipient: id }, cause);
  }

  choose(business: Business, person: Person, choice: Choice, cause: Cause): Person {
    return this.save(business, { ...person, choices: withChoice(business, person.choices, choice) }, cause);
  }

  /** Ends the choices of an offer that have the values given. */
  drop(business: Business, person: Person, offer: number, given: ParameterValues, cause: Cause): Person {
    const wanted = Object.entries(readValues(business.offer(offer).settings, given, false));
    const stays = (choice: Choice): boolean =>
      choice.offer !== offer || wanted.some(([name, value]) => choice.values[name] !== value);
    return this.save(business, { ...person, choices: person.choices.filter(stays) }, cause);
  }

  setStopped(business: Business, address: Destination, stopped: boolean, cause: Cause): void {
    if (business.isStopped(address) === stopped) return;
    if (stopped) business.stops.put(digestOfAddress(address), this.parts.now());
    else business.stops.delete(digestOfAddress(address));
    const recipient = business.ownersOf(address)[0]?.id ?? null;
    this.tell(
      business,
      stopped ? 'stopped' : 'started',
      { recipient, channel: address.channel, to: hideUrls(address.to) },
      cause,
    );
  }

  /** Gives a channel that has started the addresses that were stored while it could not check them. */
  checkAddresses(business: Business, name: string): void {
    const { channels } = this.parts;
    const waits = ({ channel, unchecked }: Destination): boolean => channel === name && unchecked === true;
    const check = (address: Destination): Destination => {
      try {
        return waits(address) ? { ...channels.read(address), ...(address.trusted && { trusted: true }) } : address;
      } catch {
        // A send to it is refused with the same words, where they are seen.
        return address;
      }
    };
    for (const person of [...business.recipients.values()])
      if (person.addresses.some(waits))
        business.recipients.put(person.id, { ...person, addresses: person.addresses.map(check) });
  }

  /** A `<send>` names recipients, groups, rotas and channels alike, so no two may share a name. */
  checkName(business: Business, name: string, what: 'recipient' | 'group' | 'rota'): void {
    if (!isName(what === 'recipient' ? name.replace(/[@+]/g, '_') : name))
      throw new InputError(
        `${quote(name)} cannot name a ${what}. ${NAME_RULE}${what === 'recipient' ? ' An e-mail address or a phone number will do too.' : ''}`,
      );
    const kind = business.kindOf(name);
    const taken =
      (kind === what ? undefined : kind) ?? (this.parts.channels.names.includes(name) ? 'channel' : undefined);
    if (taken) throw new ConflictError(`${quote(name)} is a ${taken}. Give the ${what} another name.`);
  }

  tell(
    business: Business,
    change: string,
    details: Record<string, Data>,
    { via, user }: Cause,
    provenance?: Provenance,
  ): void {
    this.parts.publish(
      `${PEOPLE_TOPICS}${business.name}/${change}`,
      {
        change,
        business: business.name,
        ...details,
        via,
        ...(user !== undefined && { user }),
      },
      provenance,
    );
  }

  private tellChoices(
    business: Business,
    recipient: string,
    old: readonly Choice[],
    now: readonly Choice[],
    cause: Cause,
  ): void {
    const tell = (change: string, these: readonly Choice[], others: readonly Choice[]): void => {
      for (const choice of these.filter((each) => !others.some((other) => sameChoice(each, other))))
        this.tell(business, change, { recipient, ...choice, wantedBy: business.wantedBy(choice) }, cause);
    };
    tell('unsubscribed', old, now);
    tell('subscribed', now, old);
  }
}

function withChoice(business: Business, choices: readonly Choice[], { offer, values: given }: Choice): Choice[] {
  const { settings } = business.offer(offer);
  const values = readValues(settings, given);
  const identity = identityOfChoice(settings, values);
  const others = choices.filter((each) => each.offer !== offer || identityOfChoice(settings, each.values) !== identity);
  if (others.length >= MAX_CHOICES)
    throw new LimitError(`A recipient can have ${MAX_CHOICES} choices at most. End one first.`);
  return [...others, { offer, values }];
}
