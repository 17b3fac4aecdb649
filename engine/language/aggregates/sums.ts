/** The aggregates that are made of sums. */
import { calculate } from '../arithmetic.ts';
import type { Numeric, Value } from '../value.ts';
import { ExactSum } from './exact-sum.ts';
import type { Running, Series } from './running.ts';

/** The square of a larger number, times a count, could overflow. */
const LARGEST_SQUARED = 1e130;
const scratch = new ExactSum();

const finite = (number: number): Value => (Number.isFinite(number) ? number + 0 : null);

/** n·Σxy − Σx·Σy. In doubles the two would cancel, and leave only their errors. */
function comoment(count: number, xs: ExactSum, ys: ExactSum, products: ExactSum): number {
  scratch.clear().addMultiple(products, count);
  scratch.subtractProduct(xs, ys);
  return scratch.rounded;
}

export class Sum implements Running<Numeric> {
  protected count = 0;
  protected readonly sum = new ExactSum();

  enter(value: Numeric): void {
    this.count++;
    this.sum.add(value);
  }

  leave(value: Numeric): void {
    this.count--;
    this.sum.add(value, -1);
  }

  result(): Value {
    return this.count ? this.sum.value : null;
  }
}

export class Average extends Sum {
  override result(): Value {
    const total = this.sum.value;
    return total === null ? null : calculate('/', total, this.count);
  }
}

/** Of a sample, so by n − 1. */
export class Deviation implements Running<Numeric> {
  protected count = 0;
  protected readonly sum = new ExactSum();
  private readonly squares = new ExactSum();
  private tooLarge = 0;

  enter(value: Numeric): void {
    this.move(Number(value), 1);
  }

  leave(value: Numeric): void {
    this.move(Number(value), -1);
  }

  result(): Value {
    return finite(this.deviation());
  }

  /** NaN where there is none. */
  protected deviation(): number {
    const { count, sum } = this;
    if (count < 2 || this.tooLarge) return NaN;
    return Math.sqrt(comoment(count, sum, sum, this.squares) / (count * (count - 1)));
  }

  private move(value: number, sign: 1 | -1): void {
    this.count += sign;
    if (Math.abs(value) > LARGEST_SQUARED) return void (this.tooLarge += sign);
    this.sum.add(value, sign);
    this.squares.addProduct(sign * value, value);
  }
}

/** Its sums hold all but the newest value. */
export class ZScore extends Deviation {
  constructor(private readonly series: Series<Numeric>) {
    super();
  }

  override enter(): void {
    const { values } = this.series;
    if (values.length > 1) super.enter(values.at(values.length - 2)!);
  }

  override leave(value: Numeric): void {
    if (this.series.values.length) super.leave(value);
  }

  override result(): Value {
    const deviation = this.deviation();
    if (!(deviation > 0)) return null;
    const newest = Number(this.series.values.last);
    // A sensor's code for a fault can be too large to multiply, and is still an outlier.
    if (Math.abs(newest) > LARGEST_SQUARED)
      return Math.sign(newest) * Math.min(Number.MAX_VALUE, Math.abs(newest) / deviation);
    scratch.clear().addProduct(newest, this.count);
    scratch.addMultiple(this.sum, -1);
    return finite(scratch.rounded / this.count / deviation);
  }
}

/** The sum of the steps between neighbours. After a fall, the step is from 0. */
export class Increase implements Running<Numeric> {
  protected readonly steps = new ExactSum();

  constructor(protected readonly series: Series<Numeric>) {}

  enter(value: Numeric): void {
    const { values } = this.series;
    if (values.length > 1) this.step(values.at(values.length - 2)!, value, 1);
  }

  leave(value: Numeric): void {
    const { values } = this.series;
    if (values.length) this.step(value, values.first!, -1);
  }

  result(): Value {
    return this.series.values.length < 2 ? null : this.steps.value;
  }

  private step(from: Numeric, to: Numeric, sign: 1 | -1): void {
    this.steps.add(to, sign);
    if (to >= from) this.steps.add(-from, sign);
  }
}

export class Rate extends Increase {
  override result(): Value {
    const { times } = this.series;
    return times.length < 2 ? null : finite(this.steps.rounded / ((times.last! - times.first!) / 1000));
  }
}

/** By least squares, for each second. */
export class Slope implements Running<Numeric> {
  private count = 0;
  private tooLarge = 0;
  private readonly times = new ExactSum();
  private readonly squares = new ExactSum();
  private readonly values = new ExactSum();
  private readonly products = new ExactSum();

  enter(value: Numeric, time: number): void {
    this.move(Number(value), time, 1);
  }

  leave(value: Numeric, time: number): void {
    this.move(Number(value), time, -1);
  }

  result(): Value {
    const { count, times } = this;
    if (this.tooLarge) return null;
    const rise = comoment(count, times, this.values, this.products);
    return finite((1000 * rise) / comoment(count, times, times, this.squares));
  }

  private move(value: number, time: number, sign: 1 | -1): void {
    this.count += sign;
    if (Math.abs(value) > LARGEST_SQUARED) return void (this.tooLarge += sign);
    this.times.add(time, sign);
    this.values.add(value, sign);
    this.squares.addProduct(sign * time, time);
    this.products.addProduct(sign * time, value);
  }
}
