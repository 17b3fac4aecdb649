/** The places of a run, as a regular expression. */
import { partsOf, type PlaceSetup, type Range, type RuleSetup } from '../../../sdk/internal.ts';

/** One way in which the rows so far fit: the number of the row at which each place began, up to the one that it is in. */
export type Thread = number[];

export interface Step extends PlaceSetup {
  readonly least: number;
  readonly most: number;
  /** The earlier places whose last row its condition reads, and those that it reads whole, its own perhaps among them. */
  readonly lasts: readonly number[];
  readonly wholes: readonly number[];
}

/** A spread leaves room for seventeen more, and takes several times as long. */
function extended(thread: Thread, row: number): Thread {
  const longer = new Array<number>(thread.length + 1);
  for (let at = 0; at < thread.length; at++) longer[at] = thread[at]!;
  longer[thread.length] = row;
  return longer;
}

export class RunPattern {
  readonly steps: readonly Step[];
  /** How many rows before the one at hand a condition reads. */
  readonly lookBack: number;
  /** For each place, what the conditions from there on read. */
  private readonly ahead: Pick<Step, 'lasts' | 'wholes'>[];

  constructor({ places, aliases }: RuleSetup) {
    const parts = places.map(({ condition }) => (condition ? partsOf(condition) : []));
    const named = (alias: string | undefined, upTo: number): number[] =>
      places.flatMap(({ node }, at) =>
        at <= upTo && (alias === undefined || aliases.get(alias)?.includes(node)) ? at : [],
      );
    this.steps = places.map((place, at) => {
      const [least, most] = place.settings.times as Range;
      const lasts = parts[at]!.flatMap((part) =>
        'alias' in part && part.kind !== 'aggregate' ? named(part.alias, at - 1) : [],
      );
      const wholes = parts[at]!.flatMap((part) => (part.kind === 'aggregate' ? named(part.alias, at) : []));
      return { ...place, least, most, lasts, wholes };
    });
    this.lookBack = Math.max(0, ...parts.flat().map((part) => (part.kind === 'prev' ? part.back : 0)));
    this.ahead = this.steps.map((_, at) => ({
      lasts: [...new Set(this.steps.slice(at).flatMap(({ lasts }) => lasts))].filter((place) => place < at),
      wholes: [...new Set(this.steps.slice(at).flatMap(({ wholes }) => wholes))].filter((place) => place <= at),
    }));
  }

  /**
   * Adds to `threads`, the preferred first, each way to go on that could take row `next`. If the run may end before that
   * row, it gives that end, which is preferred less than all that it has added.
   */
  follow(thread: Thread, next: number, threads: Thread[]): Thread | undefined {
    for (let step; (step = this.steps[thread.length - 1]); thread = extended(thread, next)) {
      const count = next - thread[thread.length - 1]!;
      if (count < step.most) threads.push(thread);
      if (count < step.least) return undefined;
    }
    return thread;
  }

  /** Of threads that can only fare alike from here, just the preferred one stays. That is what bounds the work. */
  distinct(threads: Thread[], next: number): Thread[] {
    if (threads.every((thread, at) => at === 0 || thread.length > threads[at - 1]!.length)) return threads;
    const seen = new Set<string>();
    return threads.filter((thread) => seen.size < seen.add(this.outlookOf(thread, next)).size);
  }

  private outlookOf(thread: Thread, next: number): string {
    const at = thread.length - 1;
    const { least, most } = this.steps[at]!;
    const { lasts, wholes } = this.ahead[at]!;
    const count = Math.min(next - thread[at]!, most === Infinity ? least : most);
    const ends = lasts.map((place) => (thread[place] === thread[place + 1] ? '' : thread[place + 1]));
    return `${at} ${count} ${ends.join()} ${wholes.map((place) => `${thread[place]}-${thread[place + 1]}`).join()}`;
  }
}
