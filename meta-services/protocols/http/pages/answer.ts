/** The pages behind signed links. A GET only shows, because mail scanners and link previews follow every link. */
import {
  InputError,
  NotFoundError,
  TocsinError,
  plural,
  type LinkAction,
  type LinkView,
} from '../../../../sdk/internal.ts';
import { readBytes } from '../body.ts';
import { MethodError, type Exchange } from '../exchange.ts';
import { markup, type Html } from './html.ts';
import { PAGE_HEADERS, page } from './layout.ts';
import { VALUE_PREFIX, preferences } from './preferences.ts';

const MAX_FORM_BYTES = 16_384;

const DONE = new Map([
  ['choose', 'You are subscribed.'],
  ['drop', 'You are unsubscribed.'],
  ['add', 'A link is on its way to that address. Open it within a day to confirm the address.'],
  ['remove', 'The address is removed.'],
  ['prefer', 'That address is now tried first.'],
  ['stop', 'Nothing more will be sent to that address.'],
  ['start', 'That address gets messages again.'],
  ['save', 'Your settings are saved.'],
]);

function readAction(form: URLSearchParams): LinkAction {
  const text = (name: string): string => form.get(name) ?? '';
  const action = text('do');
  switch (action) {
    case 'choose':
    case 'drop': {
      const values = [...form].flatMap(([name, value]) =>
        name.startsWith(VALUE_PREFIX) ? [[name.slice(VALUE_PREFIX.length), value] as const] : [],
      );
      return { do: action, offer: Number(text('offer')), values: Object.fromEntries(values) };
    }
    case 'add':
    case 'remove':
    case 'prefer':
    case 'stop':
    case 'start':
      return { do: action, channel: text('channel'), to: text('to') };
    case 'save': {
      const [from, to] = [text('from'), text('until')];
      if (!from !== !to) throw new InputError('Quiet hours need both times. Give the other, or empty this one.');
      return {
        do: action,
        use: text('use') === 'all' ? 'all' : 'first',
        zone: text('zone') || null,
        quiet: from ? { from, to } : null,
      };
    }
    default:
      throw new InputError('The form did not say what to do. Try again.');
  }
}

const when = (time: string): string => `${time.slice(0, 16).replace('T', ' ')} UTC`;
const confirm = (text: string): Html => markup`<form method="post"><button class="main">${text}</button></form>`;

type PageView = Exclude<LinkView, { kind: 'calendar' }>;

function show(view: PageView, notice: Html | undefined, form?: URLSearchParams): string {
  const titled = (title: string, body: Html): string =>
    page(view.business, title, markup`${notice}<section>${body}</section>`);
  if (view.kind === 'preferences')
    return page(
      view.business,
      'Your notifications',
      markup`${notice}${preferences(view, (name) => form?.get(name) ?? undefined)}`,
    );
  if (view.kind === 'unsubscribe') {
    const what = view.offer
      ? markup`<strong>${view.offer}</strong>`
      : markup`any messages at <strong>${view.to}</strong>`;
    return view.done
      ? titled('You are unsubscribed', markup`<p>You will no longer get ${what}.</p>`)
      : titled('Unsubscribe?', markup`<p>You will then no longer get ${what}.</p>${confirm('Unsubscribe')}`);
  }
  if (view.kind === 'address') {
    const to = markup`<strong>${view.to}</strong>`;
    return view.done
      ? titled('The address is confirmed', markup`<p>Notifications can now go to ${to}.</p>`)
      : titled(
          'Confirm this address?',
          markup`<p>Notifications can then go to ${to}. If you did not ask for that, close this page.</p>${confirm('Confirm')}`,
        );
  }
  const { state, time, closed } = view.alert;
  const about = markup`<div><h2>${view.title}</h2><p class="muted">${view.count > 1 && `${plural(view.count, 'match', 'matches')}, the last at `}${when(time)}</p></div>`;
  if (!closed)
    return titled(
      'Acknowledge?',
      markup`${about}<p>This says that you are dealing with it, so it goes to nobody else.</p>${confirm('Acknowledge')}`,
    );
  return state === 'cleared'
    ? titled('It has cleared', markup`${about}<p>It ended by itself at ${when(closed.time)}.</p>`)
    : titled('Acknowledged', markup`${about}<p>By ${closed.by}, at ${when(closed.time)}.</p>`);
}

export async function answerPage(exchange: Exchange, token: string): Promise<void> {
  const { request, query, site } = exchange;
  const { selfService } = site.context.broker;
  if (!selfService) throw new NotFoundError('This broker has no recipients.');
  const send = (status: number, text: string, headers = {}): void =>
    exchange.send(status, 'text/html; charset=utf-8', text, { ...PAGE_HEADERS, ...headers });
  if (!['GET', 'HEAD', 'POST'].includes(request.method!)) throw new MethodError(exchange, ['GET', 'POST']);
  let view: PageView | undefined;
  let form: URLSearchParams | undefined;
  try {
    const found = await selfService.view(token);
    if (found.kind === 'calendar') {
      if (request.method === 'POST') throw new InputError('This link is a calendar, which can only be read.');
      return exchange.send(200, 'text/calendar; charset=utf-8', found.text, PAGE_HEADERS);
    }
    view = found;
    const done = DONE.get(query.get('done') ?? '');
    if (request.method !== 'POST')
      return send(200, show(view, done ? markup`<p role="status">${done}</p>` : undefined));
    form = new URLSearchParams((await readBytes(exchange, MAX_FORM_BYTES)).toString());
    // RFC 8058, 3.1: the POST comes in either encoding of a form, with nothing else, and must not be redirected.
    const action: LinkAction = view.kind === 'preferences' ? readAction(form) : { do: 'confirm' };
    await selfService.act(token, action);
    if (action.do === 'confirm') send(200, show((await selfService.view(token)) as PageView, undefined));
    else send(303, '', { location: `?done=${action.do}` });
  } catch (error) {
    if (!(error instanceof TocsinError)) throw error;
    const notice = markup`<p role="alert">${error.message}</p>`;
    send(error.status, view ? show(view, notice, form) : page('', 'This link does not work', notice));
  }
}
