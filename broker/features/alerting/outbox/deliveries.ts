import { Signal, formatTime, stringifyJson, type DeliveryState, type Page } from '../../../../sdk/internal.ts';
import { REMOVED, erase, type Erasure } from '../../../kernel/store/erasure.ts';
import type { Cell, Store } from '../../../kernel/store/store.ts';
import type { DeliveryInfo } from '../api/index.ts';
import type { Channels } from '../people/addresses.ts';
import type { Destination } from '../people/person.ts';
import { LONGEST_ANSWER, channelOf, laneOf, type Delivery, type DeliveryNote, type NewDelivery } from './delivery.ts';
import { Lanes, type LaneDependencies, type LaneWork } from './lane.ts';
import { Tests, countRows, pageOfRows, prune, readDue, type RowPaging } from './rows.ts';
import type { Scope } from './scopes.ts';

type Row = Omit<Delivery, 'note'> & { note: string };

export interface DeliveryFilter extends RowPaging {
  search: string;
  state?: DeliveryState | undefined;
  channel?: string | undefined;
  recipient?: string | undefined;
  subscription?: string | undefined;
  alert?: number | undefined;
  /** The search must not tell, letter by letter, what is in a URL. */
  hidesUrls?: boolean;
}

/** Longer than a lane holds a notification that it has read. */
const ERASURE_REMEMBERED = 3_600_000;
const SOURCE = { table: 'deliveries', from: 'deliveries t', columns: '*' };
const SEARCHED = 'recipient || coalesce(subscription, 0) || note';
const SEARCHED_BUT_URLS = `iif(
  instr(note, '://') AND EXISTS (SELECT 1 FROM json_tree(note) WHERE key = 'to' AND instr(atom, '://')),
  concat(iif(instr(recipient, '://'), '', recipient), subscription, note -> 'title', note -> 'text'), ${SEARCHED})`;
const fromRow = (row: Row): Delivery => Object.assign(row, { note: JSON.parse(row.note) as DeliveryNote });

/** The outbox and the delivery log, which are one table. */
export class Deliveries {
  readonly lanes: Lanes<Delivery>;
  /** Emitted with the subscription of each that becomes a dead letter. */
  readonly died = new Signal<string | null>();
  /** By channel. */
  readonly waiting = new Map<string, number>();
  /** By lane, for those that have any. */
  private readonly inLane = new Map<string, number>();
  /** By business and recipient. A send that was under way at an erasure must not write the address back. */
  private readonly erasures = new Map<string, Erasure & { before: number; until: number }>();

  constructor(
    private readonly store: Store,
    private readonly around: LaneDependencies,
    private readonly storeId: string,
    private readonly nextPosition: () => number,
    private readonly channels: Channels,
    workFor: (lane: string) => Omit<LaneWork<Delivery>, 'read'>,
  ) {
    this.lanes = new Lanes(around, (lane) => ({
      ...workFor(lane),
      async read(after, now, limit) {
        const { items, next } = await readDue<Row>(store, SOURCE, lane, after, now, limit);
        return { items: items.map(fromRow), next };
      },
    }));
  }

  get hasAny(): boolean {
    return this.inLane.size > 0;
  }

  async load(): Promise<void> {
    const sql = 'SELECT lane, count(*) AS count FROM deliveries WHERE lane IS NOT NULL GROUP BY lane';
    const rows = await this.store.select<{ lane: string; count: number }>(sql);
    for (const { lane, count } of rows) this.tally(lane, count);
  }

  open(): void {
    this.lanes.open(this.inLane.keys());
  }

  idOf(position: number): string {
    return `${this.storeId}-${position.toString(36)}`;
  }

  laneOf(address: Destination): string {
    return laneOf(address, this.channels.find(address.channel)?.queueOf?.(address.to));
  }

  /** With `due` it joins the lane of its first address. Without, it is only logged. Gives its position. */
  add(
    { business, recipient, subscription, alert, state, note, provenance }: NewDelivery,
    due?: number,
    position = this.nextPosition(),
  ): number {
    const lane = due === undefined ? null : this.laneOf(note.route[0]!);
    this.store.run(
      `INSERT OR IGNORE INTO deliveries (position, business, recipient, subscription, alert, time, state, channel, lane, due, note, provenance)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, (SELECT provenance FROM alerts WHERE position = ?5), '["#"]'))`,
      ...[position, business, recipient, subscription, alert, this.around.now(), state, note.route[0]?.channel ?? ''],
      ...[lane, due ?? null, stringifyJson(note), provenance ?? null],
    );
    this.entered(lane, due, position);
    if (state === 'dead') this.died.emit(subscription);
    return position;
  }

