import type { Receipt } from '../../../../sdk/internal.ts';
import { noteAttempt } from './delivery.ts';
import { errand } from './desks.ts';
import { RECEIPTS, type Job, type ReceiptNote } from './jobs.ts';
import type { OutboxParts } from './parts.ts';
import { afterFailure } from './route.ts';

/** A receipt can overtake the answer to its send, so one that names nothing is looked at again after each of these. */
const WAITS = [1000, 30_000];
/** Of the newest sends, between this many and twice as many are remembered. */
const REMEMBERED = 25_000;

const keyOf = ({ channel, reference }: Pick<Receipt, 'channel' | 'reference'>): string => `${channel} ${reference}`;

export const passReceipt = errand('receipt', ({ outbox }: { outbox: { receipts: Receipts } }, receipt: Receipt) =>
  outbox.receipts.receive(receipt),
);

/** The newest notification that has a receipt's reference. */
export const findReference = errand(
  'reference',
  async ({ deliveries }: OutboxParts, { channel, reference }: Receipt) => {
    const { position = 0, subscription = null } = (await deliveries.withReference(channel, reference)) ?? {};
    return { position, subscription };
  },
);

/** Notes what became of each message. Most receipts are good and come soon, and those cost one write and no read. */
export class Receipts {
  /** The position of each; or on the steward, the subscription of one that it has sent for a shard. */
  private recent = new Map<string, number | string>();
  private older = new Map<string, number | string>();
  private readonly arrived: Receipt[] = [];
  /** Those that are being read, since two receipts for one message must not both act on what they find. */
  private readonly busy = new Set<string>();

  constructor(private readonly parts: OutboxParts) {}

  expect(channel: string, reference: string, position: number | string): void {
    if (this.recent.size >= REMEMBERED) [this.older, this.recent] = [this.recent, new Map<string, number | string>()];
    this.recent.set(keyOf({ channel, reference }), position);
  }

  /** It is written with this turn, but last, since the answer to its send may have come in the same packet. */
  receive(receipt: Receipt): void {
    this.arrived.push(receipt);
    this.parts.store.beforeCommit(this.write);
  }

  /** A message that was taken and then not delivered counts as refused there, and goes on to the next address. */
  async handle(job: Job<ReceiptNote>): Promise<void> {
    const { parts, busy } = this;
    const { deliveries, jobs } = parts;
    const { receipt, tries = 0 } = job.note;
    const key = keyOf(receipt);
    if (busy.has(key)) return jobs.update(job, job.note, parts.now() + WAITS[0]!);
    busy.add(key);
    const delivery = await deliveries.withReference(receipt.channel, receipt.reference).finally(() => busy.delete(key));
    if (!delivery && (await this.passOn(receipt))) return jobs.finish(job);
    const wait = WAITS[tries];
    if (!delivery && wait) return jobs.update(job, { receipt, tries: tries + 1 }, parts.now() + wait);
    jobs.finish(job);
    if (!delivery) return parts.counters.receipts_unknown.add();
    if (delivery.state !== 'sent') return;
    if (receipt.delivered) return deliveries.confirm(delivery.position, receipt.text);
    noteAttempt(delivery.note, parts.now(), 'undelivered', receipt.text);
    if (delivery.note.kind === 'match') afterFailure(parts, delivery, { retry: false });
    else deliveries.update(delivery, 'dropped');
  }

  /** Receipts come to the steward. False unless a shard has the notification. */
  private async passOn(receipt: Receipt): Promise<boolean> {
    const { desks, askSteward } = this.parts;
    const found = askSteward ? [] : (await desks.ask(findReference, receipt)).slice(1);
    const { subscription } = found.sort((a, b) => b.position - a.position)[0] ?? {};
    if (subscription) desks.tell(passReceipt, receipt, subscription);
    return Boolean(subscription);
  }

  private readonly write = (): void => {
    const { deliveries, desks, jobs, limits, counters, now } = this.parts;
    for (const receipt of this.arrived.splice(0)) {
      const key = keyOf(receipt);
      const position = this.recent.get(key) ?? this.older.get(key);
      this.recent.delete(key);
      this.older.delete(key);
      if (typeof position === 'string') desks.tell(passReceipt, receipt, position);
      else if (position !== undefined && receipt.delivered) deliveries.confirm(position, receipt.text);
      else if (jobs.count >= limits.maxOutbox) counters.outbox_dropped.add();
      else jobs.add(RECEIPTS, now(), null, { receipt });
    }
  };
}
