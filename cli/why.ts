import type { FilledPlace, Match, WhyStep } from '../sdk/api/index.ts';
import { quote } from '../engine/language/index.ts';
import { say } from './output.ts';

/** Prints a backtest's explanations as they come. They go to stderr, so that stdout stays one match a line. */
export class WhyPrinter {
  private readonly ids: Set<string>;
  private readonly seen = new Set<string>();

  /** @param named There are several subscriptions, so each line says which. */
  constructor(
    ids: string[],
    private readonly named: boolean,
  ) {
    this.ids = new Set(ids);
  }

  wanted({ id }: { id: string }): boolean {
    // An item of a list is asked about with its event.
    const asked = [id, id.replace(/#\d+$/, '')].find((each) => this.ids.has(each));
    if (asked !== undefined) this.seen.add(asked);
    return this.ids.has('all') || asked !== undefined;
  }

  onStep({ id }: { id: string }, { node, label, key, time, text }: WhyStep, subscription: string): void {
    const place = [
      this.named && `in ${subscription}`,
      node !== null && `at ${label} (${node})`,
      key !== null && `for ${quote(key)}`,
    ];
    say(
      `${time} ${[text.startsWith('item ') ? id.replace(/#\d+$/, '') : id, ...place].filter(Boolean).join(' ')}: ${text}`,
    );
  }

  onPlaces({ id, time }: Match, places: FilledPlace[]): void {
    const filled = places.map(({ node, aliases, event }) => `${[...aliases, `(${node})`].join(' ')} = ${event.id}`);
    say(`${time} match ${id}: ${filled.join(', ') || 'no event; it came from a deadline'}`);
  }

  missing(): string[] {
    const unseen = [...this.ids].filter((id) => id !== 'all' && !this.seen.has(id));
    return unseen.map(
      (id) => `No event or match has the id ${quote(id)}. An event's id is its id field, else file:line.`,
    );
  }
}
