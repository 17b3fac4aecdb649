import {
  combine,
  emptyNodeState,
  haveSameEvents,
  holdsNothing,
  occurrenceOf,
  passes,
  sizeOf,
  type Arrival,
  type CompiledNode,
  type CompiledOr,
  type KeyState,
  type Machine,
  type NodeState,
  type Occurrence,
  type Pattern,
  type Step,
} from '../../../sdk/internal.ts';
import { elapse, feed, type Inputs } from './advance.ts';
import { compileAutomaton, type Automaton } from './automaton.ts';
import { Registers } from './registers.ts';

/** By node index: an automaton's registers, or an operator's own state. */
type Cells = (Registers | NodeState | undefined)[];

/** Where a node's occurrences go. The events of a `<not>` go straight to the automaton that they forbid in. */
interface Wire {
  readonly to: CompiledNode;
  readonly position: number;
}

/** What one call has set going. */
interface Signals {
  /** The nodes that have inputs to handle, with the lowest index last. */
  readonly pending: { node: CompiledNode; inputs: Occurrence[][] }[];
  /** By `<or>` and then by child: what has gone through at this time. */
  chosen?: Map<CompiledOr, Occurrence[][]>;
}

const sizeOfCell = (cell: Registers | NodeState): number => (cell instanceof Registers ? cell.size : sizeOf(cell));
const isEmpty = (cell: Registers | NodeState): boolean => (cell instanceof Registers ? !cell.size : holdsNothing(cell));

/** The automata of one pattern, wired so that each one's accepting state drives a transition of the one around it. */
export class AutomatonMachine implements Machine<Cells> {
  private readonly nodes: readonly CompiledNode[];
  private readonly automata: (Automaton | undefined)[];
  private readonly wires: (Wire | undefined)[];

  constructor({ nodes }: Pattern) {
    const wireOf = ({ parent, position }: CompiledNode): Wire | undefined => {
      const to = nodes[parent];
      return to?.kind === 'not' ? wireOf(to) : to && { to, position };
    };
    this.nodes = nodes;
    this.wires = nodes.map(wireOf);
    this.automata = nodes.map((node) => ('context' in node ? compileAutomaton(node) : undefined));
  }

  load(saved: KeyState = []): Cells {
    return saved.map((state, index) => {
      const automaton = this.automata[index];
      return state && automaton ? new Registers(automaton, state) : state;
    });
  }

  save(cells: Cells): KeyState {
    return cells.map((cell) => (cell instanceof Registers ? cell.save() : cell));
  }

  accept(cells: Cells, step: Step, arrival: Arrival, nodes: readonly number[]): void {
    const signals: Signals = { pending: [] };
    for (const index of nodes) this.signal(signals, index, occurrenceOf(index, arrival));
    this.propagate(cells, step, signals);
  }

  pass(cells: Cells, step: Step): void {
    const signals: Signals = { pending: [] };
    for (const node of this.nodes) {
      const cell = cells[node.index];
      if (!cell || cell.deadline > step.now) continue;
      if (cell instanceof Registers) {
        // Each held match has a deadline of its own, and so a step of its own.
        for (const match of elapse(cell, step)) {
          step.next();
          this.emit(step, signals, node, [combine([match], step)]);
          this.propagate(cells, step, signals);
        }
      } else if (node.kind === 'operator') {
        step.next();
        this.emit(step, signals, node, node.pass(cell, step));
        this.propagate(cells, step, signals);
      }
      if (isEmpty(cell)) cells[node.index] = undefined;
    }
  }

  nextDeadline(cells: Cells): number {
    return cells.reduce((next, cell) => Math.min(next, cell?.deadline ?? Infinity), Infinity);
  }

  size(cells: Cells): number {
    return cells.reduce((size, cell) => size + (cell ? sizeOfCell(cell) : 0), 0);
  }

  isIdle(cells: Cells): boolean {
    return cells.every((cell) => !cell || isEmpty(cell));
  }

  private signal({ pending }: Signals, from: number, occurrence: Occurrence): void {
    const wire = this.wires[from];
    if (!wire) return;
    let at = pending.length;
    while (at > 0 && pending[at - 1]!.node.index <= wire.to.index) at--;
    if (pending[at]?.node !== wire.to) pending.splice(at, 0, { node: wire.to, inputs: [] });
    (pending[at]!.inputs[wire.position] ??= []).push(occurrence);
  }

  private emit(step: Step, signals: Signals, node: CompiledNode, occurrences: readonly Occurrence[]): void {
    for (const occurrence of occurrences) {
      step.occurred(node, occurrence);
      this.signal(signals, node.index, occurrence);
    }
  }

  /** The lowest index goes first, so a node moves only when all its inputs for this step are there. */
  private propagate(cells: Cells, step: Step, signals: Signals): void {
    for (let next; (next = signals.pending.pop());) {
      const { node, inputs } = next;
      const given = node.kind === 'or' ? choose(step, signals, node, inputs) : this.move(cells, step, node, inputs);
      this.emit(step, signals, node, given);
    }
  }

  private move(cells: Cells, step: Step, node: CompiledNode, inputs: Inputs): Occurrence[] {
    const { index } = node;
    const cell =
      cells[index] ?? (node.kind === 'operator' ? emptyNodeState(node) : new Registers(this.automata[index]!));
    const given =
      node.kind === 'operator' ? node.accept(cell as NodeState, step, inputs) : feed(cell as Registers, step, inputs);
    cells[index] = isEmpty(cell) ? undefined : cell;
    return given;
  }
}

/** An `<or>` is one transition for each child, straight to the accepting state, where equal runs merge. */
function choose(step: Step, signals: Signals, node: CompiledOr, inputs: Inputs): Occurrence[] {
  const chosen = (signals.chosen ??= new Map<CompiledOr, Occurrence[][]>()).get(node) ?? node.children.map(() => []);
  signals.chosen.set(node, chosen);
  return inputs.flatMap((occurrences = [], child) => {
    const rivals = chosen.flatMap((list, other) => (other === child ? [] : list));
    return occurrences.filter((occurrence) => {
      if (!passes(node.guard, occurrence)) {
        step.trace?.(node, occurrence, { kind: 'guard' });
        return false;
      }
      if (!step.spend(rivals.length) || rivals.some((rival) => haveSameEvents(rival, occurrence))) return false;
      chosen[child]!.push(occurrence);
      return true;
    });
  });
}
