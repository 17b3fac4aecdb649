import type { BrokerContext } from '../../../sdk/internal.ts';
import { HttpClient, accepted, describeAnswer, plainId } from '../../../sdk/node/internal.ts';
import type { Carrier } from './carrier.ts';
import type { Inbound } from './inbound.ts';
import { RECEIPT_MASK, listenToKannel } from './kannel-callbacks.ts';
import type { SmsSettings } from './settings.ts';

const CONCURRENCY = 16;
/** Kannel gives the same statuses for a number that it refuses, so only its words tell these apart. */
const WRONG_SETTINGS = /authori[sz]ation|sender missing/i;

export async function openCarrier(context: BrokerContext<SmsSettings>, inbound: Inbound): Promise<Carrier> {
  const { kannel, from, receipts } = context.settings;
  const { username, password, smsc, callbackKey } = kannel;
  const http = context.own(new HttpClient(context.clock));
  const receiptUrl = callbackKey === undefined ? undefined : await listenToKannel(context, inbound, callbackKey);
  return {
    concurrency: CONCURRENCY,
    async send({ id, to, text, unicode }, signal) {
      const reference = receipts && receiptUrl ? plainId(id) : undefined;
      const query = {
        ...{ username, password, smsc, from, to, text, charset: 'UTF-8', coding: unicode ? '2' : '0' },
        ...(reference && { 'dlr-mask': String(RECEIPT_MASK), 'dlr-url': receiptUrl?.(reference) }),
      };
      const url = new URL(kannel.url!);
      if (url.pathname === '/') url.pathname = '/cgi-bin/sendsms';
      for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
      const answer = await http.request({ url: url.href, trusted: true, signal, maxBytes: 4096, cut: true });
      const words = describeAnswer(answer);
      accepted(answer, WRONG_SETTINGS.test(words) ? [answer.status] : [301, 302, 401, 404]);
      return { text: words, reference };
    },
  };
}
