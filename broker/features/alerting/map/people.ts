/** One business's people on the map, and the sends that lead to them. */
import { OFFER_PREFIX, plural, type Send } from '../../../../sdk/internal.ts';
import { drawLookups, type Stroke } from '../../../kernel/drawing.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { offerNamed } from '../outbox/audience.ts';
import type { Business } from '../people/business.ts';
import { readWhen } from '../people/match-reader.ts';

const STOPPED = 'It does not run, so what is sent through it waits';

function* drawTemplateUse(from: string, name: string | undefined): Generator<Stroke> {
  if (!name) return;
  yield { expected: `template:${name}`, fault: 'There is no such template, so plain words are sent' };
  yield { from, to: `template:${name}`, how: 'uses' };
}

export function* drawSend(
  { channels }: Alerting,
  business: Business,
  from: string,
  { to: name, template }: Send,
): Generator<Stroke> {
  const offer = offerNamed(business, name)?.settings.number;
  const kind = business.kindOf(name) ?? (channels.placeOf(name) ? 'channel' : 'recipient');
  const to = name.startsWith(OFFER_PREFIX) ? `offer:${offer ?? name.slice(OFFER_PREFIX.length)}` : `${kind}:${name}`;
  yield { expected: to, fault: 'Nothing has this name, so what is sent to it is a dead letter' };
  yield { from, to, how: 'tells' };
  if (kind === 'channel' && !channels.find(name)) yield { about: to, fault: STOPPED };
  yield* drawTemplateUse(from, template);
}

function* drawRecipients({ channels }: Alerting, business: Business): Generator<Stroke> {
  const used = new Set<string>();
  for (const person of business.recipients.values()) {
    const node = `recipient:${person.id}`;
    const addresses = business.reachable(person);
    const fault = !addresses.length && (person.addresses.length ? 'Every address is stopped' : 'It has no address');
    yield { node, note: person.name, fault };
    for (const { channel } of addresses) {
      used.add(channel);
      yield { from: node, to: `channel:${channel}`, how: 'uses' };
    }
    for (const group of person.groups) yield { from: `group:${group}`, to: node, how: 'uses' };
    for (const { offer } of person.choices) yield { from: `offer:${offer}`, to: node, how: 'tells' };
  }
  for (const name of used) {
    yield { expected: `channel:${name}`, fault: 'There is no such channel' };
    if (channels.names.includes(name) && !channels.find(name)) yield { about: `channel:${name}`, fault: STOPPED };
  }
}

export function* drawPeople(alerting: Alerting, business: Business): Generator<Stroke> {
  const { groups, rotas, offers, templates } = business;
  yield* drawRecipients(alerting, business);
  for (const { name, url } of groups.values()) {
    const { size } = business.membersOf(name);
    const note = `${plural(size, 'member')}${url ? ', and those at its URL' : ''}`;
    yield { node: `group:${name}`, note, fault: !size && !url && 'It has no members' };
  }
  for (const { name } of rotas.stored.values()) {
    const [node, onCall] = [`rota:${name}`, rotas.onCall(name, alerting.now())];
    yield { node, note: onCall && `${onCall} is on call`, fault: !onCall && 'Nobody is on call' };
    for (const id of rotas.peopleOf(name)) yield { from: node, to: `recipient:${id}`, how: 'uses' };
  }
  for (const { settings } of offers.values()) {
    const node = `offer:${settings.number}`;
    yield { node, note: settings.title };
    yield* drawTemplateUse(node, settings.template);
    if (settings.when.trim()) yield* drawLookups(node, [readWhen(settings.when)]);
  }
  for (const { name } of templates.values()) yield { node: `template:${name}` };
}
