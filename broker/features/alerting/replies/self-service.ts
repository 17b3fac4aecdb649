import {
  ConflictError,
  ForbiddenError,
  InputError,
  NotFoundError,
  type LinkAction,
  type LinkView,
  type SelfService,
} from '../../../../sdk/internal.ts';
import { RecipientChange } from '../api/index.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { showAlert } from '../outbox/alerts.ts';
import { errand } from '../outbox/desks.ts';
import { WHOLE_SCOPE } from '../outbox/scopes.ts';
import type { Business } from '../people/business.ts';
import { startOfDay, type Grant } from '../people/links.ts';
import { showPerson, type Cause } from '../people/people.ts';
import {
  allAddressesOf,
  digestOfAddress,
  hideUrls,
  sameAddress,
  type Destination,
  type Person,
  type RecipientTouch,
} from '../people/person.ts';
import { acknowledgeDelivery } from './acknowledge.ts';
import { askToConfirm, confirmAddress, withdrawAddress } from './confirmations.ts';

const BY_LINK: Cause = { via: 'link' };
const BY_PAGE: Cause = { via: 'page' };

const gone = (): NotFoundError => new NotFoundError('This link no longer works. Use the one in a newer message.');

export const viewDelivery = errand(
  'view',
  async ({ deliveries, alerts, businesses }: Alerting, position: number): Promise<LinkView | null> => {
    const delivery = await deliveries.at(position);
    const [business, row] = delivery ? [businesses.find(delivery.business), await alerts.row(delivery.alert!)] : [];
    if (!delivery || !business || !row) return null;
    const { time, state, closed } = showAlert(row, WHOLE_SCOPE);
    const title = delivery.note.title ?? delivery.subscription!;
    return {
      kind: 'acknowledge',
      business: business.title,
      title,
      count: delivery.count,
      alert: { time, state, closed },
    };
  },
);

/** What the kinds of signed link show and allow. */
export class SignedPages implements SelfService {
  /** @param actAs Rejects unless the account may make this change. */
  constructor(
    private readonly alerting: Alerting,
    private readonly actAs: (account: string, business: string, change: RecipientTouch) => Promise<Cause>,
  ) {}

  async view(token: string): Promise<LinkView> {
    const grant = this.alerting.links.read(token);
    if (grant[0] === 'a') {
      const view = (await this.alerting.desks.ask(viewDelivery, grant[1])).find(Boolean);
      if (!view) throw gone();
      return view;
    }
    const business = this.businessOf(grant[1]);
    if (grant[0] === 'r') {
      const { feedOf } = await import('../people/rota-feed.ts');
      const rota = business.rotas.stored.find(grant[2]);
      if (rota?.linkKey !== grant[3]) throw new NotFoundError('This link no longer works. Ask for a new one.');
      return { kind: 'calendar', business: business.title, text: feedOf(business, rota, this.alerting.now()) };
    }
    if (grant[0] === 'u') {
      const { person, offer, address } = this.unsubscription(business, grant);
      const done = offer
        ? !person?.choices.some((choice) => choice.offer === offer.number)
        : business.isStopped(address);
      return { kind: 'unsubscribe', business: business.title, offer: offer?.title, to: address.to, done };
    }
    if (grant[0] === 'c') {
      const { address, done } = this.confirmation(business, grant);
      return { kind: 'address', business: business.title, to: hideUrls(address.to), done };
    }
    const person = this.personOf(business, grant);
    const offers = [...business.offerSettings.values()]
      .filter(({ number, listed, open }) => listed || open || person.choices.some(({ offer }) => offer === number))
      .sort((a, b) => a.number - b.number);
    const { zone, ownChannels } = business.settings;
    return {
      kind: 'preferences',
      business: business.title,
      recipient: showPerson(business, person),
      zone,
      offers,
      ownChannels,
      unconfirmed: person.unconfirmed ?? [],
    };
  }

