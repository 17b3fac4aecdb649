import { InputError, sizeOfEvent, z } from '../../../sdk/internal.ts';
import { Carried, MAX_PARCELS, Parcel, checked, type Batch } from './shapes.ts';

const SLOTS = 2048;
const MAX_REMEMBERED_SIZE = 4096;

const Packed = z.object({
  stream: z.string().max(128),
  parcels: z
    .array(Parcel.extend({ event: Carried.optional(), slot: z.int().min(0).lt(SLOTS).optional() }))
    .max(MAX_PARCELS),
});
type Packed = z.output<typeof Packed>;

const isSmall = ({ body, headers, native }: Carried): boolean =>
  body.length + sizeOfEvent({ headers, native }) <= MAX_REMEMBERED_SIZE;

/**
 * Each broker has its own stream from an event's first broker, so several that lie beyond one link would each have the
 * event cross it. Both ends therefore remember the last few in numbered slots, and a repeat is only that number.
 */
export class Repeats {
  private readonly sent = new Map<string, number>();
  private readonly received: Carried[] = [];
  private next = 0;

  pack(origin: string, { stream, parcels }: Batch): Packed {
    const { sent } = this;
    const packed = parcels.map((parcel) => {
      if (!isSmall(parcel.event)) return parcel;
      const key = `${origin}/${stream}/${parcel.event.sequence}`;
      if (sent.has(key)) return { ...parcel, event: undefined, slot: sent.get(key) };
      if (sent.size === SLOTS) sent.delete(sent.keys().next().value!);
      const slot = this.next++ % SLOTS;
      sent.set(key, slot);
      return { ...parcel, slot };
    });
    return { stream, parcels: packed };
  }

  /** For when what was packed could not be sent, so that the far end does not have it. */
  forgetSent(): void {
    this.sent.clear();
  }

  /** `whole` is how many came in full. */
  unpack(fields: unknown): Batch & { whole: number } {
    const { stream, parcels } = checked(Packed, fields);
    const unpacked = parcels.map(({ slot, event = this.received[slot ?? -1], position, trail }) => {
      if (!event) throw new InputError('A linked broker refers to an event that it has not sent.');
      if (slot !== undefined && isSmall(event)) this.received[slot] = event;
      return { position, trail, event };
    });
    return { stream, parcels: unpacked, whole: parcels.filter(({ event }) => event).length };
  }
}
