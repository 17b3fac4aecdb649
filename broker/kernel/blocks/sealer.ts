import { BlockWriter, type BlockReader } from './block.ts';
import { MARKS, ageOfMark, ruleFor, type Retention } from './retention.ts';
import { compress, sortKey, type Sql, type StreamRow } from './tables.ts';

/** Before compression. It is the least that a search reads, and that trimming removes. */
const LARGEST_BLOCK = 256 * 1024;
const BLOCKS_IN_A_BUDGET = 8;
/** About what a block's rows and indexes take. */
const OVERHEAD = 200;
const MAX_WEIGHED = 50_000;
const DAY = 86_400_000;
/** The share of a segment from which the topics under one first level get a stream of their own. */
const OWN_FAMILY = 1 / 16;

type Stream = Pick<StreamRow, 'rule' | 'family' | 'tier'>;
type Keeps = (topic: string, sequence: number) => boolean;

/** One topic's events. */
interface Group {
  readonly topic: string;
  readonly key: string;
  /** For each event, the position of its block and then its row. */
  readonly places: number[];
  size: number;
}

export const firstLevelOf = (topic: string): string => topic.split('/', 1)[0]!;

function groupByTopic(blocks: BlockReader[], keeps?: Keeps): Group[] {
  const groups = new Map<string, Group>();
  for (const [position, block] of blocks.entries()) {
    const own = block.topics.map(
      (topic) =>
        groups.get(topic) ?? groups.set(topic, { topic, key: sortKey(topic), places: [], size: 0 }).get(topic)!,
    );
    for (let row = 0; row < block.count; row++) {
      const group = own[block.topic(row)]!;
      if (keeps && !keeps(group.topic, block.sequence(row))) continue;
      group.places.push(position, row);
      group.size += block.size(row);
    }
  }
  return [...groups.values()].filter(({ size }) => size > 0).sort((a, b) => (a.key < b.key ? -1 : 1));
}

/**
 * Sorts events into streams, and stores each stream's as blocks. A stream holds topics of one rule that are about equally
 * busy, so that trimming the largest stream spares a rare topic, however many others there are.
 */
export class Sealer {
  private writer = new BlockWriter();
  private scratch = new Uint8Array(0);
  /** The bytes that each topic has had today, and on the day before. */
  private weights = new Map<string, number>();
  private earlierWeights = new Map<string, number>();
  private weighedSince = -Infinity;

  constructor(private readonly sql: Sql) {}

  /** After a write that failed half way. */
  reset(): void {
    this.writer = new BlockWriter();
  }

  /** @param late For events that are older than the newest segment: where they go, and which of them. */
  seal(blocks: BlockReader[], retention: Retention, late?: { segment: number; keeps: Keeps }): void {
    const groups = groupByTopic(blocks, late?.keeps);
    const families = new Map<string, { topics: number; size: number }>();
    for (const { topic, size } of groups) {
      const { topics = 0, size: before = 0 } = families.get(firstLevelOf(topic)) ?? {};
      families.set(firstLevelOf(topic), { topics: topics + 1, size: before + size });
    }
    const total = groups.reduce((sum, { size }) => sum + size, 0);
    const newest = blocks.reduce((a, b) => (a.sequence(a.count - 1) > b.sequence(b.count - 1) ? a : b));
    this.turnWeights(late ? this.weighedSince : newest.arrival(newest.count - 1));
    this.store(blocks, groups, late?.segment ?? newest.sequence(newest.count - 1), retention, (group) => {
      // With a new topic for each event, every one of them is rare, and only their family is busy.
      const family = firstLevelOf(group.topic);
      const { topics, size } = families.get(family)!;
      return { family: topics > 1 && size >= OWN_FAMILY * total ? family : '', tier: this.tierOf(group) };
    });
  }

  /** Stores a block's events anew, under the rules of now, but for those that it does not keep. */
  reseal(block: BlockReader, segment: number, stream: Stream, retention: Retention, keeps: Keeps): void {
    this.store([block], groupByTopic([block], keeps), segment, retention, () => stream);
  }

