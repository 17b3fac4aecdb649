import { errand } from './desks.ts';
import type { OutboxParts } from './parts.ts';
import { isAddressLike } from '../../../kernel/store/erasure.ts';
import type { Business } from '../people/business.ts';
import { allAddressesOf, sameAddress, type Person } from '../people/person.ts';

interface Loss {
  business: string;
  /** Each recipient in the log, with the addresses that stay, and whether their id goes too. */
  erasures: [recipient: string, kept: string[], losesId: boolean][];
  /** That of a removed recipient, if it is an address. */
  id?: string | undefined;
}

export const eraseLoss = errand('erase', ({ eraser }: { eraser: Eraser }, loss: Loss) => eraser.erase(loss));

/** Takes the addresses that a recipient no longer has out of all else that is stored, in the same transaction. */
export class Eraser {
  /** By business, the removed recipients whose ids are addresses. They are gathered, since finding them means looking through much. */
  private readonly ids = new Map<string, Set<string>>();

  constructor(
    private readonly parts: Pick<
      OutboxParts,
      'askSteward' | 'store' | 'deliveries' | 'desks' | 'alerts' | 'alarms' | 'businesses' | 'told'
    >,
  ) {}

  /** Once `person` is stored in place of `old`. Without `person`, the recipient has been removed. */
  follow(business: Business, old: Person, person?: Person): void {
    const kept = person ? allAddressesOf(person) : [];
    const lost = allAddressesOf(old).filter((address) => !kept.some((each) => sameAddress(each, address)));
    if (person && !lost.length) return;
    const losesId = !person && (isAddressLike(old.id) || lost.some(({ to }) => to === old.id));
    const erasures: Loss['erasures'] = [[old.id, kept.map(({ to }) => to), losesId]];
    // A test message, and a reply to one who was not yet known, are logged under the address itself.
    for (const address of lost) {
      if (address.to !== old.id && !business.recipients.find(address.to) && !business.ownersOf(address).length)
        erasures.push([address.to, [], true]);
    }
    this.parts.desks.tell(eraseLoss, { business: business.name, erasures, id: losesId ? old.id : undefined });
  }

  erase({ business, erasures, id }: Loss): void {
    const { store, deliveries } = this.parts;
    for (const erasure of erasures) deliveries.erase(business, ...erasure);
    if (id !== undefined) {
      this.ids.set(business, (this.ids.get(business) ?? new Set<string>()).add(id));
      store.beforeCommit(this.eraseIds);
    }
    store.wipe();
  }

  private readonly eraseIds = (): void => {
    for (const [name, ids] of this.ids) {
      this.parts.alerts.eraseClosers(name, [...ids]);
      this.parts.alarms.log.erase([...ids]);
      this.parts.told.forget(name, [...ids]);
      const { marks, mutes } = this.parts.businesses.find(name) ?? {};
      // These are the steward's, and a shard that catches up would take them from a newer recipient of that id.
      if (!marks || !mutes || this.parts.askSteward) continue;
      for (const [mark] of marks.entries()) if (ids.has(mark.split(' ', 2)[1]!)) marks.delete(mark);
      for (const [id, { recipient = '' }] of mutes.stored.entries()) if (ids.has(recipient)) mutes.stored.delete(id);
    }
    this.ids.clear();
  };
}
