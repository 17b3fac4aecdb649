import {
  UnavailableError,
  filterCovers,
  fromRecord,
  toRecord,
  topicMatches,
  type Disposable,
  type EventOrigin,
  type EventRecord,
  type Storage,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { EventRange, Gap, Usage } from '../../kernel/blocks/protocol.ts';
import type { Retention, Rule } from '../../kernel/blocks/retention.ts';
import type { EventLog, EventPage } from '../../kernel/log/event-log.ts';
import { findEvent } from '../../kernel/log/scan.ts';
import type { StoredLog } from '../../kernel/log/stored-log.ts';
import { askEach } from '../asking.ts';
import type { Member } from '../member.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Place } from '../records.ts';
import { Copier, type Keeper, type RecordPage } from './copier.ts';
import { stretchesOf, withSpan, type Part, type Span } from './spans.ts';

const PAGE: keyof Keeper = 'history page';
const [GAPS, SPANS, COPIED] = ['history gaps', 'spans', 'copied'];
export const ERASURES = 'erasures';
const MAX_SPANS = 200;

type Topics = readonly string[] | undefined;

interface Parts {
  member: Member;
  /** In this node's own database, which is `storage`. */
  own: StoredLog;
  storage: Storage;
  /** In the cluster's store, which is `store`. */
  shared: StoredLog;
  store: Storage;
  origin: EventOrigin;
  isSteward(): boolean;
}

/**
 * A node's event log. Its own database has the events that it has read from the stream, and a search asks all the others for theirs.
 * The topics that have a rule are in the cluster's store too, so that they outlive any node. Recovery needs neither, since
 * partitions replay the stream.
 */
export class NodeLog implements EventLog {
  /** Every event waits for NATS. */
  readonly isBehind = true;
  /** How far the node has read. Absent until it serves, and until then it searches only what it has. */
  private place: (() => Place) | undefined;
  private copier: Copier | undefined;
  /** No later event is erased, which spares new ones the search. */
  private erasedThrough: number;

  private constructor(
    private readonly parts: Parts,
    /** A node may read some of the stream again when it starts. */
    private readonly hadThrough: number,
    private readonly spans: Span[],
    private copied: Span[],
    /** By topic filter, the sequence number up to which it was forgotten. */
    private readonly erasures: Map<string, number>,
    private from: Place,
  ) {
    this.erasedThrough = [...erasures.values()].reduce((a, b) => Math.max(a, b), 0);
  }

  /** @param from Where it will read on. */
  static async open(parts: Parts, from: Place): Promise<NodeLog> {
    const [due, done] = await Promise.all([parts.store.list<number>(ERASURES), parts.storage.list<number>(ERASURES)]);
    const { sequence = 0 } = (await findEvent(parts.own, { newestFirst: true, includesAged: true })) ?? {};
    // In the first format a node kept every event.
    const whole = sequence ? [{ first: 0, last: sequence, since: 0, until: from.time, nodes: 1 }] : [];
    const spans = await parts.storage.list<Span[]>(SPANS);
    const log = new NodeLog(parts, sequence, spans.get(SPANS) ?? whole, spans.get(COPIED) ?? [], done, from);
    // What was forgotten while it was down.
    for (const [filter, through] of due) log.followErasure(filter, through);
    return log;
  }

  get retention(): Retention {
    return this.parts.own.retention;
  }

  get skipped(): number {
    return this.parts.own.skipped;
  }

  /** Answers the other nodes, and asks them, until the results are disposed. */
  serve(place: () => Place, read: (position: number) => Promise<unknown>): Disposable[] {
    const { own, member, storage, origin } = this.parts;
    const keeper: Keeper = {
      'history part': () => this.part(),
      'history page': async (range, maxCount, position) => {
        // The asker takes all up to there as searched.
        await read(position);
        if (place().position < position) throw new UnavailableError('This node is stopping.');
        const { events, next } = await own.page(range, maxCount);
        return { records: Array.from(events, toRecord), next };
      },
      'history lacks': (after) => own.gapsAfter(after),
      'history fill': async (records) => {
        // A disk that is full must not have more and more wait for it.
        await storage.saved();
        // A topic may have been forgotten since they were read.
        const kept = records.filter((record) => !this.isErased(record)).sort((a, b) => a.sequence - b.sequence);
        own.fill(kept.map((record) => fromRecord(record, origin)));
        await storage.saved();
      },
      'history copied': async (span, gaps) => {
        await storage.saved();
        for (const gap of gaps) own.lacks(gap);
        storage.put(SPANS, COPIED, (this.copied = withSpan(this.copied, span).slice(-MAX_SPANS)));
        await storage.saved();
      },
    };
    this.place = place;
    return [
      (this.copier = new Copier(member, keeper, place)),
      ...(Object.entries(keeper) as [string, (...request: unknown[]) => unknown][]).map(([name, handle]) =>
        member.switchboard.answer<unknown[]>(name, (request) => handle(...request)),
      ),
      member.switchboard.answer<{ topics: Topics }>(GAPS, ({ topics }) => this.ownGaps(topics)),
      member.roster.changed.listen(() => this.size !== this.spans.at(-1)?.nodes && this.extend()),
    ];
  }

  async handOver(): Promise<void> {
    await this.copier?.handOver();
  }

  part(): Part {
    this.extend();
    return [...this.copied, ...this.spans].map((span) => ({ ...span }));
  }

  /** Notes how far its part goes. */
  extend(): void {
    const { spans, from, size: nodes } = this;
    const place = this.place?.();
    if (!place) return;
    const last = spans.at(-1);
    const goesOn = last && last.last >= from.sequence;
    if (goesOn && place.sequence > last.last) Object.assign(last, { last: place.sequence, until: place.time });
    else if (goesOn && last.nodes === nodes) return;
    if (!goesOn)
      spans.push({ first: from.sequence + 1, last: place.sequence, since: from.time, until: place.time, nodes });
    else if (last.first > last.last) last.nodes = nodes;
    else if (last.nodes !== nodes)
      spans.push({ first: last.last + 1, last: last.last, since: place.time, until: place.time, nodes });
    this.from = place;
    if (spans.length > MAX_SPANS) spans.shift();
    this.parts.storage.put(SPANS, SPANS, spans);
  }

  append(event: TocsinEvent): void {
    if (event.sequence > this.hadThrough) this.parts.own.append(event);
  }

  commit(event: TocsinEvent): void {
    if (this.parts.isSteward()) this.parts.shared.commit(event);
  }

  require(): void {}

  release(): void {
    for (const log of [this.parts.own, this.parts.shared]) log.release();
  }

  mark(): void {}

  async page(range: EventRange, maxCount: number): Promise<EventPage> {
    const { own, shared, origin } = this.parts;
    // JSON has no infinity, and a bound that is left out means the same.
    const bounded = Object.fromEntries(
      Object.entries(range).filter(([, value]) => value !== Infinity && value !== -Infinity),
    );
    const [elsewhere, ...here] = await Promise.all([
      this.ask<RecordPage>(PAGE, [bounded, Math.min(maxCount, Number.MAX_SAFE_INTEGER), this.place?.().position]),
      own.page(range, maxCount),
      shared.page(range, maxCount),
    ]);
    const revive = (record: EventRecord): TocsinEvent => fromRecord(record, origin);
    const pages = [...elsewhere.map(({ records, next }) => ({ events: records.map(revive), next })), ...here];
    const sign = range.newestFirst ? -1 : 1;
    // Beyond the nearest of their ends, one of them has not been read.
    const end = Math.min(...pages.map(({ next }) => (next === undefined ? Infinity : sign * next)));
    const events = new Map(pages.flatMap((page) => [...page.events]).map((event) => [event.sequence, event]));
    return {
      events: [...events.values()]
        .filter(({ sequence }) => sign * sequence <= end)
        .sort((a, b) => sign * (a.sequence - b.sequence)),
      next: end === Infinity ? undefined : sign * end,
    };
  }

  async gaps(topics: Topics): Promise<[Gap, ...Gap[]]> {
    const { member, shared } = this.parts;
    const isRuled = (topic: string): boolean => this.retention.rules.some((rule) => filterCovers(rule.topic, topic));
    if (topics?.every(isRuled)) return shared.gaps(topics);
    const all = [
      await this.ownGaps(topics),
      ...(await this.ask<Awaited<ReturnType<NodeLog['ownGaps']>>>(GAPS, { topics })),
    ];
    const trimmed = all.map(({ gaps }) => gaps[0]).reduce((a, b) => (b.last > a.last ? b : a));
    const parts = all.map(({ spans }) => spans);
    const holes = stretchesOf(parts, member.charter.firstSequence + 1).flatMap(
      ({ hasHole, first, last, since, until }) => (hasHole ? { topic: '', first, last, since, until } : []),
    );
    return [trimmed, ...all.flatMap(({ gaps }) => gaps.slice(1)), ...holes];
  }

  async usage(): Promise<Usage[]> {
    const [own, shared] = await Promise.all([this.parts.own.usage(), this.parts.shared.usage()]);
    return [own[0]!, ...shared.slice(1)];
  }

  retain(rules: Rule[]): void {
    for (const log of this.written) log.retain(rules);
  }

  erase(filter: string, through: number): void {
    const { shared, store } = this.parts;
    this.eraseOwn(filter, through);
    if (!this.parts.isSteward()) return;
    shared.erase(filter, through);
    store.put(ERASURES, filter, through);
  }

  /** One of the steward's. This node may not have been asked, or have been behind when it was. */
  followErasure(filter: string, through: number): void {
    if (through > (this.erasures.get(filter) ?? 0)) this.eraseOwn(filter, through);
  }

  isErased({ topic, sequence }: Pick<EventRecord, 'topic' | 'sequence'>): boolean {
    if (sequence > this.erasedThrough) return false;
    for (const [filter, through] of this.erasures) if (sequence <= through && topicMatches(filter, topic)) return true;
    return false;
  }

  beat(count: number, isTimeInDoubt: boolean): void {
    for (const log of this.written) log.beat(count, isTimeInDoubt);
    this.extend();
    this.copier?.beat(count);
  }

  private get size(): number {
    const { roster, lease } = this.parts.member;
    // Batches that were sorted while a lost node still counted may come after its loss.
    const lost = roster.lost.filter(({ time }) => (this.place?.().time ?? 0) < time + lease);
    return Math.max(1, [...roster.live, ...lost].filter(({ state }) => state !== 'starting').length);
  }

  private get written(): StoredLog[] {
    const { own, shared } = this.parts;
    return this.parts.isSteward() ? [own, shared] : [own];
  }

  private eraseOwn(filter: string, through: number): void {
    this.parts.own.erase(filter, through);
    this.parts.storage.put(ERASURES, filter, through);
    this.erasures.set(filter, through);
    this.erasedThrough = Math.max(this.erasedThrough, through);
  }

  private async ownGaps(topics: Topics): Promise<{ gaps: [Gap, ...Gap[]]; spans: Part }> {
    return { gaps: await this.parts.own.gaps(topics), spans: this.part() };
  }

  /** One node that gives no answer is not missed. */
  private async ask<Answer>(purpose: string, request: unknown): Promise<Answer[]> {
    const asked = this.place ? askEach<Answer>(this.parts.member, purpose, request, PATIENCE) : [];
    const unlessAway = (error: unknown): [] => {
      if (error instanceof UnavailableError) return [];
      throw error;
    };
    const answers = (await Promise.all(asked.map((each) => each.then((answer) => [answer], unlessAway)))).flat();
    if (asked.length - answers.length <= 1) return answers;
    throw new UnavailableError('Several nodes that have a part of the history do not answer. Try again.');
  }
}