  /** Writes its note and its state. With `due` it joins the lane of the address that is now first. */
  update(
    {
      business,
      recipient,
      position,
      note,
      lane: old,
      subscription,
    }: Pick<Delivery, 'business' | 'recipient' | 'position' | 'note' | 'lane' | 'subscription'>,
    state: DeliveryState,
    due?: number,
    reference?: string,
    lane = due === undefined ? null : this.laneOf(note.route[0]!),
  ): void {
    const erasure = this.erasures.get(`${business} ${recipient}`);
    const json = erasure && position < erasure.before ? erase(stringifyJson(note), erasure) : stringifyJson(note);
    this.store.run(
      `UPDATE deliveries SET state = ?, channel = ?, lane = ?, due = ?, reference = ?, note = iif(business = '', note, ?)
       WHERE position = ?`,
      ...[state, note.route[0]?.channel ?? '', lane, due ?? null, reference ?? null, json, position],
    );
    if (old !== null) this.tally(old, -1);
    if (state === 'dead') this.died.emit(subscription);
    this.entered(lane, due, position);
  }

  /** Notes a receipt that says it was delivered. */
  confirm(position: number, answer: string): void {
    this.store.run(
      `UPDATE deliveries SET state = 'delivered', note = json_insert(note, '$.attempts[#]', json_object(
         'time', ?, 'channel', channel, 'to', note -> '$.route[0].to', 'outcome', 'delivered', 'answer', json(?)
       )) WHERE position = ? AND state = 'sent'`,
      ...[this.around.now(), JSON.stringify(answer.slice(0, LONGEST_ANSWER)), position],
    );
  }

  /** Notes that a digest that is not yet due has another match. */
  join(position: number, alert: number): void {
    this.store.run('UPDATE deliveries SET count = count + 1, alert = ? WHERE position = ?', alert, position);
  }

  recount({ position, count, alert }: Delivery): void {
    this.store.run('UPDATE deliveries SET count = ?, alert = ? WHERE position = ?', count, alert, position);
  }

  /** Makes what is held for silences, or for one recipient's quiet hours, due now. */
  release(waitsFor: 'quiet' | 'silence', business?: string, recipient?: string): void {
    const tests = new Tests()
      .add("lane IS NOT NULL AND state = 'held' AND note ->> 'waitsFor' = ?", waitsFor)
      .add('business = ? AND recipient = ?', business, recipient);
    const index = recipient === undefined ? 'deliveries_by_lane' : 'deliveries_by_recipient';
    this.store.run(
      `UPDATE deliveries INDEXED BY ${index} SET due = ? WHERE ${tests.sql}`,
      this.around.now(),
      ...tests.parameters,
    );
    this.lanes.wakeAll();
  }

  /** The newest that told, or were to tell, of one key of a subscription. */
  about(business: string, subscription: string, key: string | null, limit: number): Promise<Delivery[]> {
    return this.where(
      `WHERE position IN (
         WITH own AS (SELECT position FROM alerts INDEXED BY alerts_by_key
           WHERE subscription = ?1 AND key = ?2 AND business = ?3 ORDER BY position DESC LIMIT ?4)
         SELECT position FROM deliveries WHERE alert IN own AND alert IS NOT NULL AND note ->> 'offer' IS NULL
         UNION SELECT delivery FROM digest_items WHERE alert IN own AND choice IS NULL
       ) ORDER BY position DESC LIMIT ?4`,
      ...[subscription, JSON.stringify(key), business, limit],
    );
  }

  /** Makes all that waits to try a channel again due now. */
  hurry(channel: string): void {
    const now = this.around.now();
    for (const lane of this.inLane.keys()) {
      if (channelOf(lane) !== channel) continue;
      this.store.run("UPDATE deliveries SET due = ?1 WHERE lane = ?2 AND due > ?1 AND state = 'retrying'", now, lane);
      this.lanes.wake(lane);
    }
  }

  async at(position: number): Promise<Delivery | undefined> {
    return (await this.where('WHERE position = ?', position))[0];
  }

  async withId(business: string, id: string, { provenances }: Scope): Promise<Delivery | undefined> {
    const position = parseInt(id.slice(this.storeId.length + 1), 36);
    const delivery = this.idOf(position) === id && Number.isSafeInteger(position) ? await this.at(position) : undefined;
    return delivery?.business === business && (provenances?.includes(delivery.provenance) ?? true)
      ? delivery
      : undefined;
  }

  /** The newest, since a far side may count its references from the start again. */
  async withReference(channel: string, reference: string): Promise<Delivery | undefined> {
    return (
      await this.where('WHERE reference = ? AND channel = ? ORDER BY position DESC LIMIT 1', reference, channel)
    )[0];
  }

  async page(business: string, filter: DeliveryFilter, { provenances }: Scope): Promise<Page<Delivery>> {
    const { state, recipient, alert } = filter;
    const tests = new Tests()
      .among('provenance', provenances)
      .add('channel = ?', filter.channel)
      .add('recipient = ?', recipient)
      .add('subscription = ?', filter.subscription)
      .add(
        '(alert = ? OR EXISTS (SELECT 1 FROM digest_items i WHERE delivery = position AND i.alert = ?))',
        alert,
        alert,
      )
      .holds(filter.hidesUrls ? SEARCHED_BUT_URLS : SEARCHED, filter.search);
    if (state === 'dead') tests.add("state = 'dead'");
    else tests.add('state = ?', state);
    const index =
      recipient !== undefined ? 'deliveries_by_recipient' : state === 'dead' ? 'deliveries_dead' : undefined;
    const page = await pageOfRows<Row>(
      this.store,
      { table: 'deliveries', columns: '*', business, tests, index },
      filter,
    );
    return { ...page, items: page.items.map(fromRow) };
  }

