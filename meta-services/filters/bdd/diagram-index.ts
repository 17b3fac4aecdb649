import {
  PredicateLookup,
  PredicatePool,
  toFormula,
  toOpaque,
  type Compile,
  type ConditionIndex,
  type Expression,
  type Formula,
  type SharedPredicate,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { Diagrams, type Decision, type Diagram } from './diagrams.ts';

/** The bound on growth: no diagram takes more steps than this to build, and so none has more decisions. */
const MAX_STEPS = 256;

/** A variable's own part is the roots that it can wake. */
type Wakes<Target> = Set<Root<Target>>;

interface Root<Target> {
  readonly diagram: Decision<Wakes<Target>>;
  /** Conditions that mean the same have one root, however they are spelt. */
  readonly conditions: Set<Condition<Target>>;
}

interface Condition<Target> {
  readonly target: Target;
  /** It is true if any of them is. */
  readonly roots: Root<Target>[];
  foundAt: number;
}

/** The variables on the path that is taken while all are false. */
function firstAsked<Own>(diagram: Diagram<Own>): SharedPredicate<Own>[] {
  return typeof diagram === 'boolean' ? [] : [diagram.variable, ...firstAsked(diagram.low)];
}

/**
 * Conditions as shared binary decision diagrams over their predicates, after Campailla, Chaki, Clarke, Jha and Veith.
 * Unlike the other filters it never multiplies ORs out, so it suits conditions that are rich in them.
 *
 * Their method visits every diagram for each event. Here a diagram is false when all its variables are, so it is
 * visited only if one on its all-false path is true, and the index finds those. An event costs a look-up for each
 * indexed field, plus one path through each diagram that it wakes.
 */
export class DiagramIndex<Target> implements ConditionIndex<Target> {
  private readonly pool: PredicatePool<Wakes<Target>>;
  private readonly lookup: PredicateLookup<Wakes<Target>>;
  private readonly diagrams: Diagrams<Wakes<Target>>;
  private readonly roots = new Map<Decision<Wakes<Target>>, Root<Target>>();
  private readonly conditions = new Map<Target, Condition<Target>>();

  constructor(compile: Compile) {
    this.pool = new PredicatePool(compile);
    this.lookup = new PredicateLookup(this.pool);
    this.diagrams = new Diagrams(this.pool);
  }

  /** How many decisions all the diagrams have together. */
  get decisions(): number {
    return this.diagrams.size;
  }

  add(expression: Expression, target: Target): void {
    const roots = new Set(this.build(toFormula(expression)).map((diagram) => this.rootOf(diagram)));
    const condition = { target, roots: [...roots], foundAt: 0 };
    for (const root of roots) root.conditions.add(condition);
    this.conditions.set(target, condition);
  }

  remove(target: Target): void {
    const condition = this.conditions.get(target);
    for (const root of condition?.roots ?? []) {
      if (root.conditions.delete(condition!) && !root.conditions.size) this.drop(root);
    }
    this.conditions.delete(target);
  }

  match(event: TocsinEvent, found: Target[]): void {
    const { pool, diagrams } = this;
    pool.begin(event);
    for (const variable of this.lookup.findTrue()) {
      for (const { diagram, conditions } of variable.own!) {
        if (!diagrams.evaluate(diagram)) continue;
        for (const condition of conditions) {
          if (condition.foundAt !== pool.stamp) found.push(condition.target);
          condition.foundAt = pool.stamp;
        }
      }
    }
  }

  /** An OR that is too large becomes two diagrams. Of an AND, all but the plain predicates become one variable that is tested whole. */
  private build(formula: Formula): Decision<Wakes<Target>>[] {
    const diagram = this.diagrams.build(formula, MAX_STEPS);
    if (diagram) return [diagram];
    const { kind, operands } = formula as Formula & { kind: 'and' | 'or' };
    const join = (part: Formula[]): Formula => (part.length === 1 ? part[0]! : { kind, operands: part });
    const half = operands.length >> 1;
    if (kind === 'or') return [...this.build(join(operands.slice(0, half))), ...this.build(join(operands.slice(half)))];
    const simple = operands.filter((operand) => !('operands' in operand)).slice(0, MAX_STEPS / 8);
    const rest = operands.filter((operand) => !simple.includes(operand));
    return this.build(join([...simple, ...(rest.length ? [toOpaque(join(rest))] : [])]));
  }

  /** Takes over the hold on the diagram. */
  private rootOf(diagram: Decision<Wakes<Target>>): Root<Target> {
    let root = this.roots.get(diagram);
    if (root) this.diagrams.release(diagram);
    else {
      this.roots.set(diagram, (root = { diagram, conditions: new Set() }));
      for (const variable of firstAsked(diagram)) {
        if (!variable.own) this.lookup.add(variable);
        (variable.own ??= new Set()).add(root);
      }
    }
    return root;
  }

  private drop(root: Root<Target>): void {
    for (const variable of firstAsked(root.diagram)) {
      if (!variable.own!.delete(root) || variable.own!.size) continue;
      variable.own = undefined;
      this.lookup.remove(variable);
    }
    this.roots.delete(root.diagram);
    this.diagrams.release(root.diagram);
  }
}
