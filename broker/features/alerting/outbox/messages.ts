import type { Item } from './items.ts';
import type { Business } from '../people/business.ts';
import { withoutTokens } from '../people/links.ts';
import { digestOfAddress } from '../people/person.ts';
import {
  DEFAULT_PRIORITY,
  InputError,
  messageOf,
  quote,
  type Channel,
  type Message,
  type MessageLinks,
} from '../../../../sdk/internal.ts';
import { withoutEvents, type AlertNote } from './alerts.ts';
import { needsAddress } from './audience.ts';
import { noteAttempt, type Delivery } from './delivery.ts';
import type { OutboxParts } from './parts.ts';
import { TemplateRenderer, type Brief, type Words } from './words.ts';

const URGENT_PRIORITY = 9;
const LOGGED_LENGTH = 500;
/** Besides its last. */
const NAMED_IN_DIGEST = 20;

/** What a person texts after ACK. It need only tell their own last few messages apart. */
export const codeOf = (position: number, digits = 4): string => String(position).padStart(digits, '0').slice(-digits);

export const isAcknowledgeable = ({ note, alert }: Delivery): boolean =>
  alert !== null && note.offer === undefined && !note.job && !note.redacted;

export function keepWords(delivery: Pick<Delivery, 'note'>, { title, text }: Words): void {
  Object.assign(delivery.note, {
    title: withoutTokens(title).slice(0, LOGGED_LENGTH),
    text: withoutTokens(text).slice(0, LOGGED_LENGTH),
  });
}

/** A notification with all that its message needs from its desk. */
export interface Outgoing {
  delivery: Delivery;
  /** The first few of its matches and the last, whole. */
  items: (Brief['items'][number] & Pick<AlertNote, 'escalates'>)[];
  answerable: boolean;
}

export async function outgoingOf(
  { alerts, titles }: OutboxParts,
  delivery: Delivery,
  all: readonly Item[],
): Promise<Outgoing> {
  const named = all.length > NAMED_IN_DIGEST ? [...all.slice(0, NAMED_IN_DIGEST), all.at(-1)!] : all;
  const items = await Promise.all(
    named.map(async ({ alert, values, match: brief }) => {
      const { match: whole = brief, escalates, title, reason } = (await alerts.note(alert)) ?? {};
      const match = delivery.note.redacted ? withoutEvents(whole) : whole;
      return { match, values, escalates, reason, title: await titles.of(title, match) };
    }),
  );
  return { delivery, items, answerable: isAcknowledgeable(delivery) && all.some((item) => !item.match.cleared) };
}

/** Makes the message of a notification, for the address that is first on its route. */
export class Messages {
  private readonly renderer = new TemplateRenderer();

  constructor(private readonly parts: OutboxParts) {}

  async make({ delivery, items, answerable }: Outgoing, business: Business, channel: Channel): Promise<Message> {
    const { parts } = this;
    const person = delivery.note.stored && business.recipients.find(delivery.recipient);
    const { note, position, count, recipient } = delivery;
    const { channel: name, to: written, trusted = false, unchecked } = note.route[0]!;
    // Only a channel that runs says whether it has addresses, and none did where the `<send>` was read.
    if (note.via === name && !note.stored && channel.address) throw new InputError(needsAddress(name));
    const to = unchecked ? parts.channels.read({ channel: name, to: written }).to : written;
    const id = parts.deliveries.idOf(position);
    const priority = note.urgent && items.length ? URGENT_PRIORITY : DEFAULT_PRIORITY;
    // An address that several recipients have, such as a team's mailbox, is read by them all.
    const isPrivate = (): boolean =>
      channel.personal === true && business.ownersOf({ channel: name, to }).every((owner) => owner.id === recipient);
    if (note.kind === 'reply') {
      const link = this.linkOfReply(delivery, business, isPrivate());
      const text = channel.escape?.(note.text!, to) ?? note.text!;
      return { id, to, trusted, priority, title: business.title, text: link ? `${text} ${link}` : text };
    }

    const { match, reason, escalates = false } = items.at(-1)!;
    let made: MessageLinks | undefined;
    const links = (): MessageLinks =>
      (made ??= {
        acknowledge: answerable ? parts.links.url('a', position) : undefined,
        // Those who share a mailbox may stop what comes to it, but not end one recipient's choices.
        unsubscribe: channel.personal
          ? parts.links.url('u', business.name, recipient, isPrivate() ? (note.offer ?? null) : null, name, to)
          : undefined,
        preferences: person && isPrivate() ? parts.links.pageOf(business.name, person, parts.now()) : undefined,
      });
    const offer = note.offer === undefined ? undefined : business.offers.get(note.offer)?.settings;
    const brief: Brief = {
      items,
      count,
      business: business.title,
      offer,
      channel: { name, instance: channel, to },
      asksAnswer: answerable && escalates,
      personal: () => ({
        recipient: { id: recipient, name: person?.name ?? note.name ?? '' },
        zone: person?.zone ?? note.zone ?? business.settings.zone,
        links: links(),
        code: answerable ? codeOf(position) : undefined,
      }),
    };
    const words = await this.words(delivery, brief, business, note.template ?? (offer?.template || undefined));
    keepWords(delivery, words);
    const { title, text, html } = words;
    // A channel that sends only text has no use for links, and signing them would be a good part of an SMS's cost.
    return {
      id,
      to,
      trusted,
      priority,
      title,
      text,
      html,
      match,
      reason,
      provenance: delivery.provenance,
      count: count > 1 ? count : undefined,
      links: channel.textOnly ? undefined : links(),
    };
  }

  private linkOfReply({ note, recipient }: Delivery, business: Business, isPrivate: boolean): string | undefined {
    const { links, now } = this.parts;
    const owner = business.recipients.find(recipient);
    if (!owner) return undefined;
    if (note.confirmBy === undefined)
      return note.withLink && isPrivate ? links.pageOf(business.name, owner, now()) : undefined;
    return links.url('c', business.name, owner.id, owner.linkKey, digestOfAddress(note.route[0]!), note.confirmBy);
  }

  private async words({ note }: Delivery, brief: Brief, business: Business, name: string | undefined): Promise<Words> {
    const template = name === undefined ? undefined : business.templates.find(name);
    const { words, fault } = await this.renderer.write(brief, template);
    if (name === undefined || (template && fault === undefined) || note.tries) return words;
    const why = template
      ? `The template ${quote(name)} failed. ${messageOf(fault)}`
      : `There is no template ${quote(name)}.`;
    noteAttempt(note, this.parts.now(), 'noted', `${why} Plain words are used.`);
    this.parts.counters.template_faults.add();
    return words;
  }
}
