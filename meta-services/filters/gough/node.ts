import { PredicateLookup, type PredicatePool, type SharedPredicate, type Subject } from '../../../sdk/internal.ts';

export type Shared = SharedPredicate<never>;

export interface Conjunction<Owner> {
  readonly owner: Owner;
  /** The narrowest first. */
  readonly predicates: readonly Shared[];
}

/** What the nodes of one tree share. */
export interface Tree {
  readonly pool: PredicatePool<never>;
  /** Rises with each node that is made, and each conjunction that is put into one. */
  grown: number;
  /** No more paths are made. */
  isFull: boolean;
}

/** One question to an event: which of the predicates of this breadth on this subject does it meet? */
interface Test {
  readonly subject: Subject;
  readonly breadth: number;
  /** The one that was asked before it on the path. */
  readonly before: Test | undefined;
}

interface Edge<Owner> {
  /** The answer that leads along it. */
  readonly met: ReadonlySet<Shared>;
  readonly node: Node<Owner>;
}

/** Beyond this many, conjunctions that do not care about a node's test are no longer copied down all its edges. */
const MAX_COPIED = 16;

const belongsTo = ({ subject, breadth }: Shared, test: Test): boolean =>
  subject === test.subject && breadth === test.breadth;

const asideKey = ({ subject, breadth }: Shared): string => `${breadth}${subject.key}`;

function wasAsked(predicate: Shared, last: Test | undefined): boolean {
  for (let test = last; test; test = test.before) if (belongsTo(predicate, test)) return true;
  return false;
}

/**
 * The conjunctions that are still possible after the answers on the path to here. An edge, and the node behind it,
 * is made when the first event gives that answer, so the tree has only the paths that events take.
 */
export class Node<Owner> {
  /** Those with nothing left to ask. */
  private readonly proven = new Set<Conjunction<Owner>>();
  private test: Test | undefined;
  private lookup: PredicateLookup<never> | undefined;
  /** Those that the test concerns, under each of their predicates that it answers. */
  private concerned: Map<Shared, Set<Conjunction<Owner>>> | undefined;
  /** Those that it does not concern. They go down every edge, which is what keeps an event to one path. */
  private copied: Set<Conjunction<Owner>> | undefined;
  /** Those that were too many to copy, by what they would be asked first. An event visits these nodes as well. */
  private aside: Map<string, Node<Owner>> | undefined;
  private edges: Map<string | number, Edge<Owner>> | undefined;
  /** The edges that each predicate is on. */
  private edgesOf: Map<Shared, Edge<Owner>[]> | undefined;

  constructor(
    private readonly tree: Tree,
    private readonly asked: Test | undefined,
  ) {
    tree.grown += 4;
  }

  add(conjunction: Conjunction<Owner>): void {
    this.tree.grown++;
    const next = this.nextOf(conjunction);
    if (!next) return void this.proven.add(conjunction);
    const test = (this.test ??= { subject: next.subject, breadth: next.breadth, before: this.asked });
    const answered = conjunction.predicates.filter((predicate) => belongsTo(predicate, test));
    // A broad test sorts little, so a conjunction that has something narrower to be asked goes aside for that.
    if (answered.length && test.breadth === next.breadth)
      for (const predicate of answered) this.file(predicate).add(conjunction);
    else if (!answered.length && (this.copied?.size ?? 0) < MAX_COPIED) (this.copied ??= new Set()).add(conjunction);
    else return this.asideFor(next).add(conjunction);
    for (const { node } of this.edgesFor(answered)) node.add(conjunction);
  }

  remove(conjunction: Conjunction<Owner>): void {
    const { test } = this;
    if (this.proven.delete(conjunction) || !test) return;
    const answered = conjunction.predicates.filter((predicate) => belongsTo(predicate, test));
    const here = answered.length
      ? this.concerned?.get(answered[0]!)?.has(conjunction)
      : this.copied?.delete(conjunction);
    if (!here) {
      const key = asideKey(this.nextOf(conjunction)!);
      const node = this.aside!.get(key)!;
      node.remove(conjunction);
      if (!node.concerned!.size) this.aside!.delete(key);
      return;
    }
    for (const { node } of this.edgesFor(answered)) node.remove(conjunction);
    for (const predicate of answered) this.unfile(predicate, conjunction);
  }

