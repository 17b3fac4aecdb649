import { CLEAR_LINE } from './output.ts';

const WIDTH = 30;
/** In milliseconds. Work that ends sooner shows no bar. */
const FIRST_DRAW = 500;
const REDRAW = 100;

/** A bar on stderr, if that is a terminal. */
export class Progress {
  private done = 0;
  private nextDraw = performance.now() + FIRST_DRAW;
  private drawn = false;

  /** @param total In the unit of `advance`. Without one, it shows megabytes so far. */
  constructor(
    private readonly label: string,
    private readonly total: number | undefined,
  ) {}

  advance(amount: number): void {
    this.done += amount;
    if (!process.stderr.isTTY || performance.now() < this.nextDraw) return;
    this.nextDraw = performance.now() + REDRAW;
    this.drawn = true;
    process.stderr.write(`${CLEAR_LINE}${this.label} ${this.picture()}`);
  }

  end(): void {
    if (this.drawn) process.stderr.write(CLEAR_LINE);
  }

  private picture(): string {
    if (!this.total) return `${(this.done / 1e6).toFixed(1)} MB`;
    const share = Math.min(1, this.done / this.total);
    return `[${'#'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '-')}] ${Math.floor(share * 100)}%`;
  }
}
