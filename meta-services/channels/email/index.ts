import { defineService, rateSetting, requireSettings, type Message } from '../../../sdk/internal.ts';
import { MailSettings, openMailer, readMailbox, readUrl } from '../../../sdk/node/internal.ts';

const URGENT = 7;

function headersOf({ links, priority }: Message): Record<string, string> {
  return {
    // RFC 8058, 3.1: with both, a mail program unsubscribes by one POST.
    ...(links?.unsubscribe && {
      'List-Unsubscribe': `<${readUrl(links.unsubscribe).href}>`,
      'List-Unsubscribe-Post': 'List-Unsubscribe=One-Click',
    }),
    ...(priority >= URGENT && { Importance: 'high', 'X-Priority': '1' }),
  };
}

export const emailChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'email',
    version: '1.0.0',
    summary: 'Sends e-mail through an SMTP server',
    runtimes: ['node'],
    startsStopped: true,
    settings: MailSettings.extend({ rate: rateSetting() }),
  },
  async start(context) {
    const { host, from, rate, connections } = context.settings;
    requireSettings('channel.email', { host, from });
    const mailer = context.own(await openMailer(context.settings, context.clock));
    return {
      html: true,
      personal: true,
      rate,
      concurrency: connections,
      address: (written) => readMailbox(written).address,
      send(message, signal) {
        const { id, to, title, text, html } = message;
        return mailer.send({ id, to, subject: title, text, html, headers: headersOf(message) }, signal);
      },
    };
  },
});
