import {
  DEFAULT_PRIORITY,
  TocsinEvent,
  tryUtf8,
  type EventInit,
  type EventOrigin,
  type Headers,
} from '../../../sdk/internal.ts';
import { HeaderPacker, unpackHeaders } from './packed-headers.ts';

/** What is kept of an event beside its body. A run of alike events shares one. */
type Envelope = Omit<EventInit, 'body' | 'data' | 'id' | 'time'> & { source: string };

/** A guess at the memory of an entry's own columns. */
const ENTRY_BYTES = 64;
const [SEQUENCE, ARRIVAL, TIME, START, LENGTH, PACKED, COST, COLUMNS] = [0, 1, 2, 3, 4, 5, 6, 7];

function sameEnvelope(envelope: Envelope, event: TocsinEvent, headers: Headers | undefined): boolean {
  return (
    envelope.topic === event.topic &&
    envelope.source === event.source &&
    envelope.headers === headers &&
    envelope.untypedHeaders === event.untypedHeaders &&
    envelope.contentType === event.contentType &&
    (envelope.priority ?? DEFAULT_PRIORITY) === event.priority &&
    envelope.expires === event.expires &&
    envelope.retained === event.retained &&
    envelope.qos === event.qos &&
    envelope.form === event.form &&
    envelope.native === event.native &&
    envelope.provenance === event.provenance &&
    envelope.sharing === event.sharing
  );
}

function envelopeOf(event: TocsinEvent, headers: Headers | undefined): Envelope {
  const { topic, source, untypedHeaders, contentType, priority, expires, retained, qos, form, native } = event;
  const { provenance, sharing } = event;
  return {
    topic,
    source,
    headers,
    untypedHeaders,
    contentType,
    priority,
    expires,
    retained,
    qos,
    form,
    native,
    provenance,
    sharing,
  };
}

/**
 * The newest events, bounded in bytes. Bodies are copied into one circular buffer and the rest is kept in columns:
 * a ring of event objects would carry every event into the old heap, and hold on to the buffers that they came in.
 */
