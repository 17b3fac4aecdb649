import { elapsed, oneLine, type BrokerContext, type Counter } from '../../../sdk/internal.ts';
import type { Inbound } from './inbound.ts';
import type { Pdu } from './pdu.ts';
import type { SmsSettings } from './settings.ts';
import { decodeText } from './text.ts';

/** Bits of `esm_class`: SMPP 3.4, 5.2.12. */
export const HAS_HEADER = 0x40;
const TYPE = 0x3c;
const RECEIPT = 0x04;
/** A type of number: 5.2.5. */
const NATIONAL = 2;
/** By `message_state`: 5.2.28, in the words of appendix B. */
const STATES = ['SCHEDULED', 'ENROUTE', 'DELIVRD', 'EXPIRED', 'DELETED', 'UNDELIV', 'ACCEPTD', 'UNKNOWN', 'REJECTD'];
const STILL_ON_ITS_WAY = /^(?:SCHED|ENROUTE|ACCEPT|ACKED|BUFF)/;

const MAX_HELD_PARTS = 10_000;
const PATIENCE = 10 * 60_000;

interface Place {
  series: number;
  count: number;
  /** From 1. */
  index: number;
}

/** An id as a decimal number, if it is a number. */
export function inOneBase(id: string, isHex: boolean): string {
  return (isHex ? /^[\da-f]+$/i : /^\d+$/).test(id) ? BigInt(isHex ? `0x${id}` : id).toString() : id;
}

/** 3GPP TS 23.040, 9.2.3.24: element 0 numbers a series with one byte, and element 8 with two. */
function placeIn(header: Buffer): Place | undefined {
  for (let at = 0; at + 2 <= header.length; at += 2 + header[at + 1]!) {
    const width = header[at] === 0 ? 1 : header[at] === 8 ? 2 : 0;
    const value = header.subarray(at + 2, at + 2 + header[at + 1]!);
    if (width && value.length === width + 2)
      return { series: value.readUIntBE(0, width), count: value[width]!, index: value[width + 1]! };
  }
  return undefined;
}

/** Reads what an SMSC brings: receipts, texts, and the parts of long ones, in any order. */
export class SmppReceiver {
  /** Oldest first. */
  private readonly begun = new Map<string, { at: number; parts: Map<number, Buffer> }>();
  private heldParts = 0;
  private readonly incomplete: Counter;

  constructor(
    private readonly context: BrokerContext<SmsSettings>,
    private readonly inbound: Inbound,
  ) {
    this.incomplete = context.counter('incomplete_texts', 'Long incoming texts whose other parts never came');
  }

  async take(pdu: Pdu): Promise<void> {
    const { esm_class: flags = 0, source_addr = '', destination_addr: to = '', data_coding: coding = 0 } = pdu;
    const all = pdu.message_payload ?? pdu.short_message;
    if ((flags & TYPE) === RECEIPT) return this.receipt(pdu, all?.toString('latin1') ?? '');
    if (flags & TYPE) return;
    if (!all) return this.inbound.unreadable.add();

    const from = pdu.source_addr_ton === 1 ? source_addr.replace(/^\+?/, '+') : source_addr;
    const start = flags & HAS_HEADER ? 1 + (all[0] ?? 0) : 0;
    const { sar_msg_ref_num: series = 0, sar_total_segments: count = 1, sar_segment_seqnum: index = 1 } = pdu;
    const place = placeIn(all.subarray(1, start)) ?? { series, count, index };
    const key = [from, to, place.series, place.count].join('\0');
    const isPart = place.count > 1 && place.index >= 1 && place.index <= place.count;
    const bytes = isPart ? this.join(key, place, all.subarray(start)) : all.subarray(start);
    if (!bytes) return;
    const text = decodeText(bytes, coding);
    if (text === undefined) this.inbound.unreadable.add();
    else await this.inbound.text(from, to, text, pdu.source_addr_ton === NATIONAL);
    // Only now: if it was refused, the SMSC brings just this part again.
    if (isPart) this.forget(key);
  }

  private join(key: string, { count, index }: Place, part: Buffer): Buffer | undefined {
    const now = elapsed(this.context.clock);
    for (const [oldest, { at }] of this.begun) {
      if (now - at < PATIENCE && this.heldParts < MAX_HELD_PARTS) break;
      // Half a command could mean something else, so it is not passed on.
      this.forget(oldest);
      this.incomplete.add();
    }
    if (!this.begun.has(key)) this.begun.set(key, { at: now, parts: new Map() });
    const { parts } = this.begun.get(key)!;
    if (!parts.has(index)) this.heldParts++;
    // A copy, which does not keep the socket's whole chunk alive.
    parts.set(index, Buffer.from(part));
    return parts.size < count ? undefined : Buffer.concat(Array.from({ length: count }, (_, at) => parts.get(at + 1)!));
  }

  private forget(key: string): void {
    this.heldParts -= this.begun.get(key)?.parts.size ?? 0;
    this.begun.delete(key);
  }

  private async receipt(pdu: Pdu, body: string): Promise<void> {
    // What follows `text:` is the start of the message, which may say anything.
    const [fields = ''] = body.split(/\btext:/i);
    const field = (name: string): string | undefined => new RegExp(`\\b${name}: ?(\\S+)`, 'i').exec(fields)?.[1];
    const { receiptIds } = this.context.settings.smpp;
    const state = STATES[pdu.message_state ?? -1] ?? field('stat')?.toUpperCase();
    // The parameter is spelt as the answer to the submit was. Only the text may be in the other base.
    const id = pdu.receipted_message_id || field('id');
    if (!id || !state) return this.inbound.unreadable.add();
    if (STILL_ON_ITS_WAY.test(state)) return;
    const isHex = receiptIds === (pdu.receipted_message_id ? 'decimal' : 'hex');
    const error = field('err') ?? '0';
    const words = oneLine(/^0+$/.test(error) ? state : `${state}, error ${error}`);
    await this.inbound.receipt(receiptIds === 'same' ? id : inOneBase(id, isHex), state.startsWith('DELIV'), words);
  }
}
