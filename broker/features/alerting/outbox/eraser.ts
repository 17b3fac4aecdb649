import type { OutboxParts } from './parts.ts';
import { isAddressLike } from '../../../kernel/store/erasure.ts';
import type { Business } from '../people/business.ts';
import { allAddressesOf, sameAddress, type Person } from '../people/person.ts';

/** Takes the addresses that a recipient no longer has out of all else that is stored, in the same transaction. */
export class Eraser {
  /** The removed recipients whose ids are addresses. They are gathered, since finding them means looking through much. */
  private readonly ids = new Map<Business, Set<string>>();

  constructor(private readonly parts: Pick<OutboxParts, 'store' | 'deliveries' | 'alerts' | 'alarms' | 'told'>) {}

  /** Once `person` is stored in place of `old`. Without `person`, the recipient has been removed. */
  follow(business: Business, old: Person, person?: Person): void {
    const { store, deliveries } = this.parts;
    const kept = person ? allAddressesOf(person) : [];
    const lost = allAddressesOf(old).filter((address) => !kept.some((each) => sameAddress(each, address)));
    if (person && !lost.length) return;
    const losesId = !person && (isAddressLike(old.id) || lost.some(({ to }) => to === old.id));
    deliveries.erase(
      business.name,
      old.id,
      kept.map(({ to }) => to),
      losesId,
    );
    // A test message, and a reply to one who was not yet known, are logged under the address itself.
    for (const address of lost) {
      if (address.to !== old.id && !business.recipients.find(address.to) && !business.ownersOf(address).length)
        deliveries.erase(business.name, address.to, [], true);
    }
    if (losesId) {
      this.ids.set(business, (this.ids.get(business) ?? new Set<string>()).add(old.id));
      store.beforeCommit(this.eraseIds);
    }
    store.wipe();
  }

  private readonly eraseIds = (): void => {
    for (const [{ name, marks, mutes }, ids] of this.ids) {
      this.parts.alerts.eraseClosers(name, [...ids]);
      this.parts.alarms.log.erase([...ids]);
      this.parts.told.forget(name, [...ids]);
      for (const [mark] of marks.entries()) if (ids.has(mark.split(' ', 2)[1]!)) marks.delete(mark);
      for (const [id, { recipient = '' }] of mutes.stored.entries()) if (ids.has(recipient)) mutes.stored.delete(id);
    }
    this.ids.clear();
  };
}
