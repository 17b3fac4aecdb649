import type { Router } from '../../../../engine/detection/router.ts';
import {
  INCOMING_TOPIC,
  RECEIPT_TOPIC,
  isRecord,
  type Data,
  type Incoming,
  type Interest,
  type Receipt,
} from '../../../../sdk/internal.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { Texts } from './texts.ts';

const hasTexts = (data: Data, ...names: string[]): boolean =>
  isRecord(data) && names.every((name) => typeof data[name] === 'string');

/** Acts on the texts and the delivery receipts that channels publish. */
export function listenForReplies(alerting: Alerting, receivers: Router<Interest>): void {
  const texts = new Texts(alerting);
  receivers.add({
    topic: INCOMING_TOPIC,
    durable: true,
    receive: ({ data }) => hasTexts(data, 'channel', 'from', 'to', 'text') && texts.receive(data as Incoming),
  });
  receivers.add({
    topic: RECEIPT_TOPIC,
    durable: true,
    receive: ({ data }) =>
      hasTexts(data, 'channel', 'reference', 'text') && alerting.outbox.receipts.receive(data as Receipt),
  });
}
