/** A recipient's own page. It is plain forms, so it works in any browser and with no script. */
import type { Address, Choice, LinkView, OfferSettings, Parameter } from '../../../../sdk/internal.ts';
import { hidden, markup, type Html } from './html.ts';

/** Begins the name of a field that holds a parameter's value. */
export const VALUE_PREFIX = 'value.';

type View = LinkView & { kind: 'preferences' };
/** What was typed into the form that was refused, so that it need not be typed again. */
type Typed = (name: string) => string | undefined;

const WORDS = new Map([
  ['email', 'E-mail'],
  ['sms', 'Text message'],
]);
const wordFor = (name: string): string => WORDS.get(name) ?? name.replace(/^./, (first) => first.toUpperCase());
const labelOf = ({ label, name }: Parameter): string => label || wordFor(name).replaceAll('_', ' ');
const option = (value: string, text: string, chosen: string | undefined): Html =>
  markup`<option value="${value}"${value === chosen && markup` selected`}>${text}</option>`;

function chosen({ offer: number, values }: Choice, offers: OfferSettings[]): Html {
  const { title, parameters } = offers.find((offer) => offer.number === number)!;
  const details = parameters.map((parameter) => `${labelOf(parameter)}: ${values[parameter.name]}`).join(' · ');
  const fields = Object.fromEntries(Object.entries(values).map(([name, value]) => [VALUE_PREFIX + name, value]));
  return markup`<li><div><strong>${title}</strong><p class="muted">${details}</p></div>
<form method="post">${hidden({ offer: number, ...fields })}
<button name="do" value="drop" aria-label="Unsubscribe from ${title} ${details}">Unsubscribe</button></form></li>`;
}

function field(parameter: Parameter, typed: Typed): Html {
  const { type, choices, min, max } = parameter;
  const name = VALUE_PREFIX + parameter.name;
  const value = typed(name) ?? parameter.default?.toString();
  const bounds = [min !== undefined && markup` min="${min}"`, max !== undefined && markup` max="${max}"`];
  const input =
    type === 'number'
      ? markup`<input name="${name}" value="${value}" type="number" step="any"${bounds} required>`
      : choices?.length
        ? markup`<select name="${name}">${choices.map((choice) => option(choice, choice, value))}</select>`
        : markup`<input name="${name}" value="${value}" maxlength="200" required>`;
  return markup`<label>${labelOf(parameter)}${input}</label>`;
}

function offered({ number, title, description, parameters }: OfferSettings, typed: Typed): Html {
  const own: Typed = (name) =>
    typed('do') === 'choose' && typed('offer') === String(number) ? typed(name) : undefined;
  return markup`<form method="post" class="offer">${hidden({ offer: number })}
<div><h3>${title}</h3><p class="muted">${description}</p></div>
<div class="row">${parameters.map((parameter) => field(parameter, own))}
<button class="main" name="do" value="choose" aria-label="Subscribe to ${title}">Subscribe</button></div></form>`;
}

function address({ channel, to, stopped }: Address, index: number, { recipient, ownChannels }: View): Html {
  const button = (action: string, text: string): Html =>
    markup`<button name="do" value="${action}" aria-label="${text}: ${to}">${text}</button>`;
  return markup`<li><div><strong>${to}</strong>
<p class="muted">${wordFor(channel)}${stopped && markup` · <span class="stopped">Stopped</span>`}</p></div>
<form method="post" class="row">${hidden({ channel, to })}
${index > 0 && recipient.use === 'first' && button('prefer', 'Try first')}
${stopped ? button('start', 'Resume') : button('stop', 'Stop')}
${ownChannels.includes(channel) && button('remove', 'Remove')}</form></li>`;
}

function waiting({ channel, to }: View['unconfirmed'][number]): Html {
  return markup`<li><div><strong>${to}</strong>
<p class="muted">${wordFor(channel)} · <span class="stopped">Not confirmed</span></p></div>
<form method="post" class="row">${hidden({ channel, to })}
<button name="do" value="add" aria-label="Send the link again: ${to}">Send the link again</button>
<button name="do" value="remove" aria-label="Remove: ${to}">Remove</button></form></li>`;
}

function newAddress({ ownChannels }: View, typed: Typed): Html {
  const own: Typed = (name) => (typed('do') === 'add' ? typed(name) : undefined);
  return markup`<form method="post" class="offer"><div class="row">
<label>Kind<select name="channel">${ownChannels.map((name) => option(name, wordFor(name), own('channel')))}</select></label>
<label>Address or number<input name="to" value="${own('to')}" maxlength="2000" required></label>
<button name="do" value="add">Add</button></div></form>`;
}

function times({ recipient, zone: usual }: View, typed: Typed): Html {
  const { quiet, addresses } = recipient;
  const zone = typed('zone') ?? recipient.zone ?? '';
  const zones = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone'), ...(zone ? [zone] : [])])];
  const use = typed('use') ?? recipient.use;
  const tick = (value: string, text: string): Html =>
    markup`<label class="tick"><input type="radio" name="use" value="${value}"${value === use && markup` checked`}>${text}</label>`;
  return markup`<form method="post" class="stack">
${addresses.length > 1 ? markup`<fieldset><legend>Send each message to</legend>${tick('first', 'The first address that works')}${tick('all', 'All my addresses')}</fieldset>` : hidden({ use })}
<label>Time zone<select name="zone">${option('', `The usual (${usual.replaceAll('_', ' ')})`, zone)}${zones.map((each) => option(each, each.replaceAll('_', ' '), zone))}</select></label>
<div class="row">
<label>Quiet from<input type="time" name="from" value="${typed('from') ?? quiet?.from}" aria-describedby="quiet"></label>
<label>Quiet until<input type="time" name="until" value="${typed('until') ?? quiet?.to}" aria-describedby="quiet"></label></div>
<p class="muted" id="quiet">In quiet hours, whatever is not urgent waits until they end. Leave both empty for none.</p>
<button class="main" name="do" value="save">Save</button></form>`;
}

export function preferences(view: View, typed: Typed): Html {
  const { recipient, offers, ownChannels } = view;
  const { name, choices, addresses } = recipient;
  const open = offers.filter(({ listed, open }) => listed || open);
  const section = (title: string, body: (Html | false)[]): Html => markup`<section><h2>${title}</h2>${body}</section>`;
  const listOr = (items: Html[], none: string): Html =>
    items.length ? markup`<ul>${items}</ul>` : markup`<p class="muted">${none}</p>`;
  return markup`<p class="muted">${name && `For ${name}. `}Anyone who has this link can change what is here, so keep it to yourself.</p>
${
  offers.length > 0 &&
  section('What you get', [
    listOr(
      choices.map((choice) => chosen(choice, offers)),
      'You have not subscribed to anything yet.',
    ),
  ])
}
${
  open.length > 0 &&
  section(
    'What you can add',
    open.map((offer) => offered(offer, typed)),
  )
}
${section('Where it goes', [
  listOr(
    [...addresses.map((each, index) => address(each, index, view)), ...view.unconfirmed.map(waiting)],
    'You have no address yet.',
  ),
  ownChannels.length > 0 && newAddress(view, typed),
])}
${section('How and when', [times(view, typed)])}`;
}
