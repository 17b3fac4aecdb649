import { timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { isIPv6 } from 'node:net';
import { parse } from 'node:querystring';
import { InputError, decodeBody, messageOf, toProblemDetails, type BrokerContext } from '../../../sdk/internal.ts';
import { digestOf, listen } from '../../../sdk/node/internal.ts';
import type { Inbound } from './inbound.ts';
import type { SmsSettings } from './settings.ts';

/** The final reports, by their bits in `dlr-mask` and in a status. An expiry has the bit of a failure too, and so is 34. */
const OUTCOMES: [number, string][] = [
  [1, 'Delivered'],
  [32, 'Expired'],
  [2, 'Not delivered'],
  [16, 'Refused by the SMSC'],
];
export const RECEIPT_MASK = OUTCOMES.reduce((mask, [bit]) => mask | bit, 0);

/** A byte to a character, since a text may be UTF-16. */
function readQuery(query: string): (name: string) => string {
  const values = parse(query, '&', '=', { decodeURIComponent: unescape });
  return (name) => String(values[name] ?? '');
}

/** Listens for the requests with which Kannel brings texts and receipts. Gives what makes a message's `dlr-url`. */
export async function listenToKannel(
  context: BrokerContext<SmsSettings>,
  inbound: Inbound,
  key: string,
): Promise<(reference: string) => string> {
  const { callbackHost: host, callbackPort, callbackUrl } = context.settings.kannel;
  const strangers = context.counter('wrong_keys', "Requests to Kannel's listener that lacked its key");
  const wanted = Buffer.from(digestOf(key));

  async function take(target: string): Promise<number> {
    const [, path = '', query = ''] = /^([^?]*)\??(.*)/s.exec(target)!;
    const get = readQuery(query);
    if (!timingSafeEqual(Buffer.from(digestOf(get('key'))), wanted)) {
      strangers.add();
      return 403;
    }
    if (path.endsWith('/receipt')) {
      const status = Number(get('status'));
      const [bit, words] = OUTCOMES.find(([each]) => status & each) ?? [];
      if (words) await inbound.receipt(get('reference'), bit === 1, words);
    } else if (path.endsWith('/incoming')) {
      if (!get('from')) throw new InputError('It names no sender. Put from=%p in the get-url.');
      const text = decodeBody(Buffer.from(get('text'), 'latin1'), get('charset').toLowerCase() || undefined);
      await inbound.text(get('from'), get('to'), text);
    } else return 404;
    return 200;
  }

  const server = createServer((request, response) => {
    // With no body, since Kannel would text that to the sender.
    const answer = (status: number): void => void response.writeHead(status, { 'content-type': 'text/plain' }).end();
    take(request.url ?? '').then(answer, (error: unknown) => {
      inbound.unreadable.add();
      context.log.warn(`What Kannel brought was not taken: ${messageOf(error)}`);
      // After any other status Kannel brings it again, which would not make it readable.
      answer(error instanceof InputError ? 200 : toProblemDetails(error).status);
    });
  });
  const endpoint = { name: 'sms', setting: 'kannel.callbackPort', host, port: callbackPort, maxConnections: 1000 };
  const { port } = await listen(context, server, endpoint);
  const base = callbackUrl?.replace(/\/$/, '') ?? `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return (reference) => `${base}/receipt?key=${key}&reference=${reference}&status=%d`;
}