  /** By channel. */
  async countsOf(business: string, what: 'waiting' | 'dead', { provenances }: Scope): Promise<Map<string, number>> {
    const from = what === 'dead' ? "deliveries_dead WHERE state = 'dead'" : 'deliveries_by_lane WHERE lane IS NOT NULL';
    const { sql: tests, parameters } = new Tests().add('business = ?', business).among('provenance', provenances);
    const sql = `SELECT channel, count(*) AS count FROM deliveries INDEXED BY ${from} AND ${tests} GROUP BY channel`;
    const rows = await this.store.select<{ channel: string; count: number }>(sql, ...parameters);
    return new Map(rows.map(({ channel, count }) => [channel, count]));
  }

  /** Whom, and with which templates, what is outside a scope is still to be sent to, or may be sent to again. */
  pendingOutside(business: string, { provenances = [] }: Scope): Promise<{ name: string; template: string | null }[]> {
    const outside = 'business = ?1 AND provenance NOT IN (SELECT value FROM json_each(?2))';
    const columns = "SELECT recipient AS name, note ->> 'template' AS template FROM deliveries INDEXED BY";
    return this.store.select(
      `${columns} deliveries_by_lane WHERE lane IS NOT NULL AND ${outside}
       UNION ${columns} deliveries_dead WHERE state = 'dead' AND ${outside}
       UNION SELECT jobs.note ->> '$.send.to', jobs.note ->> '$.send.template'
         FROM jobs JOIN alerts ON alerts.position = jobs.alert WHERE ${outside}`,
      ...[business, JSON.stringify(provenances)],
    );
  }

  /** Dead letters have the same bound as the rest, and apart from them, so that no fan-out pushes one out. */
  async prune(max: number, now: number): Promise<number> {
    const { store } = this;
    const [all, dead] = await Promise.all([
      countRows(store, 'deliveries'),
      countRows(store, "deliveries WHERE state = 'dead'"),
    ]);
    const done = [...this.waiting.values()].reduce((rest, count) => rest - count, all - dead);
    const count = await prune(store, 'deliveries', "lane IS NULL AND state <> 'dead'", done - max, now);
    return count + (await prune(store, 'deliveries', "state = 'dead'", dead - max, now));
  }

  /** What still waits is left to its lane, which drops it, and then belongs to no business. */
  forget(business: string): void {
    this.store.run('DELETE FROM deliveries WHERE business = ? AND lane IS NULL', business);
    this.store.run(
      `UPDATE deliveries SET business = '', recipient = '', note = '{"kind":"match","route":[]}' WHERE business = ?`,
      business,
    );
  }

  /** Takes all addresses but those that are kept out of a recipient's notifications, and with `losesId` the id too. */
  erase(business: string, recipient: string, kept: string[], losesId: boolean): void {
    const erasure = { kept, id: losesId ? recipient : undefined };
    this.store.run(
      `UPDATE deliveries INDEXED BY deliveries_by_recipient SET note = erase(note, ?), recipient = ?
       WHERE recipient = ? AND business = ?`,
      ...[JSON.stringify(erasure), losesId ? REMOVED : recipient, recipient, business],
    );
    const until = this.around.now() + ERASURE_REMEMBERED;
    this.erasures.set(`${business} ${recipient}`, { ...erasure, before: this.nextPosition(), until });
  }

  sweep(now: number): void {
    for (const [key, { until }] of this.erasures) if (until <= now) this.erasures.delete(key);
  }

  show({ position, time, state, recipient, channel, subscription, count, lane, due, note }: Delivery): DeliveryInfo {
    const { kind, route, match, title, text, tries = 0, attempts = [] } = note;
    return {
      id: this.idOf(position),
      time: formatTime(time),
      kind: count > 1 ? 'digest' : kind,
      state,
      recipient,
      channel,
      to: route[0]?.to ?? '',
      subscription: subscription ?? undefined,
      match,
      count,
      title,
      text,
      tries,
      due: lane === null ? undefined : formatTime(Math.max(due, time)),
      attempts: attempts.map((attempt) => ({ ...attempt, time: formatTime(attempt.time) })),
    };
  }

  private async where(rest: string, ...parameters: Cell[]): Promise<Delivery[]> {
    return (await this.store.select<Row>(`SELECT * FROM deliveries ${rest}`, ...parameters)).map(fromRow);
  }

  private entered(lane: string | null, due: number | undefined, position: number): void {
    if (lane === null) return;
    this.tally(lane, 1);
    this.lanes.wake(lane, { due: due!, position });
  }

  private tally(lane: string, change: number): void {
    const channel = channelOf(lane);
    this.waiting.set(channel, (this.waiting.get(channel) ?? 0) + change);
    const count = (this.inLane.get(lane) ?? 0) + change;
    if (count) this.inLane.set(lane, count);
    else this.inLane.delete(lane);
  }
}
