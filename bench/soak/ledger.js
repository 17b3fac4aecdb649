/** What one flow of the soak is owed and what came. */
export class Ledger {
  #awaited = new Set();
  #decoys = new Set();
  #last = 0;
  #newest = 0;
  arrived = 0;
  repeated = 0;
  /** What should never have come. */
  wrong = 0;
  overtaken = 0;

  /** A flow is `ordered` if it promises order, and `mayRepeat` if it is cut while messages are unacknowledged. */
  constructor({ ordered = false, mayRepeat = false } = {}) {
    Object.assign(this, { ordered, mayRepeat });
  }

  /** A new number, which must arrive if it is `owed`, and otherwise must not. */
  next(owed = true) {
    this.#last++;
    (owed ? this.#awaited : this.#decoys).add(this.#last);
    return this.#last;
  }

  arrive(given) {
    const number = Number(given);
    if (this.#decoys.has(number) || !(number >= 1 && number <= this.#last)) return void this.wrong++;
    if (!this.#awaited.delete(number)) return void this.repeated++;
    this.arrived++;
    if (number < this.#newest) this.overtaken++;
    else this.#newest = number;
  }

  get missing() {
    return this.#awaited.size;
  }

  get sound() {
    const inOrder = !this.ordered || this.overtaken === 0;
    return this.arrived > 0 && this.missing + this.wrong === 0 && (this.mayRepeat || this.repeated === 0) && inOrder;
  }
}
