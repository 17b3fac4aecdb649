import { refuse } from '../../../../engine/detection/refuse.ts';
import {
  ConflictError,
  ForbiddenError,
  InputError,
  OFFER_PREFIX,
  plural,
  printXml,
  readDocument,
  type Choice,
  type Element,
  type OfferSettings,
  type Precondition,
} from '../../../../sdk/internal.ts';
import type { Caller, CallsOf } from '../../../kernel/control/handlers.ts';
import { isVisible, refuseIfNeeded } from '../../../kernel/interact/subscription-rights.ts';
import { mapPage, pageAmong } from '../../../kernel/store/paging.ts';
import { revisionOf } from '../../../kernel/store/revision.ts';
import type { OfferInfo } from '../api/index.ts';
import type { Business } from '../people/business.ts';
import { Offer } from '../people/offer.ts';
import { identityOfChoice, readValues, usageOf } from '../people/parameters.ts';
import type { Cause } from '../people/people.ts';
import type { Person } from '../people/person.ts';
import type { CallParts } from './parts.ts';
import { causeOf, withinBusiness } from './people-calls.ts';

/** The subscription under its id, with a `<send>` to the offer. Text that has both is left as it is. */
function feeding(text: string, business: Business, number: number): string {
  const { document, problem } = readDocument(text);
  if (!document) refuse([problem]);
  const { root } = document;
  const before = printXml(root);
  const child = (parent: Element, fits: (each: Element) => boolean, made: Element): Element =>
    parent.children.find(fits) ?? (parent.children.push(made), made);
  const to = OFFER_PREFIX + number;
  const isFeed = ({ tag, attributes }: Element): boolean => tag === 'send' && attributes.to === to;
  const notify =
    root.children.find(({ children }) => children.some(isFeed)) ??
    child(root, ({ tag }) => tag === 'notify', { tag: 'notify', attributes: {}, children: [] });
  // An admin's subscription would otherwise feed the admin's own business.
  child(notify, isFeed, { tag: 'send', attributes: { to }, children: [] }).attributes.business = business.name;
  root.attributes.id = business.subscriptionOf(number);
  return printXml(root) === before ? text : printXml(root);
}

/** A recipient's choices, with those of this offer as its new parameters read them, or without them. */
function refit({ choices }: Person, number: number, settings: OfferSettings | undefined): Choice[] {
  const seen = new Set<string>();
  return choices.flatMap((choice) => {
    if (choice.offer !== number) return choice;
    if (!settings) return [];
    try {
      const known = Object.entries(choice.values).filter(([name]) =>
        settings.parameters.some((each) => each.name === name),
      );
      const values = readValues(settings, Object.fromEntries(known));
      const identity = identityOfChoice(settings, values);
      return seen.size === seen.add(identity).size ? [] : { offer: number, values };
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

export function offerCalls(parts: CallParts): CallsOf<'offers'> {
  const { subscriptions, tables, subscriptionCalls: own } = parts;
  const { people } = parts.alerting;
  const within = withinBusiness(parts);

  function show(business: Business, number: number, { rights }: Caller): OfferInfo {
    const { settings, choiceCount } = business.offer(number);
    const subscription = business.subscriptionOf(number);
    const entry = subscriptions.find(subscription);
    const text = entry && isVisible(entry, rights) ? entry.stored.xml : '';
    return {
      ...settings,
      subscription,
      text,
      usage: usageOf(settings),
      choiceCount,
      // Its subscription is saved with it. One that is hidden stays out, or this would tell when that changes.
      revision: revisionOf([settings, text]),
    };
  }

  const refuseIfChanged = (
    business: Business,
    number: number,
    expected: Precondition | undefined,
    caller: Caller,
  ): void =>
    business.offerSettings.refuseIfStale(String(number), expected, () => show(business, number, caller).revision);

  const choosers = (business: Business, number: number): Person[] =>
    [...business.choosersOf(number)].map((id) => business.recipients.get(id));

  function replace(business: Business, number: number, offer: Offer | undefined, cause: Cause): void {
    const all = choosers(business, number);
    if (offer) business.offerSettings.put(String(number), offer.settings);
    else business.offerSettings.delete(String(number));
    for (const person of all)
      people.save(business, { ...person, choices: refit(person, number, offer?.settings) }, cause);
  }

  function storeText(business: Business, number: number, text: string, caller: Caller): void {
    const id = business.subscriptionOf(number);
    const old = subscriptions.find(id);
    if (old && !isVisible(old, caller.rights))
      throw new ForbiddenError(`The subscription ${id} is not yours to change.`);
    // The console sends an offer's text back with every change to the offer.
    if (old && text !== old.stored.xml) refuseIfNeeded(subscriptions, old, caller.rights);
    if (!text.trim()) return void (old && own['subscriptions.delete']({ id }, caller));
    // As it was written, so that a fault's line and column are the writer's.
    const { problems } = subscriptions.check(text, undefined, () => false);
    if (problems.some(({ severity }) => severity === 'error')) refuse(problems);
    const xml = feeding(text, business, number);
    if (xml !== old?.stored.xml) void own['subscriptions.put']({ id, text: xml }, caller);
  }

  return {
    'offers.list': within((business, paging, caller) => {
      const keys = [...business.offers.keys()].map((number) => String(number).padStart(9, '0')).sort();
      return pageAmong(
        keys,
        (key) => show(business, Number(key), caller),
        ({ number, title, description }) => [number, title, description],
        paging,
      );
    }),

    'offers.get': within((business, { number }, caller) => show(business, number, caller)),

    'offers.put': within((business, { text, force, ifRevision, ...settings }, caller) => {
      const { number } = settings;
      refuseIfChanged(business, number, ifRevision, caller);
      const created = !business.offers.has(number);
      if (created) business.offerSettings.refuseUnlessRoom();
      const offer = new Offer(settings, tables);
      const lost = choosers(business, number).reduce(
        (sum, each) => sum + each.choices.length - refit(each, number, settings).length,
        0,
      );
      if (lost && !force)
        throw new ConflictError(
          `${plural(lost, 'choice')} would not fit these parameters. Give a new parameter a default, or force it, which ends them.`,
        );
      if (text !== undefined) storeText(business, number, text, caller);
      replace(business, number, offer, causeOf(caller));
      return { ...show(business, number, caller), created };
    }),

    'offers.delete': within((business, { number, ifRevision }, caller) => {
      refuseIfChanged(business, business.offer(number).settings.number, ifRevision, caller);
      storeText(business, number, '', caller);
      replace(business, number, undefined, causeOf(caller));
      return { number };
    }),

    'offers.demand': within((business, { number, ...paging }) => {
      const { cohorts } = business.offer(number);
      const page = pageAmong(
        [...cohorts.keys()].sort(),
        (key) => cohorts.get(key)!,
        ({ values }) => Object.values(values),
        paging,
      );
      return mapPage(page, ({ values, members }) => ({ values, count: members.size }));
    }),
  };
}
