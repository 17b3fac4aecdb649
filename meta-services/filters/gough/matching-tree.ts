import {
  PredicatePool,
  toConjunctions,
  toFormula,
  toOpaque,
  type Compile,
  type ConditionIndex,
  type Expression,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { Node, type Conjunction, type Tree } from './node.ts';

/** How much the paths may grow before the tree is full: this, and so much more for each condition. */
const [BASE_GROWTH, GROWTH_PER_CONDITION] = [20_000, 4];
/** A full tree is forgotten after this many events for each unit of its growth, so that growing again costs little on average. */
const EVENTS_PER_GROWTH = 20;
/** A conjunction's predicates past this many are tested as one, which bounds the length of a path. */
const MAX_PREDICATES = 16;

interface Condition<Target> {
  readonly target: Target;
  conjunctions: Conjunction<Condition<Target>>[];
  foundAt: number;
}

/**
 * A deterministic matching tree. Each node asks one question about one field, each answer is an edge, and a
 * conjunction that does not care about the question is copied down every edge. An event therefore never backtracks:
 * it costs one look-up for each field on its path, however many conditions there are.
 *
 * The price of that copying is a tree that can grow exponentially. So paths are built only as events take them, a
 * node copies only a few conjunctions and forks for the rest, and past a bound no more paths are built: an event that
 * leaves those there are tests what is still possible. Now and then a full tree is forgotten, so that it follows the events.
 */
export class MatchingTree<Target> implements ConditionIndex<Target> {
  private readonly tree: Tree;
  private readonly root: Node<Condition<Target>>;
  private readonly conditions = new Map<Target, Condition<Target>>();
  private eventsWhileFull = 0;

  constructor(compile: Compile) {
    this.tree = { pool: new PredicatePool(compile), grown: 0, isFull: false };
    this.root = new Node(this.tree, undefined);
  }

  add(expression: Expression, target: Target): void {
    const owner: Condition<Target> = { target, conjunctions: [], foundAt: 0 };
    owner.conjunctions = toConjunctions(toFormula(expression)).map((all) => {
      const rest =
        all.length > MAX_PREDICATES ? [toOpaque({ kind: 'and', operands: all.splice(MAX_PREDICATES - 1) })] : [];
      return { owner, predicates: this.tree.pool.acquireAll([...all, ...rest]).sort((a, b) => a.breadth - b.breadth) };
    });
    for (const conjunction of owner.conjunctions) this.root.add(conjunction);
    this.conditions.set(target, owner);
  }

  remove(target: Target): void {
    for (const conjunction of this.conditions.get(target)?.conjunctions ?? []) {
      this.root.remove(conjunction);
      for (const predicate of conjunction.predicates) this.tree.pool.release(predicate);
    }
    this.conditions.delete(target);
  }

  match(event: TocsinEvent, found: Target[]): void {
    const { tree, root } = this;
    const room = BASE_GROWTH + GROWTH_PER_CONDITION * this.conditions.size;
    // New conditions are copied down the paths even of a full tree.
    if (tree.grown > 2 * room || (tree.isFull && ++this.eventsWhileFull > EVENTS_PER_GROWTH * room)) {
      root.prune();
      tree.grown = this.eventsWhileFull = 0;
    }
    tree.isFull = tree.grown > room;
    tree.pool.begin(event);
    const { stamp } = tree.pool;
    root.match((condition) => {
      if (condition.foundAt !== stamp) found.push(condition.target);
      condition.foundAt = stamp;
    });
  }
}
