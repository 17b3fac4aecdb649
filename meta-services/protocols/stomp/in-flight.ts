import { NotFoundError, quote, type Consumption, type Delivery } from '../../../sdk/internal.ts';
import { escapeValue, requiredHeader, type Frame, type Version } from './frame.ts';
import type { Request } from './request.ts';

/** The subscription that a delivery went to. */
export interface Receiver {
  readonly request: Request;
  readonly isEnded: boolean;
  readonly isDurable: boolean;
  readonly consumption: Consumption | undefined;
  /** The oldest first. */
  owed: Set<Owed>;
}

/** A delivery for which the client owes an ACK or a NACK. */
export interface Owed {
  /** Rises in the order of delivery. */
  readonly number: number;
  /** What the client will call it. */
  readonly key: string;
  readonly outlet: Receiver;
  readonly delivery: Delivery;
}

/** What one connection has not acknowledged. 1.2 names a delivery by its `ack` header, and the others by `message-id`. */
export class InFlightWindow {
  /** Before 1.2 a key can stand for several: two subscriptions get one event, or a publisher repeats an id. */
  private readonly byKey = new Map<string, Owed[]>();
  private issued = 0;

  constructor(private readonly version: Version) {}

  /** Gives the header line that the MESSAGE needs for it. */
  enter(outlet: Receiver, delivery: Delivery): string {
    const { version } = this;
    const number = ++this.issued;
    const { id } = delivery.event;
    const key = version === '1.2' ? String(number) : version === '1.1' ? id : escapeValue(id, version).trim();
    this.add({ number, key, outlet, delivery });
    return version === '1.2' ? `ack:${key}\n` : '';
  }

  /** What an ACK or a NACK frame covers, oldest first. Nothing if it comes too late, as one that crosses an UNSUBSCRIBE does. */
  coveredBy(frame: Frame): Owed[] {
    const isLatest = this.version === '1.2';
    const key = requiredHeader(frame, isLatest ? 'id' : 'message-id');
    const subscription = isLatest ? undefined : frame.headers.get('subscription');
    const named = this.byKey
      .get(key)
      ?.find(({ outlet }) => subscription === undefined || outlet.request.id === subscription);
    if (!named) {
      const mayBeLate = isLatest ? /^[1-9]\d*$/.test(key) && Number(key) <= this.issued : this.issued > 0;
      // A receipt would say that it took effect.
      if (mayBeLate && !frame.headers.has('receipt')) return [];
      const header = isLatest ? 'ack' : 'message-id';
      throw new NotFoundError(
        `No message ${quote(key)} awaits an ${frame.command}. Give the ${header} header of a MESSAGE, once, and subscribe with ack:client or ack:client-individual.`,
      );
    }
    if (named.outlet.request.ack !== 'client') return [named];
    const covered: Owed[] = [];
    for (const owed of named.outlet.owed) {
      covered.push(owed);
      if (owed === named) break;
    }
    return covered;
  }

  /** They are owed no longer, which makes room for more. */
  take(list: readonly Owed[]): void {
    for (const owed of list) {
      owed.outlet.owed.delete(owed);
      const alike = this.byKey.get(owed.key)!;
      if (alike.length === 1) this.byKey.delete(owed.key);
      else alike.splice(alike.indexOf(owed), 1);
    }
  }

  /** They are owed again, because the transaction that took them was aborted. */
  putBack(list: readonly Owed[]): void {
    const live = list.filter(({ outlet }) => !outlet.isEnded);
    for (const owed of live) this.add(owed);
    for (const outlet of new Set(live.map((owed) => owed.outlet)))
      outlet.owed = new Set([...outlet.owed].sort((a, b) => a.number - b.number));
  }

  private add(owed: Owed): void {
    owed.outlet.owed.add(owed);
    const alike = this.byKey.get(owed.key);
    if (alike) alike.push(owed);
    else this.byKey.set(owed.key, [owed]);
  }
}