export class History {
  private bodies = new Uint8Array(0);
  private readonly capacity: number;
  private numbers = new Float64Array(0);
  private readonly envelopes: (Envelope | undefined)[] = [];
  private readonly ids: (string | undefined)[] = [];
  private envelope: Envelope | undefined;
  private readonly packer = new HeaderPacker();
  private lastHeaders: Headers | undefined;
  private oldestSlot = 0;
  /**
   * The bytes of the buffer's finished laps, and where in it the next body goes. They are kept apart because their sum soon
   * outgrows a small integer, and the remainder of such a number costs more than copying a body.
   */
  private lapped = 0;
  private offset = 0;
  private bytes = 0;
  size = 0;
  /** The sequence number of the newest event that is no longer here. */
  forgottenThrough = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly origin: EventOrigin,
  ) {
    this.capacity = Math.max(1, Math.floor(maxBytes / (2 * ENTRY_BYTES)));
  }

  /** From 0 to 1. */
  get fullness(): number {
    return Math.max(this.bytes / this.maxBytes, this.size / this.capacity);
  }

  /** The sequence number of the oldest event that is here. */
  get oldest(): number | undefined {
    return this.size ? this.column(0, SEQUENCE) : undefined;
  }

  /** Only for the first event, since so much memory at once makes V8 collect all garbage, which would hold up the start. */
  private allocate(): void {
    this.bodies = new Uint8Array(this.maxBytes);
    this.numbers = new Float64Array(this.capacity * COLUMNS);
  }

  add(event: TocsinEvent): void {
    if (this.numbers.length === 0) this.allocate();
    const { body } = event;
    const { maxBytes, numbers } = this;
    const cost = event.size + ENTRY_BYTES + (event.givenId?.length ?? 0);
    if (cost > maxBytes) return void (this.forgottenThrough = event.sequence);
    // Headers that events share stay in their envelope. An event's own go behind its body.
    const packed = event.headers === this.lastHeaders ? 0 : this.packer.pack((this.lastHeaders = event.headers));
    const length = body.length + packed;
    // A body never wraps: it starts the next lap instead.
    if (this.offset + length > maxBytes) {
      this.lapped += maxBytes;
      this.offset = 0;
    }
    const { offset } = this;
    const start = this.lapped + offset;
    const overwritten = start + length - maxBytes;
    this.offset += length;
    this.bytes += cost;
    while (this.size && (this.size === this.capacity || this.bytes > maxBytes || this.column(0, START) < overwritten)) {
      this.dropOldest();
    }
    this.bodies.set(body, offset);
    if (packed) this.packer.copyTo(this.bodies, offset + body.length);
    const headers = packed ? undefined : event.headers;
    if (!this.envelope || !sameEnvelope(this.envelope, event, headers)) this.envelope = envelopeOf(event, headers);
    const slot = this.slotAt(this.size++);
    this.envelopes[slot] = this.envelope;
    this.ids[slot] = event.givenId;
    const row = slot * COLUMNS;
    numbers[row + SEQUENCE] = event.sequence;
    numbers[row + ARRIVAL] = event.arrival;
    numbers[row + TIME] = event.time;
    numbers[row + START] = start;
    numbers[row + LENGTH] = body.length;
    numbers[row + PACKED] = packed;
    numbers[row + COST] = cost;
  }

  /** Makes these topics' events unreadable. Their room is freed in its turn. */
  erase(unwanted: (topic: string) => boolean): void {
    for (let position = 0; position < this.size; position++) {
      const slot = this.slotAt(position);
      const envelope = this.envelopes[slot];
      if (envelope && unwanted(envelope.topic)) this.envelopes[slot] = this.ids[slot] = undefined;
    }
  }

  get(sequence: number): TocsinEvent | undefined {
    return [...this.read({ after: sequence - 1, before: sequence + 1 }, () => true)][0];
  }

  /** The newest event with this id. */
  find(id: string, wanted: (event: TocsinEvent) => boolean): TocsinEvent | undefined {
    for (let position = this.size - 1; position >= 0; position--) {
      if (this.ids[this.slotAt(position)] === id && wanted(this.eventAt(position))) return this.eventAt(position);
    }
    const made = this.get(Number(id.slice(this.origin.idPrefix.length)));
    if (made?.id === id && wanted(made)) return made;
    // Bodies that were passed on unread may hold it.
    for (const event of this.read({ newestFirst: true }, () => true))
      if (tryUtf8(event.body)?.includes(id) && event.ownId === id && wanted(event)) return event;
    return undefined;
  }

  /**
   * The events between two sequence numbers whose topic and source are wanted, oldest or newest first.
   * Nothing may be added while this is being read.
   */
  *read(
    { after = 0, before = Infinity, newestFirst = false }: { after?: number; before?: number; newestFirst?: boolean },
    wanted: (topic: string, source: string) => boolean,
  ): Generator<TocsinEvent> {
    const first = this.positionAfter(after);
    const last = this.positionAfter(before - 1) - 1;
    for (let i = 0; i <= last - first; i++) {
      const position = newestFirst ? last - i : first + i;
      const envelope = this.envelopes[this.slotAt(position)];
      if (envelope && wanted(envelope.topic, envelope.source)) yield this.eventAt(position);
    }
  }

  private slotAt(position: number): number {
    const slot = this.oldestSlot + position;
    return slot < this.capacity ? slot : slot - this.capacity;
  }

  private column(position: number, column: number): number {
    return this.numbers[this.slotAt(position) * COLUMNS + column]!;
  }

  private dropOldest(): void {
    const slot = this.oldestSlot;
    this.bytes -= this.column(0, COST);
    this.forgottenThrough = Math.max(this.forgottenThrough, this.column(0, SEQUENCE));
    this.envelopes[slot] = this.ids[slot] = undefined;
    this.oldestSlot = this.slotAt(1);
    this.size--;
  }

  private positionAfter(sequence: number): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.column(middle, SEQUENCE) > sequence) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  private eventAt(position: number): TocsinEvent {
    const slot = this.slotAt(position);
    const start = this.column(position, START) % this.maxBytes;
    const end = start + this.column(position, LENGTH);
    const body = this.bodies.slice(start, end);
    const init = { ...this.envelopes[slot]!, body, id: this.ids[slot], time: this.column(position, TIME) };
    const packed = this.column(position, PACKED);
    if (packed) init.headers = unpackHeaders(this.bodies.subarray(end, end + packed));
    return new TocsinEvent(
      init,
      this.column(position, SEQUENCE),
      this.column(position, ARRIVAL),
      init.source,
      this.origin,
    );
  }
}
