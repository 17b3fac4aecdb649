import { topicRightsOf } from '../../../kernel/interact/rights.ts';
import type { Business } from '../people/business.ts';
import { Turns } from '../../../kernel/services/turns.ts';
import { noteAttempt, type Delivery } from './delivery.ts';
import type { FanOut } from './fan-out.ts';
import type { OutboxParts } from './parts.ts';
import { currentRoute, dueNow, stepTo } from './route.ts';
import type { Scope } from './scopes.ts';

const PAGE = 500;

export interface WhichDead {
  /** Without these, all. */
  ids?: string[] | undefined;
  channel?: string | undefined;
  scope: Scope;
}

/** What an operator can do with a notification that no address took. */
export class DeadLetters {
  /** Two callers must not both find one dead, and both send it. */
  private readonly turns = new Turns();

  constructor(
    private readonly parts: OutboxParts,
    private readonly fanOut: FanOut,
  ) {}

  resend(business: Business, which: WhichDead, user: string): Promise<number> {
    const { deliveries } = this.parts;
    return this.each(business, which, (delivery, now) => {
      const { note } = delivery;
      if (note.job) {
        noteAttempt(note, now, 'noted', `Handed on again by ${user}.`);
        this.fanOut.add(business.name, delivery.alert!, now, { ...note.job, isResent: true });
        deliveries.update(delivery, 'dropped');
        return true;
      }
      const person = note.stored && business.recipients.find(delivery.recipient);
      if (person?.clearance && !topicRightsOf(person.clearance).covers(delivery.provenance) && !note.redacted)
        return false;
      const untried = note.route.map((step) => stepTo(step));
      const route = currentRoute(business, person, { ...note, route: person?.use === 'first' ? [] : untried });
      if (!route.length) return false;
      Object.assign(note, { route, firstTry: undefined, isResent: true });
      noteAttempt(note, now, 'noted', `Sent again by ${user}.`);
      deliveries.update(delivery, 'waiting', dueNow(note, now));
      return true;
    });
  }

  discard(business: Business, which: WhichDead, user: string): Promise<number> {
    return this.each(business, which, (delivery, now) => {
      noteAttempt(delivery.note, now, 'noted', `Given up by ${user}.`);
      this.parts.deliveries.update(delivery, 'dropped');
      return true;
    });
  }

  /** Gives for how many `act` gave true. */
  private each(
    { name }: Business,
    which: WhichDead,
    act: (delivery: Delivery, now: number) => boolean,
  ): Promise<number> {
    const { deliveries, now } = this.parts;
    const { ids, channel, scope } = which;
    const actOn = (some: (Delivery | undefined)[]): number =>
      some.filter((each) => each?.state === 'dead' && act(each, now())).length;
    return this.turns.take(async () => {
      if (ids) return actOn(await Promise.all([...new Set(ids)].map((id) => deliveries.withId(name, id, scope))));
      let count = 0;
      let after: string | undefined;
      do {
        const { items, next } = await deliveries.page(
          name,
          { state: 'dead', channel, search: '', after, limit: PAGE },
          scope,
        );
        count += actOn(items.reverse());
        after = next;
      } while (after !== undefined);
      return count;
    });
  }
}
