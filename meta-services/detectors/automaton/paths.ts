import {
  combine,
  firstEndingAfter,
  passes,
  readsOf,
  shareAnEvent,
  type CompiledEvent,
  type Occurrence,
  type Place,
  type Reason,
  type Step,
} from '../../../sdk/internal.ts';
import { testOf, type Ban, type Transition } from './automaton.ts';
import type { Registers, Run } from './registers.ts';

/** By transition: the runs that a path may go through, oldest first. */
export type Choices = readonly (readonly Run[])[];

export interface Path {
  readonly runs: readonly Run[];
  readonly whole: Occurrence;
}

/** How many tests a transition makes to learn that a run has no prefix. After that the run gets the benefit of the doubt. */
const EARLY_TESTS = 64;

/** Spells out the paths that go through one new run, oldest first. */
export class Paths {
  private readonly path: Run[] = [];
  private choices: Choices = [];
  private admits: ((run: Run, index: number) => boolean) | undefined;
  private found: Path[] = [];
  private most = 0;
  /** The runs from which this search found no way on, where that holds for every prefix. */
  private deadEnds: Set<Run> | undefined;
  /** Counts down while a run that is not accepted yet is being tested. */
  private earlyTests: number | undefined;
  private cutShort = false;
  /** Reasons are kept back until an early test is sure of them. */
  private doubts: [Occurrence, Reason][] | undefined;

  constructor(
    private readonly registers: Registers,
    private readonly step: Step,
    private readonly fresh: Run,
  ) {}

  /** The oldest `most` paths to the accepting state. */
  find(choices: Choices, most: number, admits?: (run: Run, index: number) => boolean): Path[] {
    this.choices = choices;
    this.most = most;
    this.admits = admits;
    this.found = [];
    this.deadEnds = undefined;
    if (!this.cutShort) this.follow(0);
    return this.found;
  }

  /** False only if no path can ever go through the new run, which is the last of `choices`. */
  mayLeadOn(choices: Choices): boolean {
    this.earlyTests = EARLY_TESTS;
    const doubts: [Occurrence, Reason][] = (this.doubts = []);
    if (this.find(choices, 1).length || this.cutShort) return true;
    for (const doubt of doubts) this.step.trace?.(this.registers.automaton.node, ...doubt);
    return false;
  }

  private follow(index: number): void {
    const { choices, path, found } = this;
    const { chain, transitions } = this.registers.automaton;
    if (index === choices.length) return this.arrive();
    const runs = choices[index]!;
    const transition = transitions[index]!;
    const [from, to] = chain ? this.rangeAt(index) : [0, runs.length];
    for (let at = from; at < to && found.length < this.most && this.spend(); at++) {
      const run = (path[index] = runs[at]!);
      if (this.deadEnds?.has(run) || this.admits?.(run, index) === false || !this.takes(transition, run)) continue;
      const before = found.length;
      this.follow(index + 1);
      if (transition.forgets && index > 0 && found.length === before) (this.deadEnds ??= new Set()).add(run);
    }
  }

  /** In a chain: the runs that end after the path so far, and before any later run that there is no choice about. */
  private rangeAt(index: number): [number, number] {
    const { choices } = this;
    const runs = choices[index]!;
    if (index === choices.length - 1) return [0, 1];
    let next = index + 1;
    while (choices[next]!.length !== 1) next++;
    const { part, barrier } = choices[next]![0]!;
    const floor = Math.max(
      this.path[index - 1]?.endStep ?? -1,
      barrier && next === index + 1 ? barrier.endStep - 1 : -1,
    );
    return [firstEndingAfter(runs, floor), firstEndingAfter(runs, part.beginStep - 1)];
  }

  /** Whether the path so far can take this transition to this run. */
  private takes({ index, on, test, ban }: Transition, run: Run): boolean {
    const { path, step } = this;
    const { node, chain } = this.registers.automaton;
    const { part, barrier } = run;
    if (step.now - part.begin >= node.within) return this.refuse(index, { kind: 'too-long' });
    if (!chain) return path.every((other, at) => at >= index || !shareAnEvent(other.part, part));
    const after = path[index - 1]?.endStep ?? -Infinity;
    if (part.beginStep <= after || (barrier && barrier.endStep > after)) return false;
    const places = test || ban?.readsRegisters ? path.slice(0, index).flatMap((each) => readsOf(each.part)) : [];
    if (test && !test(part.places[0]!.event, places))
      return this.refuse(index, {
        kind: 'correlation',
        node: on as CompiledEvent,
        event: part.places[0]!.event,
        places,
      });
    const judged = index === 0 ? this.earlyTests === undefined : ban?.readsRegisters;
    const by = ban && judged && this.forbidder(ban, index, after, places);
    return by ? this.refuse(index, { kind: 'forbidden', by }) : !this.cutShort;
  }

  private forbidder(ban: Ban, index: number, after: number, places: readonly Place[]): Occurrence | undefined {
    const { beginStep } = this.path[index]!.part;
    const shared = [...ban.events.values()].filter(({ keptForEveryKey }) => keptForEveryKey);
    for (const events of [this.registers.forbidding[index]!, ...shared.map((node) => this.step.forEveryKey(node))]) {
      const end = firstEndingAfter(events, beginStep - 1);
      for (let at = firstEndingAfter(events, after); at < end && this.spend(); at++) {
        const event = events[at]!;
        // One that lapses at this very time is still here while the deadlines of the children pass.
        if (event.end + this.registers.automaton.node.within <= this.step.now) continue;
        if (testOf(ban, event)?.(event.places[0]!.event, places) ?? true) return event;
      }
    }
    return undefined;
  }

  private arrive(): void {
    const { node } = this.registers.automaton;
    const runs = [...this.path];
    const whole = this.join(runs);
    if (this.earlyTests !== undefined || passes(node.guard, whole)) this.found.push({ runs, whole });
    else this.step.trace?.(node, whole, { kind: 'guard' });
  }

  private spend(): boolean {
    if (this.cutShort) return false;
    const early = this.earlyTests !== undefined;
    this.cutShort = early ? this.earlyTests!-- <= 0 : !this.step.spend(1);
    if (this.cutShort && !early)
      this.step.trace?.(this.registers.automaton.node, this.fresh.part, { kind: 'capped', cap: 'work' });
    return !this.cutShort;
  }

  private refuse(index: number, reason: Reason): false {
    if (!this.step.trace) return false;
    const tried = this.join([...this.path.slice(0, index + 1), this.fresh]);
    if (this.doubts) this.doubts.push([tried, reason]);
    else this.step.trace(this.registers.automaton.node, tried, reason);
    return false;
  }

  private join(runs: readonly Run[]): Occurrence {
    return combine(
      runs.map(({ part }) => part),
      this.step,
    );
  }
}
