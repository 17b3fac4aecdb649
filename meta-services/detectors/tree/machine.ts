import {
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
  type Occurrence,
  type Pattern,
  type Step,
} from '../../../sdk/index.ts';
import { Combiner, type Arrived } from './combiner.ts';

/** What rises through the tree in one call. */
interface Wave {
  /** By node index: what its children have sent it in this step. */
  readonly inboxes: (Arrived | undefined)[];
  /** What `<or>` nodes have let through. Deadlines of equal time are separate steps, yet count as one there. */
  passed?: { node: CompiledOr; child: number; occurrence: Occurrence }[];
}

/** Sends occurrences up the pattern's own tree. Its state for a key is the neutral form itself. */
export class TreeMachine implements Machine<KeyState> {
  private readonly nodes: readonly CompiledNode[];
  private readonly combiners: (Combiner | undefined)[];
  /** For each node: its parent, its position, and how many children the parent has. In one place, to spare trips to memory. */
  private readonly wiring: number[];

  constructor({ nodes }: Pattern) {
    this.wiring = nodes.flatMap(({ parent, position }) => [parent, position, nodes[parent]?.children.length ?? 0]);
    this.nodes = nodes;
    this.combiners = nodes.map((node) => (node.kind === 'seq' || node.kind === 'and' ? new Combiner(node) : undefined));
  }

  load(saved?: KeyState): KeyState {
    if (!saved) return new Array<undefined>(this.nodes.length);
    saved.forEach((state, index) => state && this.combiners[index]?.schedule(state));
    return saved;
  }

  save(state: KeyState): KeyState {
    return state;
  }

  accept(state: KeyState, step: Step, arrival: Arrival, nodes: readonly number[]): void {
    const wave = this.newWave();
    for (const index of nodes) this.send(wave, index, [occurrenceOf(index, arrival)]);
    this.rise(state, step, wave, nodes[0]!);
  }

  pass(state: KeyState, step: Step): void {
    const wave = this.newWave();
    for (let index = 0; index < state.length; index++) {
      const own = state[index];
      if (!own || own.deadline > step.now) continue;
      const node = this.nodes[index]!;
      step.next();
      const occurred = node.kind === 'operator' ? node.pass(own, step) : this.combiners[index]!.pass(own, step);
      if (holdsNothing(own)) state[index] = undefined;
      this.report(wave, step, node, occurred);
      this.rise(state, step, wave, index);
    }
  }

  nextDeadline(state: KeyState): number {
    let next = Infinity;
    for (const own of state) if (own && own.deadline < next) next = own.deadline;
    return next;
  }

  size(state: KeyState): number {
    let size = 0;
    for (const own of state) if (own) size += sizeOf(own);
    return size;
  }

  isIdle(state: KeyState): boolean {
    for (const own of state) if (own && !holdsNothing(own)) return false;
    return true;
  }

  /** Arrays here are made at their full length, since one that grows takes room for seventeen more. */
  private newWave(): Wave {
    return { inboxes: new Array<undefined>(this.nodes.length), passed: undefined };
  }

  private send({ inboxes }: Wave, from: number, occurrences: Occurrence[]): void {
    const { wiring } = this;
    const parent = wiring[3 * from]!;
    if (parent < 0 || !occurrences.length) return;
    (inboxes[parent] ??= new Array<undefined>(wiring[3 * from + 2]!))[wiring[3 * from + 1]!] = occurrences;
  }

  private report(wave: Wave, step: Step, node: CompiledNode, occurred: Occurrence[]): void {
    if (node.kind !== 'not') for (const occurrence of occurred) step.occurred(node, occurrence);
    this.send(wave, node.index, occurred);
  }

  /** Children have lower indexes than their parents, so one pass upwards meets each node after all its children. */
  private rise(state: KeyState, step: Step, wave: Wave, from: number): void {
    const { inboxes } = wave;
    for (let index = from + 1; index < inboxes.length; index++) {
      const arrived = inboxes[index];
      if (!arrived) continue;
      inboxes[index] = undefined;
      const node = this.nodes[index]!;
      this.report(wave, step, node, this.receive(state, step, wave, node, arrived));
    }
  }

  private receive(state: KeyState, step: Step, wave: Wave, node: CompiledNode, arrived: Arrived): Occurrence[] {
    if (node.kind === 'not') return arrived.length === 1 ? arrived[0]! : arrived.flatMap((list) => list ?? []);
    if (node.kind === 'or') return this.either(step, wave, node, arrived);
    const own = state[node.index] ?? emptyNodeState(node);
    const occurred =
      node.kind === 'operator'
        ? node.accept(own, step, arrived)
        : this.combiners[node.index]!.accept(own, step, arrived);
    state[node.index] = holdsNothing(own) ? undefined : own;
    return occurred;
  }

  private either(step: Step, wave: Wave, node: CompiledOr, arrived: Arrived): Occurrence[] {
    const passed = (wave.passed ??= []);
    const occurred: Occurrence[] = [];
    arrived.forEach((list = [], child) => {
      const ofOthers = passed.filter((each) => each.node === node && each.child !== child);
      for (const occurrence of list) {
        if (!passes(node.guard, occurrence)) step.trace?.(node, occurrence, { kind: 'guard' });
        else if (
          step.spend(ofOthers.length) &&
          !ofOthers.some((other) => haveSameEvents(other.occurrence, occurrence))
        ) {
          passed.push({ node, child, occurrence });
          occurred.push(occurrence);
        }
      }
    });
    return occurred;
  }
}
