import {
  emptyNodeState,
  holdsNothing,
  sizeOf,
  type Arrival,
  type CompiledOperator,
  type KeyState,
  type Machine,
  type NodeState,
  type Occurrence,
  type Step,
} from '../../../sdk/internal.ts';

/** For a pattern that is one operator over events, as most are. Its events go straight to the rule, with no tree to climb. */
export class RuleMachine implements Machine<NodeState> {
  constructor(private readonly root: CompiledOperator) {}

  load(saved?: KeyState): NodeState {
    return saved?.[this.root.index] ?? emptyNodeState(this.root);
  }

  save(state: NodeState): KeyState {
    const saved: KeyState = [];
    if (!holdsNothing(state)) saved[this.root.index] = state;
    return saved;
  }

  accept(state: NodeState, step: Step, arrival: Arrival, nodes: readonly number[]): void {
    this.report(step, this.root.acceptEvent(state, step, arrival, nodes));
  }

  pass(state: NodeState, step: Step): void {
    if (state.deadline > step.now) return;
    step.next();
    this.report(step, this.root.pass(state, step));
  }

  nextDeadline(state: NodeState): number {
    return state.deadline;
  }

  size(state: NodeState): number {
    return sizeOf(state);
  }

  isIdle(state: NodeState): boolean {
    return holdsNothing(state);
  }

  private report(step: Step, occurred: readonly Occurrence[]): void {
    for (let at = 0; at < occurred.length; at++) step.occurred(this.root, occurred[at]!);
  }
}
