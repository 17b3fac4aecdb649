import { SendError, plural, type BrokerContext } from '../../../sdk/internal.ts';
import { digestOf, readAuthority } from '../../../sdk/node/internal.ts';
import type { Carrier } from './carrier.ts';
import type { Inbound } from './inbound.ts';
import { STATUS, describeStatus, isFinal, type Pdu } from './pdu.ts';
import type { SmsSettings } from './settings.ts';
import { SmppBinding } from './smpp-binding.ts';
import { HAS_HEADER, SmppReceiver, inOneBase } from './smpp-receiver.ts';
import { Window } from './window.ts';

const THROTTLE_PAUSE = 1000;
const THROTTLED_TRIES = 3;
const LONGEST_SHORT_CODE = 8;

/** SMPP 3.4, 5.2.5 and 5.2.6: the type of number, and the numbering plan. */
function senderOf(from = ''): object {
  const [ton, npi] = /^\+\d+$/.test(from)
    ? [1, 1]
    : /\D/.test(from)
      ? [5, 0]
      : from.length > LONGEST_SHORT_CODE
        ? [0, 1]
        : [from ? 3 : 0, 0];
  return { source_addr_ton: ton, source_addr_npi: npi, source_addr: ton === 1 ? from.slice(1) : from };
}

export async function openCarrier(context: BrokerContext<SmsSettings>, inbound: Inbound): Promise<Carrier> {
  const { smpp, from, receipts } = context.settings;
  const receiver = new SmppReceiver(context, inbound);
  const ca = await readAuthority(smpp.ca);
  const window = context.own(new Window(smpp.window, context.clock));
  const binding = context.own(new SmppBinding(context, ca, (pdu) => receiver.take(pdu)));
  const throttled = context.counter('throttled', 'Parts that the SMSC put off, since they came too fast');
  const sender = senderOf(from);
  const wantsReceipts = receipts && smpp.bind === 'transceiver';
  const isThrottled = ({ command_status: status }: Pdu): boolean =>
    status === STATUS.throttled || status === STATUS.queueFull;

  /** A part that is put off is tried again here, since a retry of the whole text would repeat the parts before it. */
  async function submit(fields: object, signal: AbortSignal): Promise<string> {
    for (let tries = 1; ; tries++) {
      const answer = await window.through(signal, async () => {
        const pdu = await binding.request('submit_sm', fields);
        if (!isThrottled(pdu)) return pdu;
        throttled.add();
        window.hold(THROTTLE_PAUSE);
        return pdu;
      });
      const { command_status: status, message_id = '' } = answer;
      if (status === STATUS.ok) return message_id;
      if (isThrottled(answer) && tries < THROTTLED_TRIES) continue;
      const after = isThrottled(answer) ? THROTTLE_PAUSE : undefined;
      throw new SendError(`The SMSC refuses it: ${describeStatus(status)}.`, { retry: !isFinal(status), after });
    }
  }

  return {
    concurrency: smpp.window,
    async send({ id, to, parts, unicode }, signal) {
      const { length } = parts;
      // From the id, so that a phone can join the parts of a repeat with those that it has.
      const series = length > 1 ? parseInt(digestOf(id).slice(0, 2), 16) : undefined;
      let given = '';
      for (const [index, part] of parts.entries()) {
        const fields = {
          dest_addr_ton: 1,
          dest_addr_npi: 1,
          destination_addr: to.replace('+', ''),
          esm_class: series === undefined ? 0 : HAS_HEADER,
          registered_delivery: wantsReceipts && index === length - 1 ? 1 : 0,
          data_coding: unicode ? 8 : 0,
          // 3GPP TS 23.040, 9.2.3.24.1.
          short_message:
            series === undefined ? part : Buffer.concat([Buffer.of(5, 0, 3, series, length, index + 1), part]),
        };
        given = await submit(Object.assign(fields, sender), signal);
      }
      const reference = smpp.receiptIds === 'same' ? given : inOneBase(given, smpp.receiptIds === 'decimal');
      return {
        text: `Accepted${given && ` as ${given}`}${length > 1 ? `, in ${plural(length, 'part')}` : ''}`,
        reference: (wantsReceipts && reference) || undefined,
      };
    },
  };
}
