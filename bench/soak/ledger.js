/** What one flow of the soak is owed and what came. It holds only what is under way, so an hour costs no memory. */
export class Ledger {
  #awaited = new Set();
  #last = 0;
  #newest = 0;
  arrived = 0;
  /** Repeats, and what should never have come. */
  surplus = 0;
  overtaken = 0;

  /** A flow is `ordered` if it promises order, and `mayRepeat` if its receiver leaves with messages unacknowledged. */
  constructor({ ordered = false, mayRepeat = false } = {}) {
    Object.assign(this, { ordered, mayRepeat });
  }

  /** A new number, which must arrive if it is `owed`, and otherwise must not. */
  next(owed = true) {
    this.#last++;
    if (owed) this.#awaited.add(this.#last);
    return this.#last;
  }

  arrive(number) {
    if (!this.#awaited.delete(Number(number))) return void this.surplus++;
    this.arrived++;
    if (number < this.#newest) this.overtaken++;
    else this.#newest = Number(number);
  }

  get missing() {
    return this.#awaited.size;
  }

  get sound() {
    const inOrder = !this.ordered || this.overtaken === 0;
    return this.arrived > 0 && this.missing === 0 && (this.mayRepeat || this.surplus === 0) && inOrder;
  }
}
