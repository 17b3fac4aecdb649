/** Every run that could still match takes each row once, in all the ways that it can, so nothing is ever tried again. */
import { InputError, formatDuration, lastEventOf, listWords, plural } from '../../../sdk/internal.ts';
import type { NodeState, Occurrence, OperatorStep, Rule, RuleSetup } from '../../../sdk/internal.ts';
import { RunPattern, type Thread } from './pattern.ts';
import { Rows, type Attempt, type Memory } from './rows.ts';

const nameOf = (row: Occurrence): string => `event ${lastEventOf(row)!.ownId}`;

export class RunRule implements Rule {
  readonly longestDelay: number;
  readonly waitsForEver: string | undefined;
  readonly clears = false;
  readonly keepsAll = true;
  private readonly pattern: RunPattern;
  private readonly within: number;
  private readonly overlaps: boolean;
  private readonly hasGuard: boolean;
  /** By place, for the row at hand: whether it is on that place's topic, and whether it fits, where that is the same for all. */
  private readonly reached: boolean[];
  private readonly known: (boolean | undefined)[];

  constructor(setup: RuleSetup) {
    const { within = Infinity, skip, when } = setup.settings;
    this.pattern = new RunPattern(setup);
    this.longestDelay = this.within = within as number;
    this.reached = this.pattern.steps.map(() => false);
    this.known = this.pattern.steps.map(() => undefined);
    this.overlaps = skip === 'next';
    this.hasGuard = when !== undefined;
    const last = this.pattern.steps.at(-1)!;
    if (within === Infinity && last.most === Infinity && !last.test)
      throw new InputError(
        'Its last place takes every row, so this <run> would never end. Add within="...", or a condition.',
      );
    if (within === Infinity && this.pattern.steps.some(({ most }) => most === Infinity))
      this.waitsForEver = 'Rows can wait at this <run> for ever. Add within="..." to let the old ones go.';
  }

  accept(step: OperatorStep, occurrence: Occurrence, child: number, isLast: boolean): void {
    this.reached[child] = true;
    if (!isLast) return;
    const rows = new Rows(step.state, this.pattern.steps);
    const { attempts } = rows.memory;
    const row = rows.add(occurrence);
    const fresh: Attempt = { start: row, threads: [], best: null };
    this.pattern.follow([row], row, fresh.threads);
    // A cap may have taken the rows of the oldest.
    while (attempts.length && !rows.at(attempts[0]!.start)) attempts.shift();
    attempts.push(fresh);
    try {
      const said = step.explain && this.explanation(step, rows, row);
      let kept = 0;
      for (const attempt of attempts) if (this.advance(step, rows, attempt, row)) attempts[kept++] = attempt;
      while (attempts.length > kept) attempts.pop();
      said?.();
    } finally {
      for (let at = 0; at < this.reached.length; at++) {
        this.reached[at] = false;
        this.known[at] = undefined;
      }
    }
    this.settle(step, rows);
  }

  deadline(step: OperatorStep): void {
    const rows = new Rows(step.state, this.pattern.steps);
    for (const attempt of rows.memory.attempts) {
      const first = rows.at(attempt.start);
      if (first && first.end + this.within > step.now) break;
      attempt.threads = [];
      if (!first) attempt.best = null;
      else if (!attempt.best)
        step.explain?.(first, `the run that it began was not complete within ${formatDuration(this.within)}`);
    }
    this.settle(step, rows);
  }

  resume(state: NodeState, _now: number, downtime?: number): void {
    // The rows on either side of a pause may not have been neighbours.
    if (downtime === undefined)
      Object.assign(state, { waiting: state.waiting.map(() => []), memory: undefined, deadline: Infinity });
  }

  describe({ memory }: NodeState): string {
    const { attempts, count } = memory as Memory;
    const [first] = attempts;
    if (!first) return 'a row that begins a run';
    const wanted = listWords([...new Set(first.threads.map(({ length }) => this.pattern.steps[length - 1]!.label))]);
    const others = attempts.length > 1 ? `, the first of ${attempts.length} that are open` : '';
    return `${wanted} after a run of ${plural(count - first.start, 'row')}${others}${first.best ? '; it matches if none comes' : ''}`;
  }

