import {
  InputError,
  defineService,
  escapeXmlText,
  forSending,
  oneLine,
  quote,
  requireSettings,
  shorten,
  suggest,
  type Message,
} from '../../../sdk/internal.ts';
import {
  HttpClient,
  LOGIN_FAULTS,
  openMailer,
  phoneReader,
  type Mailer,
  type Phone,
} from '../../../sdk/node/internal.ts';
import { GatewaySettings, fill, type Blanks, type Gateway } from './settings.ts';

const USUAL_LENGTHS = { pager: 240, mms: 1600, fax: Infinity };

/** By way of UTF-8, in which half a character becomes the mark for an unknown one. */
const percent = (value: string): string => encodeURIComponent(Buffer.from(value).toString());

const BODIES = {
  form: { type: 'application/x-www-form-urlencoded', escape: percent },
  json: { type: 'application/json', escape: (value: string) => JSON.stringify(value).slice(1, -1) },
  xml: {
    type: 'application/xml; charset=utf-8',
    escape: (value: string) =>
      escapeXmlText(value.replace(/[^\P{Cc}\t\n\r]/gu, ''))
        .replaceAll('"', '&quot;')
        .replaceAll("'", '&apos;'),
  },
};

/** A pager has a number of its carrier's own, which need not be a phone's. */
function readPager(written: string): Phone {
  const number = written.replace(/[\s().-]/g, '');
  if (/^\+?\d{3,15}$/.test(number)) return { number, national: number.replace('+', '') };
  throw new InputError(`${quote(written)} is not a pager's number, which has 3 to 15 digits.`);
}

/** A pager shows one line of ASCII. */
const forPager = (text: string): string =>
  oneLine(text)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .normalize()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[–—−]/g, '-')
    .replace(/[^ -~]/gu, '?');

const subjectOf = ({ kind, subject }: Gateway): string => subject ?? (kind === 'pager' ? '' : '{title}');

/** Where a gateway has no place for the title, it comes before the text. */
function blanksOf(gateway: Gateway, phone: Phone, { id, title, text }: Message): Blanks {
  const { kind, maxLength = USUAL_LENGTHS[kind], email, url = '', body = '' } = gateway;
  const hasTitle = (email ? subjectOf(gateway) : url + body).includes('{title}');
  const joined = hasTitle ? text : [title, text].filter(Boolean).join(': ');
  const whole = kind === 'pager' ? forPager(joined) : joined;
  return {
    ...phone,
    digits: phone.number.replace('+', ''),
    id,
    title: oneLine(title),
    text: shorten(whole, maxLength, '...'),
  };
}

export const gatewayChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'gateway',
    version: '1.0.0',
    summary: 'Sends pages, faxes and MMS through e-mail and HTTP gateways',
    runtimes: ['node'],
    startsStopped: true,
    settings: GatewaySettings,
  },
  async start(context) {
    const { smtp, country, timeout, rate } = context.settings;
    let [gateways, mailer] = [[] as Gateway[], undefined as Mailer | undefined];
    async function takeGateways(): Promise<void> {
      const wanted = context.settings.gateways;
      const usesMail = wanted.some(({ email }) => email);
      requireSettings('channel.gateway', {
        gateways: wanted.length,
        ...(usesMail && { 'smtp.host': smtp.host, 'smtp.from': smtp.from }),
      });
      if (usesMail) mailer ??= context.own(await openMailer(smtp, context.clock));
      gateways = wanted;
    }
    await takeGateways();
    context.followSettings(['gateways'], takeGateways);
    const http = context.own(new HttpClient(context.clock));
    const readPhone = await phoneReader(country);

    function readAddress(written: string): { gateway: Gateway; phone: Phone } {
      const names = gateways.map(({ name }) => name);
      const [, name, number = ''] = /^(?:([^:]*):)?(.*)$/s.exec(written.trim())!;
      if (name === undefined && gateways.length > 1)
        throw new InputError(`${quote(written)} names no gateway. Write it like ${names[0]}:+12025550117.`);
      const gateway = gateways[name === undefined ? 0 : names.indexOf(name.trim().toLowerCase())];
      if (!gateway) throw new InputError(`There is no gateway ${quote(name!)}. ${suggest(name!, names)}`);
      return { gateway, phone: (gateway.kind === 'pager' ? readPager : readPhone)(number) };
    }

    return {
      rate,
      concurrency: 8,
      queueOf: (to) => gateways.find(({ name }) => to.startsWith(`${name}:`))?.name,
      address(written) {
        const { gateway, phone } = readAddress(written);
        return `${gateway.name}:${phone.number}`;
      },
      async send(message, signal) {
        const { gateway, phone } = forSending(() => readAddress(message.to));
        const { kind, email, url, body, authorization, success } = gateway;
        const blanks = blanksOf(gateway, phone, message);
        const filled = (pattern: string, escape: (value: string) => string = String): string =>
          fill(pattern, (name) => escape(blanks[name]));
        if (email) {
          const { id, title, text } = blanks;
          const subject = filled(subjectOf(gateway));
          // A fax gateway prints what is attached, and takes the body for a cover sheet at most.
          const content =
            kind === 'fax'
              ? {
                  text: title,
                  attachments: [
                    {
                      filename: 'message.txt',
                      content: subject.includes(title) ? `${title}\n\n${text}\n` : `${text}\n`,
                    },
                  ],
                }
              : { text };
          return mailer!.send({ id, to: filled(email), subject, ...content }, signal);
        }
        const { type, escape } = BODIES[gateway.format];
        return http.deliver(
          {
            ...{ url: filled(url!, percent), trusted: true, timeout, signal, method: body ? 'POST' : 'GET' },
            headers: { ...(body && { 'content-type': type }), ...(authorization && { authorization }) },
            body: body ? filled(body, escape) : undefined,
            mendable: LOGIN_FAULTS,
          },
          success,
        );
      },
    };
  },
});
