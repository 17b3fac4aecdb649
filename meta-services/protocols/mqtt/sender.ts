import type { Clock, TocsinEvent } from '../../../sdk/internal.ts';
import type { Connection } from '../../../sdk/node/internal.ts';
import { propertiesOf } from './mapping.ts';
import { PUBLISH, type Qos } from './wire/codes.ts';
import { PROPERTIES } from './wire/properties.ts';
import type { Dialect } from './wire/replies.ts';
import { topicBytes } from './wire/topics.ts';
import { encodeProperties, varintLength, writeBytes, writeUint16, writeVarint } from './wire/write.ts';

const NONE = new Uint8Array(0);
const LONGEST_EXPIRY = 0xffff_ffff;

export const DUPLICATE = 8;
/** The low four bits of a PUBLISH's first byte. */
export const flagsOf = (qos: Qos, retain: boolean): number => (qos << 1) | (retain ? 1 : 0);
export const qosOf = (flags: number): Qos => ((flags >> 1) & 3) as Qos;

export interface Recipient extends Dialect {
  readonly connection: Connection;
  readonly maxAliases: number;
  /** The topics that it has been told an alias for. */
  aliases: Map<string, number> | undefined;
}

/** One event's PUBLISH, in the parts that stay the same from one receiver to the next. */
class Layout {
  event: TocsinEvent | undefined;
  topic: Uint8Array = NONE;
  /** Undefined before MQTT 5. */
  properties: Uint8Array | undefined;
  /** The flags of the last receiver that had no properties of its own, and from the second such on, the whole packet. */
  flags = -1;
  packet: Buffer | undefined;
  idAt = 0;

  begin(event: TocsinEvent, withProperties: boolean): void {
    if (event.topic !== this.event?.topic) this.topic = topicBytes(event.topic);
    this.event = event;
    this.properties = withProperties ? encodeProperties(propertiesOf(event)) : undefined;
    this.flags = -1;
    this.packet = undefined;
  }

  /** The remaining length (section 2.1.4). */
  length(flags: number, topic: Uint8Array, own: Uint8Array): number {
    const { properties, event } = this;
    const length = 2 + topic.length + (qosOf(flags) ? 2 : 0) + event!.body.length;
    return properties ? length + varintLength(properties.length + own.length) + properties.length + own.length : length;
  }

  write(
    buffer: Buffer,
    start: number,
    length: number,
    flags: number,
    id: number,
    topic: Uint8Array,
    own: Uint8Array,
  ): void {
    const { properties } = this;
    buffer[start] = (PUBLISH << 4) | flags;
    let at = writeBytes(buffer, writeUint16(buffer, writeVarint(buffer, start + 1, length), topic.length), topic);
    if (id) at = writeUint16(buffer, at, id);
    if (properties) {
      at = writeVarint(buffer, at, properties.length + own.length);
      at = writeBytes(buffer, writeBytes(buffer, at, own), properties);
    }
    writeBytes(buffer, at, this.event!.body);
  }
}

/**
 * Writes PUBLISH packets. An event goes to all its receivers in a row, so remembering the last one is enough to encode
 * it once for all. The first receiver, who is often the only one, has it written straight into its connection.
 */
export class Sender {
  private readonly plain = new Layout();
  private readonly withProperties = new Layout();

  constructor(private readonly clock: Clock) {}

  /** False if it is too large for this client, which then gets nothing: [MQTT-3.1.2-25]. */
  send(to: Recipient, event: TocsinEvent, flags: number, id: number, subscriptionIds: readonly number[]): boolean {
    const isV5 = to.version === 5;
    const layout = isV5 ? this.withProperties : this.plain;
    if (layout.event !== event) layout.begin(event, isV5);
    if (isV5 && (to.maxAliases || subscriptionIds.length || event.expires !== Infinity)) {
      return this.sendOwn(to, flags, id, subscriptionIds);
    }
    if (layout.flags !== flags) {
      layout.flags = flags;
      layout.packet = undefined;
      return this.write(to, layout, flags, id, layout.topic, NONE);
    }
    const packet = layout.packet ?? this.share(layout);
    if (packet.length > to.maxPacketBytes) return false;
    if (id) writeUint16(packet, layout.idAt, id);
    to.connection.write(packet);
    return true;
  }

  private share(layout: Layout): Buffer {
    const { flags, topic } = layout;
    const length = layout.length(flags, topic, NONE);
    const header = 1 + varintLength(length);
    const packet = Buffer.allocUnsafe(header + length);
    // Any id keeps the place for each receiver's own.
    layout.write(packet, 0, length, flags, qosOf(flags), topic, NONE);
    layout.idAt = header + 2 + topic.length;
    return (layout.packet = packet);
  }

  private write(to: Recipient, layout: Layout, flags: number, id: number, topic: Uint8Array, own: Uint8Array): boolean {
    const length = layout.length(flags, topic, own);
    const size = 1 + varintLength(length) + length;
    if (size > to.maxPacketBytes) return false;
    const start = to.connection.reserve(size);
    layout.write(to.connection.buffer, start, length, flags, id, topic, own);
    return true;
  }

  /** With the properties that differ by receiver, or by the moment. */
  private sendOwn(to: Recipient, flags: number, id: number, subscriptionIds: readonly number[]): boolean {
    const layout = this.withProperties;
    const { topic, expires } = layout.event!;
    const known = to.aliases?.get(topic);
    const used = to.aliases?.size ?? 0;
    // [MQTT-3.1.2-26]
    const alias = known ?? (used < to.maxAliases ? used + 1 : 0);
    const own = Buffer.allocUnsafe(8 + 5 * subscriptionIds.length);
    let at = 0;
    if (alias) {
      own[at] = PROPERTIES.topicAlias.id;
      at = writeUint16(own, at + 1, alias);
    }
    if (expires !== Infinity) {
      // What is left of it: [MQTT-3.3.2-6]
      const seconds = Math.ceil((expires - this.clock.now()) / 1000);
      own[at] = PROPERTIES.messageExpiry.id;
      at = own.writeUInt32BE(Math.min(Math.max(seconds, 1), LONGEST_EXPIRY), at + 1);
    }
    for (const subscriptionId of subscriptionIds) {
      own[at] = PROPERTIES.subscriptionId.id;
      at = writeVarint(own, at + 1, subscriptionId);
    }
    if (!this.write(to, layout, flags, id, known ? NONE : layout.topic, own.subarray(0, at))) return false;
    if (alias && !known) (to.aliases ??= new Map()).set(topic, alias);
    return true;
  }
}
