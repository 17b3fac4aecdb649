import {
  ConflictError,
  DEFAULT_PRIORITY,
  FROM_NO_TOPIC,
  InputError,
  NAME_RULE,
  UnavailableError,
  formatTime,
  isName,
  messageOf,
  quote,
  suggest,
  type CheckedInput,
  type Match,
  type OfferSettings,
  type ParameterValues,
  type Provenance,
} from '../../../../sdk/internal.ts';
import type { Caller, CallsOf } from '../../../kernel/control/handlers.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import { mapPage } from '../../../kernel/store/paging.ts';
import type { TemplateInfo } from '../api/index.ts';
import { noteAttempt, type DeliveryNote } from '../outbox/delivery.ts';
import type { TemplateFault } from '../outbox/liquid.ts';
import { templateWarnings } from './liquid-warnings.ts';
import { keepWords } from '../outbox/messages.ts';
import { failureOf } from '../outbox/post.ts';
import { TemplateRenderer, compile, variablesOf, type Brief, type Words } from '../outbox/words.ts';
import type { Business } from '../people/business.ts';
import { readValues } from '../people/parameters.ts';
import type { Destination } from '../people/person.ts';
import { inboxPage } from './inbox-calls.ts';
import type { CallParts } from './parts.ts';
import { withinBusiness } from './people-calls.ts';

type Trial = Omit<CheckedInput<'templates.test'>, 'business' | 'to'>;

/** They lead nowhere, so that a trial cannot unsubscribe anyone. */
const SAMPLE_LINKS = {
  acknowledge: 'https://example.com/acknowledge',
  unsubscribe: 'https://example.com/unsubscribe',
  preferences: 'https://example.com/preferences',
};

function sampleValues(offer: OfferSettings | undefined, given: ParameterValues): ParameterValues {
  if (!offer) return given;
  const made = offer.parameters.map(({ name, type, min, choices, default: usual }) => [
    name,
    usual ?? choices?.[0] ?? (type === 'number' ? (min ?? 1) : 'EXAMPLE'),
  ]);
  return { ...(Object.fromEntries(made) as ParameterValues), ...readValues(offer, given, false) };
}

const showTemplate = ({ templates }: Business, name: string): TemplateInfo => ({
  ...templates.get(name),
  revision: templates.revisionOf(name),
});

