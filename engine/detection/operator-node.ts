import {
  combine,
  messageOf,
  occurrenceOf,
  passes,
  type Arrival,
  type CompiledNode,
  type CompiledOperator,
  type NodeState,
  type Occurrence,
  type OperatorNode,
  type OperatorStep,
  type Rule,
  type Step,
  type Test,
} from '../contracts/index.ts';

/** An error thrown inside a meta-service, with that service's id. */
export class ServiceFault extends Error {
  constructor(
    readonly service: string,
    cause: unknown,
  ) {
    super(`${service} failed: ${messageOf(cause)}`, { cause });
  }
}

class RuleStep implements OperatorStep {
  readonly occurred: Occurrence[] = [];
  readonly now: number;
  readonly step: number;
  readonly explain: OperatorStep['explain'];

  constructor(
    private readonly node: RunnableOperator,
    readonly state: NodeState,
    private readonly outer: Step,
  ) {
    const { trace } = outer;
    this.now = outer.now;
    this.step = outer.step;
    this.explain = trace && ((occurrence, what) => trace(node, occurrence, { kind: 'said', what }));
  }

  occur(parts: readonly Occurrence[], context?: readonly Occurrence[]): boolean {
    const occurrence = combine(parts, this.outer, context);
    const passed = passes(this.node.guard, occurrence);
    if (passed) this.occurred.push(occurrence);
    else this.outer.trace?.(this.node, occurrence, { kind: 'guard' });
    return passed;
  }

  clear(parts: readonly Occurrence[], context?: readonly Occurrence[]): void {
    this.outer.cleared(this.node, combine(parts, this.outer, context));
  }

  spend(work: number): boolean {
    return this.outer.spend(work);
  }

  skipped(attribute: string, occurrence: Occurrence): void {
    this.outer.skipped(this.node, attribute, occurrence);
  }
}

/** Runs an operator's rule the same way under every detector. */
export class RunnableOperator implements CompiledOperator {
  readonly kind = 'operator';
  readonly index: number;
  readonly longestDelay: number;
  readonly opening: Rule['opening'];

  constructor(
    readonly source: OperatorNode,
    readonly parent: number,
    readonly position: number,
    readonly children: readonly CompiledNode[],
    readonly rule: Rule,
    readonly guard: Test | undefined,
  ) {
    this.index = source.index;
    this.longestDelay = rule.longestDelay;
    this.opening = rule.opening;
  }

  accept(state: NodeState, step: Step, arrived: readonly (readonly Occurrence[] | undefined)[]): Occurrence[] {
    const own = new RuleStep(this, state, step);
    const { deadline } = state;
    try {
      let left = 0;
      for (const list of arrived) left += list?.length ?? 0;
      for (let child = 0; child < arrived.length; child++) {
        for (const occurrence of arrived[child] ?? []) this.rule.accept(own, occurrence, child, --left === 0);
      }
    } catch (error) {
      throw new ServiceFault(this.source.service, error);
    }
    return this.finish(own, step, deadline);
  }

  acceptEvent(state: NodeState, step: Step, arrival: Arrival, nodes: readonly number[]): Occurrence[] {
    const own = new RuleStep(this, state, step);
    const { deadline } = state;
    const firstChild = this.index - this.children.length;
    try {
      for (let at = 0; at < nodes.length; at++)
        this.rule.accept(own, occurrenceOf(nodes[at]!, arrival), nodes[at]! - firstChild, at === nodes.length - 1);
    } catch (error) {
      throw new ServiceFault(this.source.service, error);
    }
    return this.finish(own, step, deadline);
  }

  pass(state: NodeState, step: Step): Occurrence[] {
    const own = new RuleStep(this, state, step);
    state.deadline = Infinity;
    try {
      this.rule.deadline?.(own);
      if (!(state.deadline > step.now)) throw new Error('at a deadline it set another that was not later');
    } catch (error) {
      throw new ServiceFault(this.source.service, error);
    }
    if (state.deadline !== Infinity) step.deadlineSet();
    return own.occurred;
  }

  private finish({ state, occurred }: RuleStep, step: Step, deadline: number): Occurrence[] {
    if (state.deadline !== deadline) step.deadlineSet();
    if (!this.rule.keepsAll)
      for (const list of state.waiting) while (list.length > step.maxWaiting) step.dropped(this, list.shift()!);
    return occurred;
  }
}
