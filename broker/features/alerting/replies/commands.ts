/** What a person can text: SUB, UNSUB, LIST, STOP, START, HELP, LINK and ACK. */
import type { Reply } from '../outbox/delivery.ts';
import { errand, joinPages } from '../outbox/desks.ts';
import { codeOf, isAcknowledgeable } from '../outbox/messages.ts';
import { WHOLE_SCOPE } from '../outbox/scopes.ts';
import { TocsinError, plural, type Choice, type OfferSettings } from '../../../../sdk/internal.ts';
import { acknowledgeDelivery } from './acknowledge.ts';
import type { Business } from '../people/business.ts';
import { joinWords, nameValues, splitWords, usageOf } from '../people/parameters.ts';
import type { Alerting } from '../outbox/alerting.ts';
import type { Cause } from '../people/people.ts';
import { addressKey, type Destination, type Person } from '../people/person.ts';

const BY_TEXT: Cause = { via: 'text' };
const LONGEST_TEXT = 1000;
const ACKNOWLEDGEABLE = 200;
/** In digits, for messages whose own codes are the same. */
const LONG_CODE = 8;

/** One text, as one business reads it. */
export interface Text {
  alerting: Alerting;
  business: Business;
  address: Destination;
  /** Absent for a stranger. */
  person: Person | undefined;
  words: string[];
}

const wordsOf = ({ offer, values }: Choice): string => joinWords([offer, ...Object.values(values)]);
const mayChoose = ({ listed, open }: OfferSettings, known: boolean): boolean => open || (listed && known);

export function offersFor({ business, person }: Pick<Text, 'business' | 'person'>): OfferSettings[] {
  return [...business.offerSettings.values()]
    .filter((offer) => mayChoose(offer, !!person))
    .sort((a, b) => a.number - b.number);
}

/** As many as fit. */
function joinFitting(lines: string[], room: number): string {
  const shown = lines.filter((line) => (room -= line.length + 1) >= 0);
  return [...shown, ...(shown.length < lines.length ? [`and ${lines.length - shown.length} more`] : [])].join('\n');
}

export function help(text: Text): string {
  const offers = offersFor(text);
  const one = offers.find(({ number }) => String(number) === text.words[0]);
  if (one) return [`${usageOf(one)}: ${one.title}`, one.description].filter(Boolean).join('\n');
  const commands = `${offers.length ? 'LIST shows yours, UNSUB ends one, ' : ''}STOP ends all messages.`;
  const list = joinFitting(
    offers.map((offer) => `${usageOf(offer)}: ${offer.title}`),
    250,
  );
  return [text.business.title, list, commands, text.business.settings.help].filter(Boolean).join('\n');
}

export function subscribe(text: Text): string {
  const { alerting, business, address, person, words } = text;
  const { people } = alerting;
  const offer = offersFor(text).find(({ number }) => String(number) === words[0]);
  if (!offer) return `${words.length ? 'There is no such offer' : 'Say which offer'}. Text HELP for a list.`;
  try {
    const choice = { offer: offer.number, values: nameValues(offer, words.slice(1)) };
    const chosen = person
      ? people.choose(business, person, choice, BY_TEXT)
      : people.change(business, { id: freeId(business, address), addresses: [address], choices: [choice] }, BY_TEXT);
    // To ask for something is to want messages again.
    people.setStopped(business, address, false, BY_TEXT);
    return `Subscribed to ${offer.title}: ${wordsOf(chosen.choices.at(-1)!)}. Text UNSUB ${offer.number} to end it, or STOP to end all.`;
  } catch (error) {
    if (!(error instanceof TocsinError)) throw error;
    return `${error.message} Text ${usageOf(offer)}`;
  }
}

/** The number itself, unless a recipient who has since changed numbers has that id. */
function freeId({ recipients, groups }: Business, { to }: Destination): string {
  const stem = to.replace(/[^\w+@.-]/g, '').slice(0, 80) || 'texted';
  for (let n = 1; ; n++) {
    const id = n === 1 ? stem : `${stem}-${n}`;
    if (!recipients.find(id) && !groups.find(id)) return id;
  }
}

function unsubscribe(text: Text): string {
  const { alerting, business, person, words } = text;
  const [which = 'ALL', ...values] = words;
  const offers = new Set(
    person?.choices
      .map(({ offer }) => offer)
      .filter((offer) => which.toUpperCase() === 'ALL' || String(offer) === which),
  );
  let left = person;
  for (const offer of offers)
    left = alerting.people.drop(business, left!, offer, nameValues(business.offer(offer).settings, values), BY_TEXT);
  const ended = person?.choices.filter((choice) => !left!.choices.includes(choice)) ?? [];
  return ended.length
    ? `Unsubscribed from ${joinFitting(ended.map(wordsOf), 200).replaceAll('\n', ', ')}.`
    : `Nothing was ended. ${list(text)}`;
}