export function templateCalls(parts: CallParts): CallsOf<'templates'> {
  const { deliveries, desks, channels, outbox, now, nextPosition } = parts.alerting;
  const within = withinBusiness(parts);

  /** Its newest match, or else one made up to fit its fields. */
  async function matchFor(
    business: Business,
    { match, subscription: id }: Trial,
    caller: Caller,
  ): Promise<[Match, Provenance]> {
    const { rights } = caller;
    const filter = { business: business.name, subscription: id, search: '', limit: 1 };
    const [page] = id === undefined ? [] : await desks.ask(inboxPage, filter, { caller, subscription: id });
    const newest = page?.items[0];
    const entry = parts.subscriptions.find(id ?? '');
    const notify = entry && isVisible(entry, rights) ? entry.subscription?.notify : undefined;
    const names = notify?.flatMap(({ fields }) => fields.map(({ name }) => name));
    const fields = Object.fromEntries((names ?? ['value']).map((name) => [name, 42]));
    const time = formatTime(now());
    const made: Match = {
      ...{
        id: 'example',
        subscription: id ?? 'example',
        topic: `matches/${id ?? 'example'}`,
        time,
        key: 'example',
        fields,
      },
      events: [{ id: 'example', topic: 'example', time, data: fields }],
    };
    return [{ ...(newest?.shown.match ?? made), ...match }, newest?.provenance ?? FROM_NO_TOPIC];
  }

  async function write(
    business: Business,
    trial: Trial,
    to: string,
    caller: Caller,
  ): Promise<{ brief: Brief; words: Words; provenance: Provenance; fault?: unknown }> {
    const { channel: name, wordings, count } = trial;
    channels.refuseUnknown(name);
    const person = trial.recipient === undefined ? undefined : business.recipients.get(trial.recipient);
    const offer = trial.offer === undefined ? undefined : business.offer(trial.offer).settings;
    const stored = trial.template ?? (offer?.template || undefined);
    const template = wordings
      ? { name: '', wordings }
      : stored === undefined
        ? undefined
        : business.templates.get(stored);
    const [match, provenance] = await matchFor(business, trial, caller);
    const item = { match, values: sampleValues(offer, trial.values) };
    const brief: Brief = {
      ...{
        items: Array.from({ length: Math.min(count, 3) }, () => item),
        count,
        business: business.title,
        offer,
        asksAnswer: false,
      },
      channel: { name, instance: channels.find(name), to },
      personal: () => ({
        recipient: { id: person?.id ?? 'customer-17', name: person?.name ?? 'Customer 17' },
        ...{ zone: person?.zone ?? business.settings.zone, links: SAMPLE_LINKS, code: '0000' },
      }),
    };
    return { brief, provenance, ...(await new TemplateRenderer().write(brief, template)) };
  }

  function addressFor(
    business: Business,
    { channel, recipient }: Trial,
    to: string | undefined,
    { principal }: Caller,
  ): Destination {
    if (to !== undefined) return channels.readAll([{ channel, to }], [], principal.role === 'admin')[0]!;
    const own =
      recipient === undefined
        ? undefined
        : business.recipients.get(recipient).addresses.find((each) => each.channel === channel);
    const address = own ?? channels.placeOf(channel);
    if (!address)
      throw new InputError(`Say where to send it: give to, or a recipient who has an address on ${channel}.`);
    return address;
  }

  return {
    'templates.list': within((business, paging) => {
      const page = business.templates.page(paging, ({ name, wordings }) => [
        name,
        ...Object.values(wordings).flatMap((each) => Object.values(each)),
      ]);
      return mapPage(page, ({ name }) => showTemplate(business, name));
    }),

    'templates.get': within((business, { name }) => showTemplate(business, name)),

    'templates.put': within(async (business, { ifRevision, ...template }) => {
      const { templates } = business;
      const { name, wordings } = template;
      if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
      const known = ['default', ...channels.names];
      const unknown = Object.keys(wordings).find(
        (each) => !known.includes(each) && !templates.find(name)?.wordings[each],
      );
      if (unknown !== undefined)
        throw new InputError(`There is no channel ${quote(unknown)}. ${suggest(unknown, known)}`);
      await compile(template);
      templates.refuseIfStale(name, ifRevision);
      const created = !templates.find(name);
      templates.put(name, template);
      return { ...showTemplate(business, name), created, warnings: templateWarnings(wordings) };
    }),

    'templates.delete': within(({ templates }, { name, ifRevision }) => {
      templates.refuseIfStale(templates.get(name).name, ifRevision);
      templates.delete(name);
      return { name };
    }),

    'templates.preview': within(async (business, { to, ...trial }, caller) => {
      const { brief, words, fault } = await write(business, trial, to, caller);
      const { reason = messageOf(fault), place } = (fault ?? {}) as Partial<TemplateFault>;
      return {
        ...words,
        problem: fault === undefined ? undefined : { message: reason, ...place },
        warnings: fault === undefined ? templateWarnings(trial.wordings ?? {}) : [],
        variables: variablesOf(brief),
      };
    }),

    'templates.test': within(async (business, { to: written, ...trial }, caller) => {
      channels.refuseUnknown(trial.channel);
      const channel = channels.find(trial.channel);
      if (!channel)
        throw new UnavailableError(`The service ${channels.idOf(trial.channel)} is not running. Start it first.`);
      const address = addressFor(business, trial, written, caller);
      const { to, trusted = false } = address;
      if (business.isStopped(address)) throw new ConflictError(`${quote(to)} has asked for no more messages.`);
      const { words, provenance, fault } = await write(business, trial, to, caller);
      if (fault !== undefined) throw fault as Error;
      const position = nextPosition();
      const note: DeliveryNote = { kind: 'test', route: [address], tries: 1 };
      keepWords({ note }, words);
      const answer = await outbox.post
        .send(channel, { id: deliveries.idOf(position), to, trusted, priority: DEFAULT_PRIORITY, provenance, ...words })
        .then(
          (given) => (noteAttempt(note, now(), 'sent', given.text), given),
          (error: unknown) => noteAttempt(note, now(), failureOf(error).retry ? 'failed' : 'refused', messageOf(error)),
        );
      const delivery = {
        business: business.name,
        recipient: trial.recipient ?? to,
        subscription: null,
        alert: null,
        note,
        provenance,
      };
      deliveries.add({ ...delivery, state: 'dropped' }, undefined, position);
      if (answer) deliveries.update({ ...delivery, position, lane: null }, 'sent', undefined, answer.reference);
      return deliveries.show((await deliveries.at(position))!);
    }),
  };
}
