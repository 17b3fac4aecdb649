import {
  UnavailableError,
  filterCovers,
  fromRecord,
  toRecord,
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
import { holesAmong, type Span } from './spans.ts';

const [PAGE, GAPS, SPANS, ERASURES] = ['history page', 'history gaps', 'spans', 'erasures'];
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
  isSteward: boolean;
}

function eraseOwn({ own, storage }: Parts, filter: string, through: number): void {
  own.erase(filter, through);
  storage.put(ERASURES, filter, through);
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

  private constructor(
    private readonly parts: Parts,
    /** A node may read some of the stream again when it starts. */
    private readonly hadThrough: number,
    private readonly spans: Span[],
    private from: Place,
  ) {}

  /** @param from Where it will read on. */
  static async open(parts: Parts, from: Place): Promise<NodeLog> {
    const [due, done] = await Promise.all([parts.store.list<number>(ERASURES), parts.storage.list<number>(ERASURES)]);
    // What was forgotten while it was down.
    for (const [filter, through] of due) if (through > (done.get(filter) ?? 0)) eraseOwn(parts, filter, through);
    const { sequence = 0 } = (await findEvent(parts.own, { newestFirst: true, includesAged: true })) ?? {};
    // In the first format a node kept every event.
    const whole = sequence ? [{ first: 0, last: sequence, since: 0, until: from.time, nodes: 1 }] : [];
    return new NodeLog(parts, sequence, (await parts.storage.list<Span[]>(SPANS)).get(SPANS) ?? whole, from);
  }

  get retention(): Retention {
    return this.parts.own.retention;
  }

  get skipped(): number {
    return this.parts.own.skipped;
  }

  /** Answers the other nodes, and asks them, until the results are disposed. */
  serve(place: () => Place, read: (position: number) => Promise<unknown>): Disposable[] {
    const { own, member } = this.parts;
    this.place = place;
    return [
      member.switchboard.answer<[EventRange, number, number]>(PAGE, async ([range, maxCount, position]) => {
        // The asker takes all up to there as searched.
        await read(position);
        const { events, next } = await own.page(range, maxCount);
        return { records: Array.from(events, toRecord), next };
      }),
      member.switchboard.answer<{ topics: Topics }>(GAPS, ({ topics }) => this.ownGaps(topics)),
      member.roster.changed.listen(() => this.size !== this.spans.at(-1)?.nodes && this.extend()),
    ];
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
    if (this.parts.isSteward) this.parts.shared.commit(event);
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
      this.ask<{ records: EventRecord[]; next?: number }>(PAGE, [
        bounded,
        Math.min(maxCount, Number.MAX_SAFE_INTEGER),
        this.place?.().position,
      ]),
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
    const holes = holesAmong(
      all.flatMap(({ spans }) => spans),
      member.charter.firstSequence + 1,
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
    const { shared, store, isSteward } = this.parts;
    eraseOwn(this.parts, filter, through);
    if (!isSteward) return;
    shared.erase(filter, through);
    store.put(ERASURES, filter, through);
  }

  beat(count: number, isTimeInDoubt: boolean): void {
    for (const log of this.written) log.beat(count, isTimeInDoubt);
    this.extend();
  }

  private get size(): number {
    return Math.max(1, this.parts.member.roster.live.filter(({ state }) => state !== 'starting').length);
  }

  private get written(): StoredLog[] {
    const { own, shared, isSteward } = this.parts;
    return isSteward ? [own, shared] : [own];
  }

  private async ownGaps(topics: Topics): Promise<{ gaps: [Gap, ...Gap[]]; spans: Span[] }> {
    this.extend();
    return { gaps: await this.parts.own.gaps(topics), spans: this.spans };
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
