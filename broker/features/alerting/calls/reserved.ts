import {
  ForbiddenError,
  NotFoundError,
  OFFER_PREFIX,
  quote,
  readsTable,
  type Expression,
  type Subscription,
} from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import { provenanceOfEntry } from '../../../kernel/subscribe/manager.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { offerNamed } from '../outbox/audience.ts';
import { errand } from '../outbox/desks.ts';
import type { Business } from '../people/business.ts';
import { readWhen } from '../people/match-reader.ts';
import type { Cause } from '../people/people.ts';
import type { Destination, RecipientTouch } from '../people/person.ts';
import type { CallParts } from './parts.ts';

export const pendingOutside = errand(
  'pending outside',
  async ({ deliveries, scopes }: Alerting, business: string, { rights }) =>
    deliveries.pendingOutside(business, await scopes.of(rights)),
);

/**
 * The people, templates and tables on which it depends who is told what of the topics that a caller may not read. To change
 * one would redirect, silence or reword those alerts, so they are reserved for those who may read them.
 */
export class Reserved {
  /** Of recipients, groups, rotas and offers, as a `<send>` names them. */
  private readonly names = new Set<string>();
  private readonly templates = new Set<string>();
  /** The conditions of offers and mutes. */
  private readonly conditions: Expression[] = [];
  private readonly subscriptions = new Set<string>();
  private hasRemoteGroup = false;

  private constructor(
    private readonly parts: CallParts,
    private readonly business: Business,
  ) {}

  static async find(parts: CallParts, caller: Caller, named: string | undefined): Promise<Reserved> {
    const [{ businesses, desks }, { principal, rights }] = [parts.alerting, caller];
    const business = businesses.for(principal, named);
    const reserved = new Reserved(parts, business);
    if (rights.readsAll) return reserved;
    for (const { name, template } of (await desks.ask(pendingOutside, business.name, { caller })).flat())
      reserved.addSend(business, name, template ?? undefined);
    for (const entry of parts.subscriptions.all()) {
      if (rights.covers(provenanceOfEntry(entry))) continue;
      reserved.subscriptions.add(entry.stored.id);
      if (entry.subscription) reserved.add(entry.subscription, businesses.of(entry.stored.owner));
    }
    for (const { when, by } of businesses.all().flatMap(({ mutes }) => [...mutes.stored.values()]))
      if (when && !rights.subscribe.includes(parts.authenticator.rightsOf(by).subscribe))
        reserved.conditions.push(readWhen(when));
    return reserved;
  }

  vetTable(name: string): void {
    refuseIf(
      this.conditions.some((each) => readsTable(each, name)),
      `the table ${quote(name)}`,
    );
  }

  vetTemplate(name: string): void {
    refuseIf(this.templates.has(name), `the template ${quote(name)}`);
  }

  vetGroup(name: string): void {
    refuseIf(this.names.has(name), `the group ${quote(name)}`);
  }

  vetRota(name: string): void {
    refuseIf(this.names.has(name), `the rota ${quote(name)}`);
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
      return [{ channel, to }, this.parts.alerting.channels.read({ channel, to })];
    } catch {
      // The call itself refuses it, with the reason.
      return [];
    }
  }

  private add(subscription: Subscription, owners: Business): void {
    for (const { to, template, business } of subscription.notify.flatMap(({ sends }) => sends)) {
      const theirs = business === undefined ? owners : this.parts.alerting.businesses.find(business);
      if (theirs) this.addSend(theirs, to, template);
    }
  }

  private addSend(business: Business, to: string, template: string | undefined): void {
    const offer = offerNamed(business, to)?.settings;
    // Tables are the broker's, whichever business reads them.
    if (offer?.when.trim()) this.conditions.push(readWhen(offer.when));
    if (business !== this.business) return;
    this.names.add(to.startsWith(OFFER_PREFIX) ? OFFER_PREFIX + Number(to.slice(OFFER_PREFIX.length)) : to);
    for (const id of business.rotas.peopleOf(to)) this.names.add(id);
    this.hasRemoteGroup ||= Boolean(business.groups.find(to)?.url);
    for (const name of [template, offer?.template]) if (name) this.templates.add(name);
  }
}

/** For a link that an account has made. */
export async function actAs(parts: CallParts, name: string, business: string, change: RecipientTouch): Promise<Cause> {
  const role = parts.authenticator.accountOf(name)?.role;
  if (!role) throw new NotFoundError('This link no longer works. Use the one in a newer message.');
  const caller = { principal: { name, role }, rights: parts.authenticator.rightsOf(name) };
  (await Reserved.find(parts, caller, business)).vetRecipient(change);
  return { via: 'page', user: name, clearance: caller.rights.subscribe.filters };
}

function refuseIf(isReserved: boolean, what: string): void {
  if (isReserved)
    throw new ForbiddenError(
      `Alerts on topics that you may not read depend on ${what}. Ask someone who may read them.`,
    );
}
