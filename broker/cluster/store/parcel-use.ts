import type { Entry } from '../nats/stream.ts';

const ENTRIES_PER_STRETCH = 50;
const MAX_STRETCHES = 20_000;

/** Which parcels the entries name, as far as trimming must know. */
export class ParcelUse {
  /** Each with the earliest parcel that its entries name. */
  private stretches: { through: number; entries: number; least: number }[] = [];

  /** @param known It has seen all entries after this position. */
  constructor(private known: number) {}

  take({ position, head }: Entry): void {
    if (!head.shipment) return;
    let last = this.stretches.at(-1);
    if (!last || last.entries === ENTRIES_PER_STRETCH)
      this.stretches.push((last = { through: 0, entries: 0, least: Infinity }));
    last.entries++;
    last.through = position;
    for (const { at } of head.shipment.parcels) last.least = Math.min(last.least, ...at);
    if (this.stretches.length > MAX_STRETCHES) this.known = this.stretches.shift()!.through;
  }

  /** The earliest that a reader who goes on after this position may ask for, of the entries so far. */
  leastAfter(position: number): number {
    if (position < this.known) return 0;
    return this.stretches.reduce(
      (min, { through, least }) => (through > position ? Math.min(min, least) : min),
      Infinity,
    );
  }
}
