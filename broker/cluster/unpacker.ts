import type { EventOrigin, TocsinEvent } from '../../sdk/internal.ts';
import { hasOldOutputs, unpackOldOutputs } from './first-format.ts';
import type { Parcels } from './nats/parcels.ts';
import type { Entry } from './nats/stream.ts';
import { unpackEvents, type Unpacked } from './packing.ts';
import { FINDING, isVoid, type Parcel, type Place, type Shipment } from './records.ts';

export const NOTHING: Unpacked = { events: [], goesTo: [], letters: [] };
/** The node's readers take the entries that have come in one go by turns, so they are seldom further apart than this. */
const REMEMBERED = 16;

/** The parcels that a reader needs. */
export type Choice = (shipment: Shipment, entry: Entry) => Parcel[];

/** Makes the events of entries. Those who read an entry soon after each other get the same objects, so a body is parsed once. */
export class Unpacker {
  private readonly last: (Unpacked & { entry: Entry; time: number; opened: Set<Parcel | undefined> })[] = [];

  constructor(
    readonly origin: EventOrigin,
    private readonly parcels: Parcels,
    private readonly signal: AbortSignal,
  ) {}

  /** `place` is the one after the entry. It may give more events than were chosen. */
  async open(entry: Entry, place: Place, choose: Choice): Promise<Unpacked> {
    const { count, shipment, batchBytes } = entry.head;
    if (hasOldOutputs(entry)) return unpackOldOutputs(entry, place, this.origin);
    if (!count || entry.subject === FINDING || isVoid(entry, place)) return NOTHING;
    let known = this.last.find((each) => each.entry === entry && each.time === place.time);
    if (!known) {
      const [events, goesTo] = [new Array<TocsinEvent | undefined>(count), new Array<number>(count)];
      known = { entry, time: place.time, opened: new Set(), events, goesTo, letters: [] };
      if (this.last.unshift(known) > REMEMBERED) this.last.pop();
    }
    const { opened } = known;
    const missing = (shipment ? choose(shipment, entry) : [undefined]).filter((parcel) => !opened.has(parcel));
    const fetched = missing.map(async (parcel) =>
      parcel ? this.parcels.get(entry, parcel, this.signal) : entry.bytes.subarray(batchBytes),
    );
    for (const [index, bytes] of (await Promise.all(fetched)).entries()) {
      if (!opened.has(missing[index])) unpackEvents(bytes, known, place, this.origin);
      opened.add(missing[index]);
    }
    return known;
  }

  /** Begins to fetch what will be opened. If that fails, the opening says so. */
  foresee(entry: Entry, choose: Choice): void {
    const { shipment } = entry.head;
    for (const parcel of shipment ? choose(shipment, entry) : [])
      this.parcels.get(entry, parcel, this.signal).catch(() => undefined);
  }
}
