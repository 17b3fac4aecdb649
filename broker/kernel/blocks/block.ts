/**
 * A block is some events as bytes: a heap, then a row for each event, then the number of rows. In the heap each event has its
 * envelope, which is JSON of all but its topic and body, and then its body. Alike events share the envelope of an earlier row.
 */

export interface Block {
  topics: string[];
  bytes: Uint8Array;
}

const [SEQUENCE, ARRIVAL, TIME, TOPIC, CARRIER, ENVELOPE, BODY, ROW] = [0, 8, 16, 24, 28, 32, 36, 40];
const COUNT = 4;
const encoder = new TextEncoder();

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function withRoom(bytes: Uint8Array, used: number, more: number): Uint8Array {
  const larger = new Uint8Array(Math.max(2 * bytes.length, used + more));
  larger.set(bytes.subarray(0, used));
  return larger;
}

/** To or from shared memory, `set` copies a word at a time. `fill` does it in one go, several times as fast. */
export function copyInto(target: Uint8Array, source: Uint8Array, at: number): void {
  if (source.length) Buffer.from(target.buffer, target.byteOffset + at, source.length).fill(source);
}

export class BlockReader {
  readonly topics: string[];
  readonly count: number;
  readonly bytes: Uint8Array;
  private readonly rows: DataView;
  /** Where each row's part of the heap begins, and where the last ends. */
  readonly starts: Uint32Array;

  constructor({ topics, bytes }: Block) {
    const count = viewOf(bytes).getUint32(bytes.length - COUNT, true);
    const rows = viewOf(bytes.subarray(bytes.length - COUNT - count * ROW));
    const starts = new Uint32Array(count + 1);
    for (let row = 0, at = 0; row < count; row++)
      starts[row + 1] = at += rows.getUint32(row * ROW + ENVELOPE, true) + rows.getUint32(row * ROW + BODY, true);
    [this.topics, this.bytes, this.count, this.rows, this.starts] = [topics, bytes, count, rows, starts];
  }

  sequence(row: number): number {
    return this.rows.getFloat64(row * ROW + SEQUENCE, true);
  }

  arrival(row: number): number {
    return this.rows.getFloat64(row * ROW + ARRIVAL, true);
  }

  time(row: number): number {
    return this.rows.getFloat64(row * ROW + TIME, true);
  }

  /** As a position in {@link topics}. */
  topic(row: number): number {
    return this.rows.getUint32(row * ROW + TOPIC, true);
  }

  /** The row that has its envelope. */
  carrier(row: number): number {
    return this.rows.getUint32(row * ROW + CARRIER, true);
  }

  bodyStart(row: number): number {
    return this.starts[row]! + this.rows.getUint32(row * ROW + ENVELOPE, true);
  }

  envelope(row: number): Uint8Array {
    const carrier = this.carrier(row);
    return this.bytes.subarray(this.starts[carrier], this.bodyStart(carrier));
  }

  body(row: number): Uint8Array {
    return this.bytes.subarray(this.bodyStart(row), this.starts[row + 1]);
  }

  size(row: number): number {
    return this.starts[row + 1]! - this.starts[row]! + ROW;
  }
}

/** Makes one block after another in the same memory. */
export class BlockWriter {
  count = 0;
  private topics: string[] = [];
  private heap: Uint8Array = new Uint8Array(0);
  private used = 0;
  private rowBytes: Uint8Array = new Uint8Array(0);
  private rows = viewOf(this.rowBytes);
  private envelopeLength = 0;
  /** Bodies that lay side by side in another block, and are copied at once. They go at the end of the heap. */
  private readonly run = { from: undefined as BlockReader | undefined, start: 0, end: 0 };
  /** For each block that is copied from: its carriers' rows here. */
  private readonly carriers = new Map<BlockReader, Map<number, number>>();
  private readonly lastCopied = { from: undefined as BlockReader | undefined, carrier: 0, here: 0 };

  get size(): number {
    return this.used + this.count * ROW + COUNT;
  }

  /** Gives the number by which rows name it. */
  addTopic(topic: string): number {
    return this.topics.push(topic) - 1;
  }

  /** Makes the next row the carrier of this envelope, and gives that row. */
  addEnvelope(json: string): number {
    this.reserve(3 * json.length);
    this.used += this.envelopeLength = encoder.encodeInto(json, this.heap.subarray(this.used)).written;
    return this.count;
  }

  add(sequence: number, arrival: number, time: number, topic: number, carrier: number, body: Uint8Array): void {
    this.reserve(body.length);
    this.heap.set(body, this.used);
    this.addRow(sequence, arrival, time, topic, carrier, body.length);
  }

  copy(from: BlockReader, row: number, topic: number): void {
    const carrier = this.carrierOf(from, row);
    const { run } = this;
    const [start, end] = [from.bodyStart(row), from.starts[row + 1]!];
    if (run.from !== from || run.end !== start) {
      this.finishRun();
      [run.from, run.start] = [from, start];
    }
    this.reserve(end - start);
    run.end = end;
    this.addRow(from.sequence(row), from.arrival(row), from.time(row), topic, carrier, end - start);
  }

  /** Ends the block. `bytes` is where it is put, and has exactly its size. */
  finish(bytes: Uint8Array = new Uint8Array(this.size)): Block {
    this.finishRun();
    const { topics, used, count } = this;
    copyInto(bytes, this.heap.subarray(0, used), 0);
    copyInto(bytes, this.rowBytes.subarray(0, count * ROW), used);
    viewOf(bytes).setUint32(bytes.length - COUNT, count, true);
    [this.topics, this.used, this.count, this.lastCopied.from] = [[], 0, 0, undefined];
    this.carriers.clear();
    return { topics, bytes };
  }

  private reserve(length: number): void {
    if (this.used + length > this.heap.length) this.heap = withRoom(this.heap, this.used, length);
  }

  private addRow(sequence: number, arrival: number, time: number, topic: number, carrier: number, body: number): void {
    const at = this.count++ * ROW;
    if (at + ROW > this.rowBytes.length) this.rows = viewOf((this.rowBytes = withRoom(this.rowBytes, at, ROW)));
    const { rows } = this;
    rows.setFloat64(at + SEQUENCE, sequence, true);
    rows.setFloat64(at + ARRIVAL, arrival, true);
    rows.setFloat64(at + TIME, time, true);
    rows.setUint32(at + TOPIC, topic, true);
    rows.setUint32(at + CARRIER, carrier, true);
    rows.setUint32(at + ENVELOPE, this.envelopeLength, true);
    rows.setUint32(at + BODY, body, true);
    this.envelopeLength = 0;
    this.used += body;
  }

  private carrierOf(from: BlockReader, row: number): number {
    const { lastCopied: last, carriers } = this;
    const carrier = from.carrier(row);
    if (last.from === from && last.carrier === carrier) return last.here;
    const known = carriers.get(from) ?? carriers.set(from, new Map()).get(from)!;
    if (!known.has(carrier)) {
      const envelope = from.envelope(row);
      this.finishRun();
      this.reserve(envelope.length);
      this.heap.set(envelope, this.used);
      this.used += this.envelopeLength = envelope.length;
      known.set(carrier, this.count);
    }
    [last.from, last.carrier, last.here] = [from, carrier, known.get(carrier)!];
    return last.here;
  }

  private finishRun(): void {
    const { from, start, end } = this.run;
    if (from) this.heap.set(from.bytes.subarray(start, end), this.used - (end - start));
    this.run.from = undefined;
  }
}
