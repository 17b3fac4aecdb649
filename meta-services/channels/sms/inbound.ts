import {
  INCOMING_TOPIC,
  RECEIPT_TOPIC,
  type BrokerContext,
  type Counter,
  type Incoming,
  type Receipt,
  type Session,
} from '../../../sdk/internal.ts';
import type { PhoneReader } from '../../../sdk/node/internal.ts';

/** Publishes what a carrier brings. Each promise resolves when the carrier may be told that it was taken. */
export class Inbound {
  readonly unreadable: Counter;
  private readonly session: Session;

  constructor(
    context: BrokerContext,
    private readonly readPhone: PhoneReader,
  ) {
    this.session = context.broker.openSession({ source: 'sms' });
    this.unreadable = context.counter('unreadable_texts', 'Incoming texts and receipts that could not be read');
  }

  async text(from: string, to: string, text: string, isNational = false): Promise<void> {
    const data: Incoming = { channel: 'sms', from: this.spell(from, isNational), to, text };
    await this.session.publish({ topic: INCOMING_TOPIC, data });
  }

  async receipt(reference: string, delivered: boolean, text: string): Promise<void> {
    const data: Receipt = { channel: 'sms', reference, delivered, text };
    await this.session.publish({ topic: RECEIPT_TOPIC, data });
  }

  /** Carriers often leave out the + of a whole number. A short code or a name stays as it is. */
  private spell(from: string, isNational: boolean): string {
    for (const written of [from, `+${from}`]) {
      try {
        return this.readPhone(written, isNational).number;
      } catch {
        continue;
      }
    }
    return from;
  }
}
