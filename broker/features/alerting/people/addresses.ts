import { InputError, quote, suggest, type Channel, type ServiceRegistry } from '../../../../sdk/internal.ts';
import { sameAddress, type Destination } from './person.ts';

const PREFIX = 'channel.';
export const MAX_ADDRESSES = 10;

export interface WrittenAddress {
  channel: string;
  to: string;
  trusted?: boolean | undefined;
}

/** The channels by their short names, as addresses name them. */
export class Channels {
  private known: string[] | undefined;

  constructor(private readonly services: ServiceRegistry) {
    services.changed.listen(() => (this.known = undefined));
  }

  get names(): string[] {
    return (this.known ??= this.services.ids.flatMap((id) => Channels.nameOf(id) ?? []));
  }

  static nameOf(service: string): string | undefined {
    return service.startsWith(PREFIX) ? service.slice(PREFIX.length) : undefined;
  }

  idOf(name: string): string {
    return PREFIX + name;
  }

  /** If it runs. */
  find(name: string): Channel | undefined {
    return this.services.instance('channel', PREFIX + name);
  }

  refuseUnknown(name: string): void {
    if (!this.find(name) && !this.names.includes(name))
      throw new InputError(`There is no channel ${quote(name)}. ${suggest(name, this.names)}`);
  }

  /** The one place of a channel that has no addresses, such as the desktop. */
  placeOf(name: string): Destination | undefined {
    return this.names.includes(name) && !this.find(name)?.address ? { channel: name, to: name } : undefined;
  }

  /** In the channel's own spelling. Throws an `InputError`. */
  read({ channel: name, to }: WrittenAddress): Destination {
    this.refuseUnknown(name);
    const channel = this.find(name);
    if (/\p{Cc}/u.test(to)) throw new InputError(`The address ${quote(to)} is not one line. Give each on its own.`);
    if (!channel) return { channel: name, to, unchecked: true };
    return { channel: name, to: channel.address ? channel.address(to) : to || name };
  }

  /**
   * An address that was there keeps its trust, so that an admin who saves a recipient does not vouch for what the
   * recipient put in. Only an admin's word raises it.
   */
  readAll(written: readonly WrittenAddress[], old: readonly Destination[], byAdmin: boolean): Destination[] {
    const addresses: Destination[] = [];
    for (const each of written) {
      // One that is there is not checked again: its channel may be gone, and that must not bar other changes.
      const { trusted: _, ...address } =
        old.find(({ channel, to }) => channel === each.channel && to === each.to) ?? this.read(each);
      const known = old.find((other) => sameAddress(other, address));
      const usual = known ? known.trusted === true : byAdmin;
      const trusted = byAdmin ? (each.trusted ?? usual) : usual && each.trusted !== false;
      if (!addresses.some((other) => sameAddress(other, address)))
        addresses.push(trusted ? { ...address, trusted } : address);
    }
    if (addresses.length > MAX_ADDRESSES)
      throw new InputError(`A recipient can have ${MAX_ADDRESSES} addresses at most.`);
    return addresses;
  }
}
