import { PEOPLE_TOPICS, filterCovers, TocsinEvent, stringifyJson, type EventOrigin } from '../../../sdk/internal.ts';
import type { EventRange, Gap, Page, Usage } from '../blocks/protocol.ts';
import { ruleFor, type Retention, type Rule } from '../blocks/retention.ts';
import type { Store } from '../store/store.ts';
import { EventPacker, eventsIn } from './event-blocks.ts';
import type { EventLog, EventPage, Mark } from './event-log.ts';

/** A block that has this much goes to the disk, whether or not anything waits for it. */
const FULL_BLOCK = 2 * 2 ** 20;
/** A block of this size or more goes to the SQLite thread in shared memory, which spares this one two copies of it. */
const SHARED = { from: 128 * 1024, upTo: 3 * 2 ** 20, spare: 4 };
/** With this much on its way to the disk, only what a subscription needs is added. */
const MAX_UNSAVED = 64 * 2 ** 20;
const BEATS_PER_UPKEEP = 5;
/** These events hold people's addresses, which must go when the people are removed. An admin's own rule outranks it. */
const NO_ADDRESSES: Rule = { topic: `${PEOPLE_TOPICS}#`, maxAge: 0, maxBytes: 1 };

/** The event log in a store's own database, so that an event commits together with all that it causes. */
export class StoredLog implements EventLog {
  retention: Retention;
  skipped = 0;
  private readonly packer = new EventPacker((topic) => this.keeps(topic));
  private readonly spare: SharedArrayBuffer[] = [];
  private lastAdded = 0;
  private needed: number | null = 0;
  private unsaved = 0;
  private isFlushDue = false;
  private skipping: Gap | undefined;
  private readonly flush = (): void => this.write();

  constructor(
    private readonly store: Store,
    private readonly origin: EventOrigin,
    usual: Omit<Rule, 'topic'>,
    private readonly now: () => number,
  ) {
    this.retention = { usual: { topic: '', ...usual }, rules: [NO_ADDRESSES] };
    store.beforeEachCommit(this.flush);
  }

  get isBehind(): boolean {
    return this.unsaved > MAX_UNSAVED / 4;
  }

  append(event: TocsinEvent): void {
    if (this.unsaved < MAX_UNSAVED && !this.store.failure) return this.add(event, false);
    if (!this.keeps(event.topic)) return;
    const { sequence, arrival } = event;
    this.skipped++;
    this.skipping ??= { topic: '', first: sequence, last: 0, since: arrival, until: 0 };
    [this.skipping.last, this.skipping.until] = [sequence, arrival];
  }

  commit(event: TocsinEvent): void {
    // While the disk is full, what may be lost anyway must not pile up in memory.
    if (event.qos === 0 && this.store.failure) return;
    if (this.lastAdded < event.sequence) this.add(event, true);
    this.store.beforeCommit(this.flush);
  }

  require(event: TocsinEvent): void {
    if (this.lastAdded < event.sequence) this.add(event, true);
    this.needed ??= event.sequence;
    this.store.beforeCommit(this.flush);
  }

  /** Adds those that it lacks and keeps. They are in order, and older than all that is still to be appended. */
  fill(events: TocsinEvent[]): void {
    const { packer } = this;
    this.write();
    if (events.filter((event) => packer.add(event, false)).length) this.store.writeEvents(['fill', packer.finish()]);
  }

  lacks(gap: Gap): void {
    this.store.writeEvents(['gap', gap]);
  }

  release(): void {
    this.needed = null;
  }

  mark({ topic, sequence, time: arrival, note, content }: Mark): void {
    if (typeof content !== 'object') {
      const body = new TextEncoder().encode(content);
      this.add(new TocsinEvent({ topic, native: note, body }, sequence, arrival, '', this.origin), true);
      return this.store.beforeCommit(this.flush);
    }
    this.write();
    const envelope = stringifyJson({ native: note });
    this.store.writeEvents(['copy', { topic, sequence, arrival, envelope, documents: content }]);
  }

  async page(range: EventRange, maxCount: number): Promise<EventPage> {
    this.write();
    const { block, next } = await this.store.queryEvents<Page>(['page', range, maxCount, this.now()]);
    return { events: eventsIn(block, this.origin), next };
  }

  async gaps(topics: readonly string[] | undefined): Promise<[Gap, ...Gap[]]> {
    const { skipping } = this;
    const gaps = await this.store.queryEvents<[Gap, ...Gap[]]>(['gaps', topics]);
    if (skipping) gaps.push(skipping);
    return gaps;
  }

  /** Topic by topic, as {@link lacks} takes them. */
  gapsAfter(sequence: number): Promise<Gap[]> {
    return this.store.queryEvents(['gaps', sequence]);
  }

  usage(): Promise<Usage[]> {
    this.write();
    return this.store.queryEvents(['usage']);
  }

  retain(rules: Rule[]): void {
    this.write();
    const isRuled = rules.some(({ topic }) => filterCovers(topic, NO_ADDRESSES.topic));
    this.retention = { usual: this.retention.usual, rules: isRuled ? rules : [...rules, NO_ADDRESSES] };
    this.store.writeEvents(['retain', this.retention]);
  }

  erase(filter: string, through: number): void {
    this.write();
    this.store.writeEvents(['erase', filter, through]);
  }

  beat(count: number, isTimeInDoubt: boolean): void {
    const { store, skipping } = this;
    if (store.failure) return;
    this.write();
    if (skipping) this.lacks(skipping);
    this.skipping = undefined;
    if (count % BEATS_PER_UPKEEP === 0) store.writeEvents(['upkeep', isTimeInDoubt ? null : this.now(), this.needed]);
  }

  private keeps(topic: string): boolean {
    return ruleFor(this.retention, topic).maxAge > 0;
  }

  private add(event: TocsinEvent, inAnyCase: boolean): void {
    if (!this.packer.add(event, inAnyCase)) return;
    this.lastAdded = event.sequence;
    if (this.isFlushDue || this.packer.writer.size < FULL_BLOCK) return;
    // Not now, or this event's publisher would be kept waiting for the disk.
    this.isFlushDue = true;
    queueMicrotask(this.flush);
  }

  private write(): void {
    const { packer, store, spare } = this;
    const { size, count } = packer.writer;
    this.isFlushDue = false;
    const shared = size >= SHARED.from && size <= SHARED.upTo && (spare.pop() ?? new SharedArrayBuffer(SHARED.upTo));
    const block = packer.finish(shared ? new Uint8Array(shared, 0, size) : undefined);
    if (!count) return;
    store.writeEvents(['events', block, this.needed]);
    this.unsaved += size;
    store.whenSaved(() => {
      this.unsaved -= size;
      if (shared && spare.length < SHARED.spare) spare.push(shared);
    });
  }
}
