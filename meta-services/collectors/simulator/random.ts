/** Seeded numbers, from a 32-bit counter that is mixed as in MurmurHash3's last step. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to, and not including, 1. */
  fraction(): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  /** Roughly bell-shaped around 0, and never past `most` either way. */
  noise(most: number): number {
    return ((this.fraction() + this.fraction() + this.fraction()) / 1.5 - 1) * most;
  }
}
