import type { Core } from '../core.ts';
import { offerNamed } from '../notify/outbox/audience.ts';
import type { Business } from '../people/business.ts';
import { readWhen } from '../people/match-reader.ts';
import type { Cause } from '../people/people.ts';
import type { Destination, RecipientTouch } from '../people/person.ts';
import {
  ForbiddenError,
  NotFoundError,
  OFFER_PREFIX,
  expressionsOf,
  partsOf,
  quote,
  type Expression,
  type Subscription,
} from '../sdk/index.ts';
import { provenanceOfEntry } from '../subscribe/manager.ts';
import type { Caller } from './handlers.ts';

/** Stands for a table whose name is worked out from an event. */
const ANY_TABLE = '';

const tablesIn = (expression: Expression): string[] =>
  partsOf(expression).flatMap((part) => {
    const [name] = part.kind === 'call' && part.name === 'lookup' ? part.args : [];
    return !name ? [] : name.kind === 'literal' ? String(name.value) : ANY_TABLE;
  });

/**
 * The people, templates and tables on which it depends who is told what of the topics that a caller may not read. To change
 * one would redirect, silence or reword those alerts, so they are reserved for those who may read them.
 */
export class Reserved {
  /** Of recipients, groups and offers, as a `<send>` names them. */
  private readonly names = new Set<string>();
  private readonly templates = new Set<string>();
  private readonly tables = new Set<string>();
  private readonly subscriptions = new Set<string>();
  private hasRemoteGroup = false;

  private constructor(
    private readonly core: Core,
    private readonly business: Business,
  ) {}

  static async find(core: Core, { principal, rights }: Caller, named: string | undefined): Promise<Reserved> {
    const { businesses, deliveries, scopes } = core.reach;
    const business = businesses.for(principal, named);
    const reserved = new Reserved(core, business);
    if (rights.readsAll) return reserved;
    for (const { name, template } of await deliveries.pendingOutside(business.name, await scopes.of(rights)))
      reserved.addSend(business, name, template ?? undefined);
    for (const entry of core.subscriptions.all()) {
      if (rights.covers(provenanceOfEntry(entry))) continue;
      reserved.subscriptions.add(entry.stored.id);
      if (entry.subscription) reserved.add(entry.subscription, businesses.of(entry.stored.owner));
    }
    for (const { when, by } of businesses.all().flatMap(({ mutes }) => [...mutes.shelf.values()]))
      if (when && !rights.subscribe.includes(core.gate.rightsOf(by).subscribe)) reserved.addTables(readWhen(when));
    return reserved;
  }

  vetTable(name: string): void {
    refuseIf(this.tables.has(name) || this.tables.has(ANY_TABLE), `the table ${quote(name)}`);
  }

  vetTemplate(name: string): void {
    refuseIf(this.templates.has(name), `the template ${quote(name)}`);
  }

  vetGroup(name: string): void {
    refuseIf(this.names.has(name), `the group ${quote(name)}`);
  }

  vetOffer(number: number): void {
    refuseIf(this.hasOffer(number) || this.subscriptions.has(this.business.subscriptionOf(number)), `offer ${number}`);
  }

  /** As it is stored, and as it would be. An address is stopped, and answers, for all who have it. */
  vetRecipient(change: RecipientTouch): void {
    const old = this.business.recipients.find(change.id);
    const addresses = [...(old?.addresses ?? []), ...(change.addresses ?? []).flatMap((each) => this.spellings(each))];
    const others = [...(old ? [old] : []), ...addresses.flatMap((each) => this.business.ownersOf(each))];
    const touched = [change, ...others];
    refuseIf(
      // A group's own system may name any recipient. One that a narrow account has made gets none of its alerts.
      touched.some((each) => this.hasRecipient(each)) ||
        (this.hasRemoteGroup && others.some(({ clearance }) => !clearance)),
      `the recipient ${quote(change.id)}, or a group, an offer or an address that it would have`,
    );
  }

  private hasOffer(number: number): boolean {
    return this.names.has(OFFER_PREFIX + number);
  }

  private hasRecipient({ id, groups = [], choices = [] }: RecipientTouch): boolean {
    if (this.names.has(id) || groups.some((group) => this.names.has(group))) return true;
    return choices.some(({ offer }) => this.hasOffer(offer));
  }

  /** As it was written, and as its channel would store it. */
  private spellings({ channel, to }: Destination): Destination[] {
    try {
      return [{ channel, to }, this.core.reach.channels.read({ channel, to })];
    } catch {
      // The call itself refuses it, with the reason.
      return [];
    }
  }

  private add(subscription: Subscription, owners: Business): void {
    for (const [, expressions] of expressionsOf(subscription)) for (const each of expressions) this.addTables(each);
    for (const { to, template, business } of subscription.notify.flatMap(({ sends }) => sends)) {
      const theirs = business === undefined ? owners : this.core.reach.businesses.find(business);
      if (theirs) this.addSend(theirs, to, template);
    }
  }

  private addSend(business: Business, to: string, template: string | undefined): void {
    const offer = offerNamed(business, to)?.settings;
    // Tables are the broker's, whichever business reads them.
    if (offer?.when.trim()) this.addTables(readWhen(offer.when));
    if (business !== this.business) return;
    this.names.add(to.startsWith(OFFER_PREFIX) ? OFFER_PREFIX + Number(to.slice(OFFER_PREFIX.length)) : to);
    this.hasRemoteGroup ||= Boolean(business.groups.find(to)?.url);
    for (const name of [template, offer?.template]) if (name) this.templates.add(name);
  }

  private addTables(expression: Expression): void {
    for (const name of tablesIn(expression)) this.tables.add(name);
  }
}

/** For a link that an account has made. */
export async function actAs(core: Core, name: string, business: string, change: RecipientTouch): Promise<Cause> {
  const role = core.gate.accountOf(name)?.role;
  if (!role) throw new NotFoundError('This link no longer works. Use the one in a newer message.');
  const caller = { principal: { name, role }, rights: core.gate.rightsOf(name) };
  (await Reserved.find(core, caller, business)).vetRecipient(change);
  return { via: 'page', user: name, clearance: caller.rights.subscribe.filters };
}

function refuseIf(isReserved: boolean, what: string): void {
  if (isReserved)
    throw new ForbiddenError(
      `Alerts on topics that you may not read depend on ${what}. Ask someone who may read them.`,
    );
}