  async act(token: string, action: LinkAction): Promise<void> {
    const { alerting } = this;
    const { store, people } = alerting;
    const grant = alerting.links.read(token);
    if (store.failure) throw store.failure;
    if (grant[0] === 'r' || (grant[0] === 'p') === (action.do === 'confirm'))
      throw new InputError('This link is not for that.');
    if (grant[0] === 'a') {
      if ((await acknowledgeDelivery(alerting, grant[1], BY_LINK)) === undefined) throw gone();
    } else if (grant[0] === 'u') {
      const business = this.businessOf(grant[1]);
      const { person, offer, address } = this.unsubscription(business, grant);
      if (!offer) people.setStopped(business, address, true, BY_LINK);
      else if (person) people.drop(business, person, offer.number, {}, BY_LINK);
    } else if (grant[0] === 'c') {
      const business = this.businessOf(grant[1]);
      const { person, address, done } = this.confirmation(business, grant);
      if (!done) confirmAddress(alerting, business, person, address, BY_LINK);
    } else {
      const business = this.businessOf(grant[1]);
      const [, , id, , , account] = grant;
      const touch = {
        id,
        choices: 'offer' in action ? [action] : [],
        addresses: 'channel' in action ? [action] : [],
      };
      const cause = account === undefined ? BY_PAGE : await this.actAs(account, business.name, touch);
      this.change(business, this.personOf(business, grant), action, { ...cause, ...BY_PAGE });
    }
    await store.saved();
  }

  private change(business: Business, person: Person, action: LinkAction, cause: Cause): void {
    const { people, channels } = this.alerting;
    const put = (change: Omit<RecipientChange, 'id'>): void => {
      const { data, error } = RecipientChange.safeParse({ ...change, id: person.id });
      if (error) throw new InputError(`${error.issues[0]!.message}.`);
      people.change(business, data, cause);
    };
    if (action.do === 'save') return put({ use: action.use, zone: action.zone, quiet: action.quiet });
    if ('offer' in action) {
      const offer = business.offers.get(action.offer)?.settings;
      if (!offer || (action.do === 'choose' && !offer.listed && !offer.open))
        throw new NotFoundError('That is no longer on offer.');
      if (action.do === 'choose')
        people.choose(business, person, { offer: offer.number, values: action.values }, cause);
      else people.drop(business, person, offer.number, action.values, cause);
    }
    if (!('channel' in action)) return;
    if (action.do === 'remove' && person.unconfirmed?.some((address) => sameAddress(address, action)))
      return withdrawAddress(this.alerting, business, person, action, cause);
    if ((action.do === 'add' || action.do === 'remove') && !business.settings.ownChannels.includes(action.channel))
      throw new ForbiddenError(`Ask ${business.title} to change that address.`);
    const all = person.addresses.map(({ channel, to }) => ({ channel, to }));
    if (action.do === 'add') {
      const address = channels.read({ channel: action.channel, to: action.to.trim() });
      if (address.unchecked) throw new ConflictError('That kind of address cannot be added now. Try again later.');
      return askToConfirm(this.alerting, business, person, address, cause);
    }
    const own = all.find((address) => sameAddress(address, action));
    if (!own) throw new NotFoundError('That is no longer one of your addresses.');
    const others = all.filter((address) => address !== own);
    if (action.do === 'stop' || action.do === 'start') people.setStopped(business, own, action.do === 'stop', cause);
    else put({ addresses: action.do === 'prefer' ? [own, ...others] : others });
  }

  private businessOf(name: string): Business {
    const business = this.alerting.businesses.find(name);
    if (!business) throw gone();
    return business;
  }

  private personOf(business: Business, [, , id, key, day]: Grant & { 0: 'p' }): Person {
    const person = business.recipients.find(id);
    if (person?.linkKey !== key || this.alerting.now() >= startOfDay(day)) throw gone();
    return person;
  }

  private confirmation(
    business: Business,
    [, , id, key, digest, until]: Grant & { 0: 'c' },
  ): { person: Person; address: Destination; done: boolean } {
    const person = business.recipients.find(id);
    if (person?.linkKey !== key || this.alerting.now() >= until) throw gone();
    const address = allAddressesOf(person).find((each) => digestOfAddress(each) === digest);
    if (!address) throw gone();
    return { person, address, done: person.addresses.includes(address) };
  }

  private unsubscription(
    business: Business,
    [, , id, number, channel, to]: Grant & { 0: 'u' },
  ): { person: Person | undefined; offer: { number: number; title: string } | undefined; address: Destination } {
    const offer =
      number === null ? undefined : (business.offers.get(number)?.settings ?? { number, title: `offer ${number}` });
    return {
      person: offer && business.offers.has(offer.number) ? business.recipients.find(id) : undefined,
      offer,
      address: { channel, to },
    };
  }
}
