import { InputError, sizeOfEvent, z } from '../../../sdk/internal.ts';
import { Carried, MAX_PARCELS, Parcel, checked, type Batch } from './shapes.ts';

const SLOTS = 2048;
const MAX_REMEMBERED_SIZE = 4096;

const Packed = z.object({
  stream: z.string().max(128),
  parcels: z
    .array(Parcel.extend({ event: z.unknown().optional(), slot: z.int().min(0).lt(SLOTS).optional() }))
    .max(MAX_PARCELS),
});
type Packed = z.output<typeof Packed>;

const isSmall = ({ body, headers, native }: Carried): boolean =>
  body.length + sizeOfEvent({ headers, native }) <= MAX_REMEMBERED_SIZE;

function readEvent(sent: unknown): Carried | InputError {
  const { data, error } = Carried.safeParse(sent);
  return data ?? new InputError(`The other broker cannot read an event: ${z.prettifyError(error).slice(0, 500)}`);
}

/**
 * Each broker has its own stream from an event's first broker, so several that lie beyond one link would each have the
 * event cross it. Both ends therefore remember the last few in numbered slots, and a repeat is only that number.
 */
export class Repeats {
  private readonly sent = new Map<string, number>();
  private readonly received: (Carried | InputError)[] = [];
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
    // Every slot is filled before any event is refused, since the sender takes them all as known.
    const events = parcels.map(({ slot, event: sent }) => {
      const event = sent ? readEvent(sent) : this.received[slot ?? -1];
      if (event && slot !== undefined && (event instanceof InputError || isSmall(event))) this.received[slot] = event;
      return event ?? new InputError('A linked broker refers to an event that it has not sent.');
    });
    const unpacked = events.map((event, index) => {
      if (event instanceof InputError) throw event;
      return { position: parcels[index]!.position, trail: parcels[index]!.trail, event };
    });
    return { stream, parcels: unpacked, whole: parcels.filter(({ event }) => event).length };
  }
}