  /** Whether the row fits the place that a thread is in. A condition that names no alias is tested once. */
  private fits(step: OperatorStep, rows: Rows, thread: Thread, row: number): boolean {
    const at = thread.length - 1;
    const { test, lasts, wholes } = this.pattern.steps[at]!;
    if (!this.reached[at] || !test) return this.reached[at]!;
    if (this.known[at] !== undefined) return this.known[at];
    const places = rows.readBy(thread, row);
    step.spend(places.length);
    const fits = test(places[places.length - 1]!.event, places);
    return lasts.length || wholes.length ? fits : (this.known[at] = fits);
  }

  /** False if nothing can come of it any more. */
  private advance(step: OperatorStep, rows: Rows, attempt: Attempt, row: number): boolean {
    const threads: Thread[] = [];
    for (const thread of attempt.threads) {
      if (!step.spend(1)) break;
      const end = this.fits(step, rows, thread, row) && this.pattern.follow(thread, row + 1, threads);
      if (!end) continue;
      // The threads after this one could only give a match that is preferred less.
      attempt.best = end;
      break;
    }
    attempt.threads = threads.length > 1 ? this.pattern.distinct(threads, row + 1) : threads;
    return threads.length > 0 || attempt.best !== null;
  }

  /** Lets the runs occur that no earlier or preferred one can displace any more. */
  private settle(step: OperatorStep, rows: Rows): void {
    const { memory } = rows;
    const { attempts } = memory;
    let at = 0;
    let free = 0;
    for (; at < attempts.length; at++) {
      const { start, threads, best } = attempts[at]!;
      if (start < free) continue;
      if (threads.length) break;
      if (best && step.occur(rows.filled(best, best.at(-1)!)) && !this.overlaps) free = best.at(-1)!;
    }
    if (at) attempts.splice(0, at);
    const first = attempts[0];
    // The first is sure to match and can only grow, so none that begins inside it will.
    if (first?.best && !this.overlaps && !this.hasGuard)
      memory.attempts = attempts.filter((each) => each === first || each.start >= first.best!.at(-1)!);
    step.state.deadline = first ? rows.at(first.start)!.end + this.within : Infinity;
    rows.forgetBefore(Math.min(first?.start ?? Infinity, memory.count - this.pattern.lookBack));
    if (!first && !this.pattern.lookBack) step.state.memory = undefined;
  }

  /** Looks at the runs before they take the row, and gives what tells of it afterwards. */
  private explanation(step: OperatorStep, rows: Rows, row: number): () => void {
    const fits = (thread: Thread): boolean => this.fits(step, rows, thread, row);
    const { steps } = this.pattern;
    const current = rows.at(row)!;
    const whyNot = (threads: Thread[]): string => {
      const reasons = threads.map((thread) => {
        const place = steps[thread.length - 1]!;
        const isReached = this.reached[thread.length - 1];
        const why = isReached
          ? place.whyNot(lastEventOf(current)!, rows.readBy(thread, row))
          : `its topic is ${lastEventOf(current)!.topic}`;
        return `for ${place.label}, ${why}`;
      });
      return [...new Set(reasons)].join('; ');
    };
    const before = rows.memory.attempts.map((attempt) => ({ attempt, threads: attempt.threads }));
    return () => {
      for (const [rank, { attempt, threads }] of before.entries()) {
        const first = rows.at(attempt.start)!;
        const isFresh = attempt.start === row;
        const taker = threads.find(fits);
        const run = isFresh ? 'a run' : `the run that ${nameOf(first)} began`;
        if (!taker && !isFresh && threads.length && !attempt.best)
          step.explain!(first, () => `the run that it began was broken by ${nameOf(current)}: ${whyNot(threads)}`);
        // Of the runs that were open, the first is the one that would win.
        if (!threads.length || (rank > 0 && !isFresh)) continue;
        if (taker)
          step.explain!(
            current,
            `it ${isFresh ? 'began' : 'went on with'} ${run}, as ${steps[taker.length - 1]!.label}`,
          );
        else
          step.explain!(
            current,
            () => `it ${isFresh ? 'could not begin' : attempt.best ? 'ended' : 'broke'} ${run}: ${whyNot(threads)}`,
          );
      }
    };
  }
}
