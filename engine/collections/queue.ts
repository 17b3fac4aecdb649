/** Spares a short queue a new array at every other step. */
const SLACK = 16;

/** A queue that is also taken from at its end. Unlike an array's `shift`, it costs no more when it is long. */
export class Queue<Item> {
  private items: Item[] = [];
  private head = 0;

  get length(): number {
    return this.items.length - this.head;
  }

  get first(): Item | undefined {
    return this.items[this.head];
  }

  get last(): Item | undefined {
    return this.length ? this.items.at(-1) : undefined;
  }

  at(position: number): Item | undefined {
    return this.items[this.head + position];
  }

  all(): Item[] {
    return this.items.slice(this.head);
  }

  push(item: Item): void {
    this.items.push(item);
  }

  pop(): void {
    this.items.pop();
  }

  shift(): Item {
    const item = this.items[this.head++]!;
    if (this.head > this.length + SLACK) [this.items, this.head] = [this.all(), 0];
    return item;
  }
}
