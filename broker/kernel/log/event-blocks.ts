/** Events to blocks, and back. */
import {
  DEFAULT_PRIORITY,
  TocsinEvent,
  parseJson,
  stringifyJson,
  type EventInit,
  type EventOrigin,
} from '../../../sdk/internal.ts';
import { BlockReader, BlockWriter, type Block } from '../blocks/block.ts';

/** It wraps headers that may themselves be as deep as any event's data. */
const MAX_ENVELOPE_DEPTH = 1000;
const decoder = new TextDecoder();

/** Without what is usual, and without the headers. */
function envelopeOf(event: TocsinEvent): string {
  const { source, contentType, form, native, provenance, sharing } = event;
  return stringifyJson({
    source,
    contentType,
    form,
    native,
    provenance,
    sharing,
    untypedHeaders: event.untypedHeaders || undefined,
    retained: event.retained || undefined,
    qos: event.qos === 1 ? undefined : event.qos,
    priority: event.priority === DEFAULT_PRIORITY ? undefined : event.priority,
    expires: event.expires === Infinity ? undefined : event.expires,
  });
}

function isEmpty(record: object): boolean {
  for (const _ in record) return false;
  return true;
}

const haveSameEnvelope = (a: TocsinEvent, b: TocsinEvent): boolean =>
  a.headers === b.headers && a.givenId === b.givenId && areOtherwiseAlike(a, b);

function areOtherwiseAlike(a: TocsinEvent, b: TocsinEvent): boolean {
  return (
    a.source === b.source &&
    a.native === b.native &&
    a.untypedHeaders === b.untypedHeaders &&
    a.contentType === b.contentType &&
    a.priority === b.priority &&
    a.expires === b.expires &&
    a.retained === b.retained &&
    a.qos === b.qos &&
    a.form === b.form &&
    a.provenance === b.provenance &&
    a.sharing === b.sharing
  );
}

/** A topic in the block that is being filled. */
interface Slot {
  readonly topic: string;
  /** Absent until it has a row. */
  number: number | undefined;
  readonly isKept: boolean;
  /** The event whose envelope its last row has, and the row that carries that. */
  model: TocsinEvent | undefined;
  carrier: number;
}

/** Copies events into a block as they come, so that the events themselves die young. */
export class EventPacker {
  readonly writer = new BlockWriter();
  private readonly slots = new Map<string, Slot>();
  private last: Slot | undefined;
  /** Events with headers or ids of their own mostly share the rest of their envelopes. */
  private rest: { of: TocsinEvent; json: string } | undefined;

  constructor(private readonly isKept: (topic: string) => boolean) {}

  /** False if its topic is not kept, and it was left out. */
  add(event: TocsinEvent, inAnyCase: boolean): boolean {
    const { writer, last } = this;
    const { topic } = event;
    const slot = last?.topic === topic ? last : this.slotOf(topic);
    if (!slot.isKept && !inAnyCase) return false;
    if (!slot.model || !haveSameEnvelope(slot.model, event)) {
      const isAsLast = last?.model !== undefined && last !== slot && haveSameEnvelope(last.model, event);
      slot.carrier = isAsLast ? last.carrier : writer.addEnvelope(this.wholeEnvelope(event));
      slot.model = isAsLast ? last.model : event;
    }
    slot.number ??= writer.addTopic(topic);
    writer.add(event.sequence, event.arrival, event.time, slot.number, slot.carrier, event.body);
    this.last = slot;
    return true;
  }

  /** Ends the block, and forgets which topics are kept. */
  finish(bytes?: Uint8Array): Block {
    this.slots.clear();
    this.last = this.rest = undefined;
    return this.writer.finish(bytes);
  }

  private wholeEnvelope(event: TocsinEvent): string {
    const { headers, givenId } = event;
    if (!this.rest || !areOtherwiseAlike(this.rest.of, event))
      this.rest = { of: event, json: envelopeOf(event).slice(1) };
    const id = givenId === undefined ? '' : `"id":${JSON.stringify(givenId)},`;
    return `{${isEmpty(headers) ? '' : `"headers":${stringifyJson(headers)},`}${id}${this.rest.json}`;
  }

  private slotOf(topic: string): Slot {
    let slot = this.slots.get(topic);
    if (!slot) {
      slot = { topic, number: undefined, isKept: this.isKept(topic), model: undefined, carrier: 0 };
      this.slots.set(topic, slot);
    }
    return slot;
  }
}

export function* eventsIn(block: Block, origin: EventOrigin): Generator<TocsinEvent> {
  const reader = new BlockReader(block);
  const inits = new Map<number, EventInit>();
  for (let row = 0; row < reader.count; row++) {
    const carrier = reader.carrier(row);
    let init = inits.get(carrier);
    if (!init)
      inits.set(carrier, (init = parseJson(decoder.decode(reader.envelope(row)), MAX_ENVELOPE_DEPTH) as never));
    // An event takes what it needs from this, so one can serve many.
    init.topic = block.topics[reader.topic(row)]!;
    init.time = reader.time(row);
    init.body = reader.body(row);
    yield new TocsinEvent(init, reader.sequence(row), reader.arrival(row), '', origin);
  }
}
