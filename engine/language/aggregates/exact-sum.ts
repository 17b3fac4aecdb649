import { LARGEST_EXACT } from '../arithmetic.ts';
import { narrow, type Numeric } from '../value.ts';

/** Numbers beyond this are added apart and scaled down, so that no part overflows while they are in the sum. */
const HUGE = 2 ** 960;
const SCALE = 2 ** 64;
/** Multiplying by it splits a double into two halves whose products are exact (Dekker, 1971). */
const SPLITTER = 2 ** 27 + 1;

/**
 * A sum with no rounding, as parts that do not overlap (Shewchuk, 1997). What is taken out takes all its digits along, so
 * the result depends only on the numbers that are in it now.
 */
export class ExactSum {
  /** From the smallest. Only the first `count` are in use, since setting an array's length is slow. */
  private readonly parts = [0.5];
  private count = 0;
  private huge: ExactSum | undefined;

  /** The nearest double. */
  get rounded(): number {
    const { parts, huge } = this;
    if (huge?.count) return huge.rounded * SCALE;
    let total = 0;
    for (let at = this.count - 1; at >= 0; at--) {
      const rounded = total + parts[at]!;
      const lost = parts[at]! - (rounded - total);
      total = rounded;
      if (lost === 0) continue;
      // Exactly half way between two numbers, the smaller parts decide.
      const isTie = at > 0 && total + 2 * lost - total === 2 * lost;
      return isTie && Math.sign(parts[at - 1]!) === Math.sign(lost) ? total + 2 * lost : total;
    }
    return total;
  }

  /** A whole number stays exact past 2^53. */
  get value(): Numeric | null {
    const { rounded } = this;
    const size = Math.abs(rounded);
    if (size <= Number.MAX_SAFE_INTEGER) return rounded;
    const parts = this.parts.slice(0, this.count);
    if (size > LARGEST_EXACT || !parts.every(Number.isInteger)) return size === Infinity ? null : rounded;
    return narrow(parts.reduce((sum, part) => sum + BigInt(part), 0n));
  }

  clear(): this {
    this.count = 0;
    this.huge = undefined;
    return this;
  }

  /** With a `sign` of -1 it takes the number out. */
  add(number: Numeric, sign: 1 | -1 = 1): void {
    if (typeof number === 'bigint') {
      const near = Number(number);
      this.add(near, sign);
      if (number !== BigInt(near)) this.add(number - BigInt(near), sign);
    } else if (Math.abs(number) < HUGE) this.grow(sign * number);
    else (this.huge ??= new ExactSum()).grow((sign * number) / SCALE);
  }

  /** Exact unless the product overflows. */
  addProduct(a: number, b: number): void {
    const product = a * b;
    const aHigh = SPLITTER * a - (SPLITTER * a - a);
    const bHigh = SPLITTER * b - (SPLITTER * b - b);
    const aLow = a - aHigh;
    const bLow = b - bHigh;
    this.grow(aLow * bLow - (product - aHigh * bHigh - aLow * bHigh - aHigh * bLow));
    this.grow(product);
  }

  addMultiple(other: ExactSum, factor: number): void {
    for (let at = 0; at < other.count; at++) this.addProduct(other.parts[at]!, factor);
  }

  subtractProduct(one: ExactSum, other: ExactSum): void {
    for (let at = 0; at < one.count; at++) this.addMultiple(other, -one.parts[at]!);
  }

  private grow(number: number): void {
    if (number === 0) return;
    const { parts, count } = this;
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const part = parts[at]!;
      const rounded = number + part;
      const lost = Math.abs(number) < Math.abs(part) ? number - (rounded - part) : part - (rounded - number);
      if (lost !== 0) parts[kept++] = lost;
      number = rounded;
    }
    if (number !== 0) parts[kept++] = number;
    this.count = kept;
  }
}
