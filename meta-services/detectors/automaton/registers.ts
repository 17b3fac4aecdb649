import { emptyNodeState, firstEndingAfter, type NodeState, type Occurrence } from '../../../sdk/internal.ts';
import { testOf, type Automaton, type Transition } from './automaton.ts';

/** All the runs that took one transition on one occurrence. */
export interface Run {
  readonly part: Occurrence;
  readonly endStep: number;
  /** Rises in the order that runs are made. */
  readonly age: number;
  /** The last event before `part` that forbids with no test. Runs that ended before it are no prefixes of this one. */
  readonly barrier: Occurrence | undefined;
}

/** What one automaton holds for one key. */
export class Registers {
  /** By transition: the runs in the state that it leads to, and the events of its ban. Both are oldest first. */
  readonly runs: Run[][];
  readonly forbidding: Occurrence[][];
  held: Occurrence[] = [];
  /** Nothing expires or is released before this. */
  deadline = Infinity;
  private made = 0;

  constructor(
    readonly automaton: Automaton,
    saved?: NodeState,
  ) {
    const { transitions } = automaton;
    this.runs = transitions.map(() => []);
    this.forbidding = transitions.map(() => []);
    if (!saved) return;
    for (const transition of transitions) {
      const { index, on, ban } = transition;
      const events = ban?.positions.flatMap((position) => saved.waiting[position]!) ?? [];
      this.forbidding[index] = events.sort((a, b) => a.endStep - b.endStep);
      this.runs[index] = saved.waiting[on.position]!.map((part) => this.runOf(transition, part));
    }
    this.held = [...(saved.held ?? [])];
    this.schedule();
  }

  get size(): number {
    let size = this.held.length;
    for (let index = 0; index < this.runs.length; index++)
      size += this.runs[index]!.length + this.forbidding[index]!.length;
    return size;
  }

  save(): NodeState {
    const { node, transitions } = this.automaton;
    const saved = emptyNodeState(node);
    for (const { index, on, ban } of transitions) {
      saved.waiting[on.position] = this.runs[index]!.map(({ part }) => part);
      for (const event of this.forbidding[index]!) {
        const { parent } = ban!.events.get(event.places[0]!.node)!;
        saved.waiting[node.children.findIndex((child) => child.index === parent)]!.push(event);
      }
    }
    return { ...saved, held: this.held.length ? this.held : undefined, deadline: this.deadline };
  }

  runOf({ index, ban }: Transition, part: Occurrence): Run {
    let barrier: Occurrence | undefined;
    // A ban before the first transition lapses with time, so it can only be judged at the end.
    if (ban && index > 0) {
      const events = this.forbidding[index]!;
      for (let at = firstEndingAfter(events, part.beginStep - 1) - 1; at >= 0 && !barrier; at--)
        if (!testOf(ban, events[at]!)) barrier = events[at];
    }
    return { part, endStep: part.endStep, age: this.made++, barrier };
  }

  /** The newest run before this transition that ended before `part` began. */
  newestBefore({ index }: Transition, part: Occurrence): Run | undefined {
    const before = this.runs[index - 1]!;
    return before[firstEndingAfter(before, part.beginStep - 1) - 1];
  }

  /** Whether its range in the state before has anything in it. Once it has not, it never will. */
  hasPrefix(transition: Transition, { part, barrier }: Run): boolean {
    const newest = this.newestBefore(transition, part);
    return newest !== undefined && newest.endStep >= (barrier?.endStep ?? -Infinity);
  }

  /** Under `recent`, a run that has expired still hides those before it, and so must not leave before them. */
  leavesInOrder({ instant }: Transition): boolean {
    return instant || this.automaton.node.context === 'recent';
  }

  /** Asks to be called when this occurrence's time is up. */
  watch({ begin }: Occurrence): void {
    this.deadline = Math.min(this.deadline, begin + this.automaton.node.within);
  }

  schedule(): void {
    this.deadline = Infinity;
    for (const match of this.held) this.watch(match);
    const [lapsing] = this.forbidding[0]!;
    if (lapsing) this.watch(lapsing);
    for (const transition of this.automaton.transitions) {
      for (const { part } of this.runs[transition.index]!) {
        this.watch(part);
        if (this.leavesInOrder(transition)) break;
      }
    }
  }
}
