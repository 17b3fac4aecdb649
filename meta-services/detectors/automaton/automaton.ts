import type { CompiledCombining, CompiledEvent, CompiledNode } from '../../../sdk/internal.ts';

/** Is taken by an occurrence of one child. */
export interface Transition {
  /** Its own number, which is that of the state that it leads to. */
  readonly index: number;
  readonly on: CompiledNode;
  /** The events of the `<not>` children before it, which close it to what waits there. */
  readonly ban: readonly CompiledEvent[];
}

/**
 * A `<seq>` or an `<and>` as states and transitions. A `<seq>` is a chain. An `<and>` is one two-state branch for each
 * child, side by side, which accepts when all have moved.
 */
export interface Automaton {
  readonly node: CompiledCombining;
  readonly chain: boolean;
  readonly transitions: readonly Transition[];
  /** If it has any, an accepted run is held until its time is up, and these events cancel it. */
  readonly lastBan: readonly CompiledEvent[];
}

export function compileAutomaton(node: CompiledCombining): Automaton {
  const { children } = node;
  const musts = children.filter(({ kind }) => kind !== 'not');
  const banBefore = (index: number): CompiledEvent[] =>
    children
      .slice((musts[index - 1]?.position ?? -1) + 1, musts[index]?.position)
      .flatMap((not) => not.children as CompiledEvent[]);
  const transitions = musts.map((on, index) => ({ index, on, ban: banBefore(index) }));
  return { node, chain: node.kind === 'seq', transitions, lastBan: banBefore(musts.length) };
}