function list({ person }: Text): string {
  return person?.choices.length
    ? `You have:\n${joinFitting(person.choices.map(wordsOf), 400)}`
    : 'You have no subscriptions. Text HELP for a list.';
}

export function stop({ alerting, business, address }: Text): string {
  alerting.people.setStopped(business, address, true, BY_TEXT);
  return `${business.title}: you will get no more messages. Text START to get them again.`;
}

export function start({ alerting, business, address }: Text): string {
  alerting.people.setStopped(business, address, false, BY_TEXT);
  return `${business.title}: messages are on again. Text HELP for help, or STOP to end them.`;
}

function link({ alerting, business, person, address }: Text): string | Reply {
  const isPrivate = alerting.channels.find(address.channel)?.personal && business.ownersOf(address).length === 1;
  const hasPage = person && isPrivate && alerting.links.pageOf(business.name, person, alerting.now());
  return hasPage ? { text: 'Your settings:', withLink: true } : 'There is no page for this number. Text HELP for help.';
}

export const lastDeliveries = errand(
  'last deliveries',
  ({ deliveries }: Alerting, [business, filter]: [string, { recipient?: string; search: string }]) =>
    deliveries.page(business, { ...filter, limit: ACKNOWLEDGEABLE }, WHOLE_SCOPE),
);

async function acknowledge({ alerting, business, address, person, words: [code] }: Text): Promise<string | Reply> {
  const filter = person ? { recipient: person.id, search: '' } : { search: address.to };
  const pages = await alerting.desks.ask(lastDeliveries, [business.name, filter]);
  const { items } = joinPages(pages, ACKNOWLEDGEABLE, ({ position }) => position);
  const mine = items.filter(
    (each) =>
      isAcknowledgeable(each) &&
      each.note.tries &&
      (person ?? each.note.route.some((step) => addressKey(step) === addressKey(address))),
  );
  const [meant, ...others] =
    code === undefined
      ? mine.slice(0, 1)
      : mine.filter(({ position }) => code === codeOf(position) || code === codeOf(position, LONG_CODE));
  if (!meant) return code === undefined ? 'There is nothing to acknowledge.' : 'None of your messages has that code.';
  if (others.length) {
    const earlier = others.map(({ position }) => `ACK ${codeOf(position, LONG_CODE)} for the one before`).join(', ');
    return `Several of your messages have that code. Text ACK ${codeOf(meant.position, LONG_CODE)} for the last, ${earlier}.`;
  }
  const count = await acknowledgeDelivery(alerting, meant.position, BY_TEXT);
  const { subscription, provenance } = meant;
  if (!count) return { text: `${subscription} is no longer open.`, provenance };
  return {
    text: `Acknowledged ${count > 1 ? `${plural(count, 'match', 'matches')} of ` : ''}${subscription}.`,
    provenance,
  };
}

export type Command = (text: Text) => string | Reply | Promise<string | Reply>;

/** The words for STOP and START are those that carriers require to work. */
const COMMANDS = new Map<string, Command>(
  (
    [
      ['SUB SUBSCRIBE', subscribe],
      ['UNSUB', unsubscribe],
      ['LIST', list],
      ['STOP STOPALL UNSUBSCRIBE CANCEL END QUIT OPTOUT REVOKE', stop],
      ['START UNSTOP', start],
      ['HELP INFO', help],
      ['LINK', link],
      ['ACK', acknowledge],
    ] as const
  ).flatMap(([words, command]) => words.split(' ').map((word) => [word, command] as const)),
);

export function readCommand(text: string): { command: Command | undefined; words: string[] } {
  // A phone adds the full stop, and a thumb leaves out the space.
  const tidy = text
    .slice(0, LONGEST_TEXT)
    .normalize('NFKC')
    .trim()
    .replace(/[.!]+$/, '')
    .replace(/^([a-z]+)(\d)/i, '$1 $2');
  const [first = '', ...words] = splitWords(tidy)[0] ?? [];
  const command = COMMANDS.get(first.toUpperCase().replace(/\W+$/, ''));
  // "STOP 101" means that offer only.
  return { command: command === stop && /^\d+$/.test(words[0] ?? '') ? unsubscribe : command, words };
}