  private turnWeights(now: number): void {
    if (Math.abs(now - this.weighedSince) < DAY && this.weights.size < MAX_WEIGHED) return;
    [this.earlierWeights, this.weights, this.weighedSince] = [this.weights, new Map<string, number>(), now];
  }

  /** Each tier is four times as busy as the one before. */
  private tierOf({ topic, size }: Group): number {
    const weight = (this.weights.get(topic) ?? 0) + size;
    this.weights.set(topic, weight);
    return Math.max(0, Math.floor(Math.log2((weight + (this.earlierWeights.get(topic) ?? 0)) / 1024) / 2));
  }

  private store(
    blocks: BlockReader[],
    groups: Group[],
    segment: number,
    retention: Retention,
    placeOf: (group: Group) => Omit<Stream, 'rule'>,
  ): void {
    const streams = new Map<string, { stream: Stream; largest: number; groups: Group[] }>();
    for (const group of groups) {
      const isMark = group.topic.startsWith(MARKS);
      const { topic: rule, maxBytes } = isMark ? retention.usual : ruleFor(retention, group.topic);
      const place = placeOf(group);
      const stream = { rule, family: isMark ? MARKS + ageOfMark(group.topic) : place.family, tier: place.tier };
      const name = `${rule}\0${stream.family}\0${stream.tier}`;
      const largest = Math.min(LARGEST_BLOCK, maxBytes / BLOCKS_IN_A_BUDGET);
      (streams.get(name) ?? streams.set(name, { stream, largest, groups: [] }).get(name)!).groups.push(group);
    }
    for (const each of streams.values()) this.storeStream(blocks, each.groups, segment, each.stream, each.largest);
  }

  private storeStream(blocks: BlockReader[], groups: Group[], segment: number, stream: Stream, largest: number): void {
    const { writer } = this;
    let span = new Span();
    for (const { topic, key, places } of groups) {
      let number: number | undefined;
      for (let at = 0; at < places.length; at += 2) {
        const [block, row] = [blocks[places[at]!]!, places[at + 1]!];
        writer.copy(block, row, (number ??= writer.addTopic(topic)));
        span.add(key, block.sequence(row), block.arrival(row), block.time(row));
        if (writer.size < largest) continue;
        this.insert(stream, segment, span);
        [span, number] = [new Span(), undefined];
      }
    }
    if (writer.count) this.insert(stream, segment, span);
  }

  private insert({ rule, family, tier }: Stream, segment: number, span: Span): void {
    const { sql, writer } = this;
    const { count, size } = writer;
    if (this.scratch.length < size) this.scratch = new Uint8Array(2 * size);
    const block = writer.finish(this.scratch.subarray(0, size));
    const [topics, data] = [compress(JSON.stringify(block.topics)), compress(block.bytes)];
    const bytes = topics.length + data.length + OVERHEAD;
    const { id: stream } = sql.all<{ id: number }>(
      `INSERT INTO log_streams VALUES (NULL, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET count = count + excluded.count, bytes = bytes + excluded.bytes RETURNING id`,
      ...[rule, family, tier, count, bytes],
    )[0]!;
    const { first, last, earliest, latest, began, arrived, low = '', high } = span;
    sql.run(
      'INSERT INTO log_blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[stream, segment, first, last, earliest, latest, began, arrived, low, high, count, size, bytes],
    );
    sql.run('INSERT INTO log_data VALUES (last_insert_rowid(), ?, ?)', topics, data);
  }
}

/** What a search knows of a block without opening it. */
class Span {
  first = Infinity;
  last = -Infinity;
  /** Of both times and arrivals. */
  earliest = Infinity;
  latest = -Infinity;
  began = Infinity;
  arrived = -Infinity;
  low: string | undefined;
  high = '';

  add(key: string, sequence: number, arrival: number, time: number): void {
    this.low ??= key;
    this.high = key;
    this.first = Math.min(this.first, sequence);
    this.last = Math.max(this.last, sequence);
    this.earliest = Math.min(this.earliest, arrival, time);
    this.latest = Math.max(this.latest, arrival, time);
    this.began = Math.min(this.began, arrival);
    this.arrived = Math.max(this.arrived, arrival);
  }
}
