import { topicMatches } from '../../../engine/language/topic.ts';
import { BlockWriter, type BlockReader } from './block.ts';
import type { EventRange, Page } from './protocol.ts';
import { MARKS, ageOfMark, ruleFor, type Retention } from './retention.ts';
import { boundsOf, openBlock, openTail, topicsOf, type BlockRow, type Sql } from './tables.ts';
import { choresOf, isErased, type Chore } from './trimmer.ts';

/** A page ends with the segment in which it has opened this much, since acknowledgements wait behind it. */
const MAX_OPENED = 2 ** 20;
/** What it costs to look at a block's topics, in the same measure. */
const LOOK = 16 * 1024;
const END = Number.MAX_SAFE_INTEGER;

const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

/** Reads one page of a range of events. */
export class PageReader {
  private readonly writer = new BlockWriter();
  private readonly numbers = new Map<string, number>();
  private readonly chores: Chore[];
  /** By topic: its events that came up to this time are not wanted. */
  private readonly floors = new Map<string, number>();
  private readonly after: number;
  private readonly before: number;
  private opened = 0;

  constructor(
    private readonly sql: Sql,
    private readonly retention: Retention,
    private readonly range: EventRange,
    private readonly maxCount: number,
    private readonly now: number,
  ) {
    this.chores = choresOf(sql).filter((chore) => chore.erases_through > 0);
    this.after = range.after ?? 0;
    this.before = Math.min(range.before ?? END, END);
  }

  read(): Page {
    let next: number | undefined;
    for (const { blocks, end } of this.segments()) {
      next = this.take(blocks()) ?? (this.opened >= MAX_OPENED ? end : undefined);
      if (next !== undefined) break;
    }
    return { block: this.writer.finish(), next };
  }

  /** Those that may have something, in order. `end` is where to read on after each. */
  private *segments(): Generator<{ blocks: () => BlockReader[]; end: number | undefined }> {
    const { sql, after, before } = this;
    const { topics, from = -END, to = END, newestFirst } = this.range;
    const sealed = sql.all<{ last: number | null }>('SELECT max(segment) AS last FROM log_blocks')[0]!.last ?? 0;
    const tail = (): BlockReader[] => (before > sealed + 1 ? openTail(sql, after, before) : []);
    if (newestFirst) yield { blocks: tail, end: Math.min(before, sealed + 1) };
    const fits = 'last > ? AND first < ? AND latest >= ? AND earliest < ? AND high >= ? AND low <= ?';
    const tests = [after, before, from, to, ...boundsOf(topics)];
    const query = `SELECT segment FROM log_blocks WHERE segment > ? AND segment <= ? AND ${fits}
      ORDER BY segment ${newestFirst ? 'DESC' : ''} LIMIT 1`;
    const edge = 'SELECT min(segment) AS at FROM log_blocks WHERE segment >= ?';
    let [low, high] = [after, sql.all<{ at: number | null }>(edge, before)[0]!.at ?? END];
    for (let found; (found = sql.all<{ segment: number }>(query, low, high, ...tests)[0]);) {
      const { segment } = found;
      const rows = sql.all<BlockRow>(`SELECT * FROM log_blocks WHERE segment = ? AND ${fits}`, segment, ...tests);
      const end = newestFirst ? Math.min(...rows.map(({ first }) => first)) : segment;
      yield { blocks: () => rows.flatMap((row) => this.open(row) ?? []), end };
      if (newestFirst) high = segment - 1;
      else low = segment;
    }
    if (!newestFirst) yield { blocks: tail, end: undefined };
  }

  private open(row: BlockRow): BlockReader | undefined {
    const topics = topicsOf(this.sql, row);
    this.opened += LOOK;
    if (!topics.some((topic) => this.floorOf(topic) < row.arrived)) return undefined;
    this.opened += row.size;
    return openBlock(this.sql, row, topics);
  }

  private floorOf(topic: string): number {
    let floor = this.floors.get(topic);
    if (floor !== undefined) return floor;
    const { topics, includesAged } = this.range;
    const isMark = topic.startsWith(MARKS);
    if (topics ? !topics.some((filter) => topicMatches(filter, topic)) : isMark) floor = Infinity;
    else if (includesAged) floor = -Infinity;
    else {
      const maxAge = isMark ? ageOfMark(topic) : ruleFor(this.retention, topic).maxAge;
      floor = maxAge ? this.now - maxAge : Infinity;
    }
    this.floors.set(topic, floor);
    return floor;
  }

  /** Gives where to read on, if the page is full. */
  private take(blocks: BlockReader[]): number | undefined {
    const { writer, numbers } = this;
    const found = blocks.flatMap((block) => this.rowsOf(block));
    found.sort(this.range.newestFirst ? (a, b) => b.sequence - a.sequence : (a, b) => a.sequence - b.sequence);
    for (const { block, row, sequence } of found) {
      const topic = block.topics[block.topic(row)]!;
      writer.copy(block, row, numbers.get(topic) ?? numbers.set(topic, writer.addTopic(topic)).get(topic)!);
      if (writer.count >= this.maxCount) return sequence;
    }
    return undefined;
  }

  private rowsOf(block: BlockReader): { block: BlockReader; row: number; sequence: number }[] {
    const { after, before, chores } = this;
    const { from = -Infinity, to = Infinity, byArrival, containing } = this.range;
    const has = (bytes: Uint8Array): boolean => asBuffer(bytes).includes(containing!);
    const floors = block.topics.map((topic) => this.floorOf(topic));
    const rows = [];
    for (let row = containing === undefined || has(block.bytes) ? 0 : block.count; row < block.count; row++) {
      const [sequence, arrival, topic] = [block.sequence(row), block.arrival(row), block.topic(row)];
      const time = byArrival ? arrival : block.time(row);
      if (arrival <= floors[topic]! || sequence <= after || sequence >= before || time < from || time >= to) continue;
      if (chores.length && isErased(chores, block.topics[topic]!, sequence)) continue;
      if (containing === undefined || has(block.envelope(row)) || has(block.body(row)))
        rows.push({ block, row, sequence });
    }
    return rows;
  }
}
