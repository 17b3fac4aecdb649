import {
  isInstant,
  type CompiledCombining,
  type CompiledEvent,
  type CompiledNode,
  type Occurrence,
  type Test,
} from '../../../sdk/internal.ts';

/** The `<not>` children that stand in one place. Their events close a transition to the runs that wait before it. */
export interface Ban {
  /** Among the node's children. */
  readonly positions: readonly number[];
  /** By node index. One with a correlation must be tested against the registers of each run. */
  readonly events: ReadonlyMap<number, CompiledEvent>;
  readonly readsRegisters: boolean;
}

/** Is taken by an occurrence of one child, and writes that occurrence to its register. */
export interface Transition {
  /** Its own number, which is that of its register and of the state that it leads to. */
  readonly index: number;
  readonly on: CompiledNode;
  readonly instant: boolean;
  /** A test on the new event and the registers written before. */
  readonly test: Test | undefined;
  readonly ban: Ban | undefined;
  /** Whether taking it can reach the accepting state, and whether runs stay in the state that it leads to. */
  readonly accepts: boolean;
  readonly keeps: boolean;
  /** Nothing after it reads a register, so what becomes of a run from here on does not depend on how it came. */
  readonly forgets: boolean;
}

/**
 * A `<seq>` or an `<and>` as states and transitions. A `<seq>` is a chain. An `<and>` is one two-state branch for each
 * child, side by side, which accepts when all have moved: spelling out their product would take 2^n states.
 *
 * A textbook automaton copies a run at each choice, so `A; B; C` holds |A|·|B| runs. Here all runs that took a
 * transition on the same occurrence are one `Run`, and its prefixes are a range of the state before, which is in
 * order of ending. A path through those ranges is a candidate. Paths are spelt out only at the accepting state, and
 * only as many as the context asks for.
 *
 * Costs, for n waiting runs and k transitions. Memory is O(n), whatever the number of paths. A transition costs
 * O(k log n); one that reads registers also tries a fixed number of prefixes, and makes no run if there are no more and
 * all fail. Accepting costs O(k log n) for each match while tests pass. Failing tests make it up to O(n^k), which the
 * cap on work cuts short; in a chain with no tests on registers it is never more than O(n²).
 */
export interface Automaton {
  readonly node: CompiledCombining;
  readonly chain: boolean;
  readonly transitions: readonly Transition[];
  /** With this, an accepted run is held until its time is up, and these events cancel it. */
  readonly lastBan: Ban | undefined;
  readonly usesUp: boolean;
}

function banOf(nots: readonly CompiledNode[]): Ban | undefined {
  if (!nots.length) return undefined;
  const events = nots.flatMap(({ children }) => children as CompiledEvent[]);
  return {
    positions: nots.map(({ position }) => position),
    events: new Map(events.map((event) => [event.index, event])),
    readsRegisters: events.some(({ correlation }) => correlation),
  };
}

export function compileAutomaton(node: CompiledCombining): Automaton {
  const { children, context } = node;
  const chain = node.kind === 'seq';
  const musts = children.filter(({ kind }) => kind !== 'not');
  const banBefore = (index: number): Ban | undefined =>
    banOf(children.slice((musts[index - 1]?.position ?? -1) + 1, musts[index]?.position));
  const transitions: Transition[] = [];
  let forgets = chain && !node.guard;
  for (let index = musts.length - 1; index >= 0; index--) {
    const on = musts[index]!;
    const [test, ban] = [on.kind === 'event' ? on.correlation : undefined, banBefore(index)];
    const last = index === musts.length - 1;
    const [accepts, keeps] = [last || !chain, !last || !chain];
    transitions.unshift({ index, on, instant: isInstant(on), test, ban, accepts, keeps, forgets });
    forgets &&= !test && !ban?.readsRegisters;
  }
  const lastBan = banBefore(musts.length);
  const usesUp = (context === 'chronicle' || context === 'cumulative') && (musts.length > 1 || !lastBan);
  return { node, chain, transitions, lastBan, usesUp };
}

/** The test that this event of a ban must pass before it forbids a run. */
export function testOf({ events }: Ban, { places }: Occurrence): Test | undefined {
  return events.get(places[0]!.node)!.correlation;
}
