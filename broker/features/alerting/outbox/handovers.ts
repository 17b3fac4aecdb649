/** Whoever comes on call is told of the alarms that went to the rota, and are still active and unanswered. */
import { messageOf } from '../../../../sdk/internal.ts';
import { digestOf } from '../../../../sdk/node/internal.ts';
import { Collection } from '../../../kernel/store/collection.ts';
import type { Business } from '../people/business.ts';
import type { Alerting } from './alerting.ts';
import type { AlertNote } from './alerts.ts';
import { readNote } from './rows.ts';

/** The last open match of each alarm that names the rota, and to whom it last went that way. */
const UNANSWERED = `SELECT position, note, (
    SELECT recipient FROM deliveries d WHERE alert = alerts.position AND alert IS NOT NULL AND d.note ->> 'offer' IS NULL
    AND d.note ->> 'via' = ?2 ORDER BY d.position DESC LIMIT 1
  ) AS recipient FROM alerts WHERE position IN (
    SELECT max(position) FROM alerts INDEXED BY alerts_open WHERE state = 'open' AND business = ?1
    AND EXISTS (SELECT 1 FROM json_each(note, '$.sends') WHERE value ->> 'to' = ?2) GROUP BY subscription, key
  ) ORDER BY position`;
/** The jobs that will themselves find who is on call: all but the reminders that are not yet due. */
const WAITING = `SELECT alert, note ->> '$.send.after' AS after FROM jobs
  WHERE lane = ?1 AND (due <= ?2 OR note ->> 'parked' OR note ->> 'again' IS NULL)`;

const holderOf = (id: string | undefined): string => (id === undefined ? '' : digestOf(id));

export const holdersOf = (business: string): string => `business/${business}/holder`;

export class Handovers {
  /** For each rota, a digest of who was last handed its unanswered alarms. */
  private readonly holders = new WeakMap<Business, Collection<string>>();
  private isBusy = false;

  constructor(private readonly alerting: Alerting) {}

  async load(): Promise<void> {
    await Promise.all(this.alerting.businesses.all().map((business) => this.holdersIn(business).load()));
  }

  /** To be called once a second. It also finds a handover that an edit made, or that came while the broker was down. */
  beat(): void {
    const { businesses, store, log, jobs, now } = this.alerting;
    if (this.isBusy || store.failure) return;
    const handovers = businesses.all().flatMap((business) => {
      const [{ rotas }, holders] = [business, this.holdersIn(business)];
      for (const [name] of holders.entries()) if (!rotas.stored.find(name)) holders.delete(name);
      return rotas.stored.keys.flatMap((name) =>
        holderOf(rotas.onCall(name, now())) === holders.find(name) ? [] : this.handOver(business, name),
      );
    });
    if (!handovers.length) return;
    this.isBusy = true;
    void Promise.all(handovers)
      .catch((error: unknown) => jobs.lanes.isClosed || log.warn(`A handover will be tried again: ${messageOf(error)}`))
      .finally(() => (this.isBusy = false));
  }

  private holdersIn(business: Business): Collection<string> {
    const spec = { name: holdersOf(business.name), noun: 'holder', max: Infinity };
    if (!this.holders.has(business)) this.holders.set(business, new Collection(this.alerting.store, spec));
    return this.holders.get(business)!;
  }

  private async handOver(business: Business, name: string): Promise<void> {
    const { store, businesses, outbox, jobs, now } = this.alerting;
    const [open, waiting] = await Promise.all([
      store.select<{ position: number; note: string; recipient: string | null }>(UNANSWERED, business.name, name),
      store.select<{ alert: number; after: number | null }>(WAITING, `send ${business.name} ${name}`, now()),
    ]);
    if (jobs.lanes.isClosed || businesses.find(business.name) !== business || !business.rotas.stored.find(name)) return;
    const toCome = new Set(waiting.map(({ alert, after }) => `${alert} ${after ?? 0}`));
    const id = business.rotas.onCall(name, now());
    for (const { position, note } of open.filter(({ recipient }) => recipient !== id)) {
      const sends = readNote<AlertNote>(note).sends!.filter(({ to }) => to === name);
      const made = sends.findLast(({ after = 0 }) => !toCome.has(`${position} ${after}`));
      if (!made) continue;
      // Its reminders have a job already.
      const { every: _, ...send } = made;
      outbox.fanOut.add(business.name, position, now(), { send, again: true, parked: true });
    }
    this.holdersIn(business).put(name, holderOf(id));
  }
}
