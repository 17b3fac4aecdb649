/** What was sent and what has arrived. It remembers one phase at a time, since a phase ends only when all has come. */
export class Ledger {
  sent = 0;
  awaited = 0;
  delivered = 0;
  /** The first sequence number of this phase. */
  first = 0;

  /** Each message has up to `copies` receivers. */
  constructor(copies) {
    this.copies = copies;
    this.capacity = Math.floor(Math.min(2 ** 23, 2 ** 25 / copies));
    this.laneOf = new Uint8Array(this.capacity);
    this.seen = new Uint8Array(this.capacity * copies);
  }

  /** How many more messages this phase can hold. */
  get room() {
    return this.first + this.capacity - this.sent;
  }

  beginPhase() {
    this.seen.fill(0, 0, (this.sent - this.first) * this.copies);
    this.first = this.sent;
    this.delivered = 0;
  }

  send(lane, count, deliveries) {
    this.laneOf.fill(lane, this.sent - this.first, this.sent - this.first + count);
    this.sent += count;
    this.awaited += deliveries;
  }

  lane(sequence) {
    return this.laneOf[sequence - this.first];
  }

  /** False if this copy has come before. */
  deliver(sequence, copy) {
    const key = (sequence - this.first) * this.copies + copy;
    if (key < 0 || this.seen[key]) return false;
    this.seen[key] = 1;
    this.awaited--;
    this.delivered++;
    return true;
  }
}
