import { domainToASCII } from 'node:url';
import { z } from 'zod';
import { formatDuration, quote } from '../../engine/contracts/index.ts';
import { durationSetting } from '../../engine/contracts/time.ts';
import { oneLine, shorten } from '../../formats/text/json-body.ts';
import { InputError, messageOf } from '../api/index.ts';
import { SendError, type Answer } from '../channel.ts';
import { systemClock, type Clock } from '../clock.ts';
import { checkedText, secretSetting } from '../settings.ts';
import { authoritySetting, readAuthority } from './authority.ts';
import { plainId } from './digest.ts';
import { HttpClient } from './http-client.ts';
import { OAuthSettings, tokenLogin } from './mail-login.ts';
import { isFinalRefusal } from './mail-refusal.ts';

const PORTS = { starttls: 587, tls: 465, none: 25 };
/** A server may scan a message before it confirms it. RFC 5321 allows ten minutes, but the broker gives a send five. */
const TO_CONFIRM = 180_000;
/** RFC 5322's dot-atom, with RFC 6532's letters. It lacks % and !, with which old relays send mail on to another host. */
const LOCAL_PART = /^[\p{L}\p{N}#$&'*+/=?^_`{|}~-]+(?:\.[\p{L}\p{N}#$&'*+/=?^_`{|}~-]+)*$/u;
const DOMAIN = /^[a-z\d][a-z\d-]*(?:\.[a-z\d][a-z\d-]*)*$/;

/** One address, with or without a name before it. Throws an `InputError`. */
export function readMailbox(written: string): { name: string; address: string } {
  const text = written.length > 500 ? '' : written.trim().normalize();
  const [, name = '', bare = text] = /^("[^"]*" *|[^<>@\r\n]*)<([^<>]*)>$/.exec(text) ?? [];
  const [local = '', host = '', ...more] = bare.replace(/^mailto:/i, '').split('@');
  const domain = /^[\p{L}\p{M}\p{N}.-]+$/u.test(host) ? domainToASCII(host) : '';
  const address = `${local}@${domain}`;
  if (more.length || !LOCAL_PART.test(local) || !DOMAIN.test(domain) || address.length > 254)
    throw new InputError(`${quote(written)} is not one e-mail address. Write it like on-call@example.com.`);
  return { name: oneLine(name).replace(/^"(.*)"$/, '$1'), address };
}

/** How to reach an SMTP server. A mailer needs `host` and `from`. */
export const MailSettings = z.strictObject({
  host: z.string().optional().describe("The SMTP server's name or address"),
  port: z.int().min(1).max(65_535).optional().describe('Without it: 587 for starttls, 465 for tls, 25 for none'),
  security: z
    .enum(['starttls', 'tls', 'none'])
    .default('starttls')
    .describe('With starttls or tls, nothing is sent unless it is encrypted'),
  username: z
    .string()
    .optional()
    .describe('For a server that wants a login. With oauth, it is the sender unless given'),
  password: secretSetting('The password of that login'),
  from: checkedText(readMailbox).optional().describe('The sender, such as Alerts <alerts@example.com>'),
  replyTo: checkedText(readMailbox).optional().describe('Where answers go, if not to the sender'),
  ca: authoritySetting(),
  connections: z.int().min(1).max(100).default(5).describe('How many connections are kept open'),
  timeout: durationSetting('30s', '100ms').describe('How long it may take to hand a message to the server'),
  oauth: OAuthSettings.prefault({}).meta({ title: 'OAuth', description: 'For Microsoft 365 and Gmail' }),
});
export type MailSettings = z.infer<typeof MailSettings>;

export interface Mail {
  /** The Message-ID is made from it, so that a mailbox can drop a repeat. */
  id: string;
  to: string;
  subject: string;
  text: string;
  html?: string;
  /** Each value is one line of ASCII. */
  headers?: Record<string, string>;
  attachments?: { filename: string; content: string }[];
}

export interface Mailer {
  /** Throws a `SendError`. */
  send(mail: Mail, signal: AbortSignal): Promise<Answer>;
  dispose(): void;
}

function refusal(error: unknown, host: string): SendError {
  const retry = !(error instanceof InputError || isFinalRefusal(error));
  return new SendError(`${host}: ${shorten(oneLine(messageOf(error)), 300)}`, { retry });
}

interface Deadline {
  signal: AbortSignal;
  handedOver(): void;
  dispose(): void;
}

/** Gives up a send that stalls. A server that has the whole message mostly delivers it, so a retry would repeat it: RFC 1047. */
function deadlineOf(clock: Clock, host: string, timeout: number, given: AbortSignal): Deadline {
  const controller = new AbortController();
  const giveUp = (): void => controller.abort(given.reason);
  const end = (words: string, retry: boolean) => () => controller.abort(new SendError(`${host}: ${words}`, { retry }));
  let timer = clock.after(timeout, end(`It has not taken the message in ${formatDuration(timeout)}.`, true));
  if (given.aborted) giveUp();
  given.addEventListener('abort', giveUp);
  return {
    signal: controller.signal,
    handedOver(): void {
      const wait = Math.max(timeout, TO_CONFIRM);
      const words = `It has the whole message, and has not confirmed that in ${formatDuration(wait)}.`;
      timer.dispose();
      timer = clock.after(wait, end(`${words} It may have been delivered, so it is not sent there again.`, false));
    },
    dispose(): void {
      timer.dispose();
      given.removeEventListener('abort', giveUp);
    },
  };
}

/** A pool of SMTP connections. It makes none until there is something to send. */
export async function openMailer(settings: MailSettings, clock: Clock = systemClock): Promise<Mailer> {
  const { host = '', security, port = PORTS[security], username, password, oauth, timeout } = settings;
  const from = readMailbox(settings.from ?? '');
  const replyTo = settings.replyTo === undefined ? undefined : readMailbox(settings.replyTo);
  const http = new HttpClient(clock);
  const passwordLogin = username ? { user: username, pass: password } : undefined;
  const { createTransport } = await import('nodemailer');
  const transport = createTransport({
    ...{ pool: true as const, host, port, maxConnections: settings.connections, maxMessages: 1000 },
    // One more try covers a pooled connection that the server has closed. Further ones are the broker's to make.
    maxRequeues: 1,
    ...{ secure: security === 'tls', requireTLS: security === 'starttls', ignoreTLS: security === 'none' },
    ...{ connectionTimeout: timeout, greetingTimeout: timeout, idleTimeout: timeout, dnsTimeout: timeout },
    // It would be the same at every step, so each send's own deadline comes first.
    socketTimeout: 2 * Math.max(timeout, TO_CONFIRM),
    ...{ disableFileAccess: true, disableUrlAccess: true },
    tls: { ca: await readAuthority(settings.ca) },
    auth: oauth.provider === 'none' ? passwordLogin : tokenLogin(oauth, username || from.address, http, timeout),
  });
  const underWay = new Map<unknown, Deadline>();
  // The message is read only once the server has asked for it.
  transport.use('stream', ({ message, data }, done) => {
    message.processFunc((stream) => stream.once('end', () => underWay.get(data.signal)?.handedOver()));
    done();
  });
  return {
    async send({ id, to, subject, headers, ...content }, given) {
      const deadline = deadlineOf(clock, host, timeout, given);
      const { signal } = deadline;
      underWay.set(signal, deadline);
      try {
        const extra = Object.entries({ 'Auto-Submitted': 'auto-generated', ...headers });
        const { response } = await transport.sendMail({
          ...{ ...content, from, replyTo, signal },
          to: { name: '', address: readMailbox(to).address },
          subject: shorten(oneLine(subject), 250),
          messageId: `<${plainId(id)}@${from.address.split('@')[1]}>`,
          // Prepared, since a link must be neither folded nor encoded.
          headers: Object.fromEntries(extra.map(([name, value]) => [name, { prepared: true, value: oneLine(value) }])),
        });
        return { text: oneLine(response ?? 'Accepted') };
      } catch (error) {
        throw signal.reason instanceof SendError ? signal.reason : refusal(error, host);
      } finally {
        underWay.delete(signal);
        deadline.dispose();
      }
    },
    dispose() {
      transport.close({ force: true });
      void http.dispose();
    },
  };
}