  /** Tells of each conjunction that the pool's present event meets, perhaps more than once. */
  match(found: (owner: Owner) => void): void {
    for (const { owner } of this.proven) found(owner);
    if (this.test) this.follow(this.lookup?.findTrue() ?? [], found);
    if (this.aside) for (const node of this.aside.values()) node.match(found);
  }

  /** Forgets every path from here. They grow again as events need them. */
  prune(): void {
    this.edges = this.edgesOf = undefined;
    for (const node of this.aside?.values() ?? []) node.prune();
  }

  private nextOf({ predicates }: Conjunction<Owner>): Shared | undefined {
    return predicates.find((predicate) => !wasAsked(predicate, this.asked));
  }

  private asideFor(next: Shared): Node<Owner> {
    const key = asideKey(next);
    if (!(this.aside ??= new Map()).has(key)) this.aside.set(key, new Node(this.tree, this.asked));
    return this.aside.get(key)!;
  }

  private file(predicate: Shared): Set<Conjunction<Owner>> {
    let filed = (this.concerned ??= new Map<Shared, Set<Conjunction<Owner>>>()).get(predicate);
    if (!filed) {
      this.concerned.set(predicate, (filed = new Set()));
      (this.lookup ??= new PredicateLookup(this.tree.pool)).add(predicate);
    }
    return filed;
  }

  private unfile(predicate: Shared, conjunction: Conjunction<Owner>): void {
    const filed = this.concerned!.get(predicate)!;
    if (!filed.delete(conjunction) || filed.size) return;
    this.concerned!.delete(predicate);
    this.lookup!.remove(predicate);
  }

  /** The edges whose answers meet all these predicates. With none, that is every edge. */
  private edgesFor(answered: Shared[]): Iterable<Edge<Owner>> {
    if (!answered.length) return this.edges?.values() ?? [];
    return (this.edgesOf?.get(answered[0]!) ?? []).filter(({ met }) =>
      answered.every((predicate) => met.has(predicate)),
    );
  }

  private follow(met: Shared[], found: (owner: Owner) => void): void {
    if (!met.length && !this.copied?.size) return;
    const answer = met.length === 1 ? met[0]!.serial : met.map(({ serial }) => serial).join();
    const edge = this.edges?.get(answer) ?? (this.tree.isFull ? undefined : this.grow(answer, new Set(met)));
    if (edge) return edge.node.match(found);
    for (const predicate of met) this.testEach(this.concerned!.get(predicate)!, found);
    if (this.copied) this.testEach(this.copied, found);
  }

  private testEach(conjunctions: Set<Conjunction<Owner>>, found: (owner: Owner) => void): void {
    const { pool } = this.tree;
    for (const { owner, predicates } of conjunctions) if (predicates.every((each) => pool.holds(each))) found(owner);
  }

  private grow(answer: string | number, met: Set<Shared>): Edge<Owner> {
    const test = this.test!;
    const edge = { met, node: new Node<Owner>(this.tree, test) };
    const possible = new Set([...met].flatMap((predicate) => [...this.concerned!.get(predicate)!]));
    for (const conjunction of [...possible, ...(this.copied ?? [])]) {
      if (conjunction.predicates.every((predicate) => !belongsTo(predicate, test) || met.has(predicate)))
        edge.node.add(conjunction);
    }
    (this.edges ??= new Map()).set(answer, edge);
    for (const predicate of met) {
      const others = (this.edgesOf ??= new Map<Shared, Edge<Owner>[]>()).get(predicate);
      if (others) others.push(edge);
      else this.edgesOf.set(predicate, [edge]);
    }
    this.tree.grown += met.size;
    return edge;
  }
}
