import { noteAttempt } from './deliveries.ts';
import type { Job, ReceiptNote } from './jobs.ts';
import type { OutboxParts } from './parts.ts';
import { afterFailure } from './route.ts';

/** A receipt can overtake the answer to its send, so one that names nothing is looked at again after each of these. */
const WAITS = [1000, 30_000];

/** The references that are being worked on, since two receipts for one must not both act on what they read. */
const busy = new WeakMap<OutboxParts, Set<string>>();

/** A message that was taken and then not delivered counts as refused there, and goes on to the next address. */
export async function handleReceipt(parts: OutboxParts, job: Job<ReceiptNote>): Promise<void> {
  const { deliveries, jobs } = parts;
  const { receipt, tries = 0 } = job.note;
  const references = busy.get(parts) ?? new Set();
  busy.set(parts, references);
  if (references.has(receipt.reference)) return jobs.update(job, job.note, parts.now() + WAITS[0]!);
  references.add(receipt.reference);
  const delivery = await deliveries
    .withReference(receipt.channel, receipt.reference)
    .finally(() => references.delete(receipt.reference));
  const wait = WAITS[tries];
  if (!delivery && wait) return jobs.update(job, { receipt, tries: tries + 1 }, parts.now() + wait);
  jobs.finish(job);
  if (!delivery) return parts.counters.receipts_unknown.add();
  if (delivery.state !== 'sent') return;
  noteAttempt(delivery.note, parts.now(), receipt.delivered ? 'delivered' : 'undelivered', receipt.text);
  if (receipt.delivered) deliveries.update(delivery, 'delivered', undefined, receipt.reference);
  else if (delivery.note.kind === 'match') afterFailure(parts, delivery, { retry: false });
  else deliveries.update(delivery, 'dropped');
}
