/** Works out which events leave a pattern's start state, and which of the others can do anything there. */
import type { CompiledEvent, CompiledNode, Opening, Pattern } from '../../../sdk/internal.ts';
import { compileAutomaton, type Automaton } from './automaton.ts';

const indexesOf = (nodes: readonly CompiledNode[]): number[] => nodes.map(({ index }) => index);
const isEvent = (node: CompiledNode): node is CompiledEvent => node.kind === 'event';

/** An operator over one `<event>`, as its rule describes it. */
function ofOperator(node: CompiledNode): Opening | undefined {
  const [child, other] = node.children;
  if (node.kind !== 'operator' || !node.opening?.most || other || child?.kind !== 'event') return undefined;
  return { ...node.opening, node: child.index, followers: [], enders: [] };
}

function ofChain({ node, transitions, lastBan }: Automaton): Opening | undefined {
  const [{ on, ban }, later] = [transitions[0]!, transitions.slice(1)];
  // What forbids before the first step must be kept under a key that has nothing else.
  if (ban.length || node.within <= 0) return undefined;
  // Any other kind of child keeps a state, or counts its occurrences, whatever came before it.
  const followers = indexesOf([...later.flatMap((each) => [each.on, ...each.ban]).filter(isEvent), ...lastBan]);
  if (!isEvent(on)) {
    const inner = ofOperator(on);
    return inner && { ...inner, followers };
  }
  const common = { node: on.index, lasts: node.within, followers };
  if (later.length) {
    // Under `recent` each event hides the one before it.
    const most = node.context === 'recent' ? 1 : Infinity;
    const enders = later.length === 1 && isEvent(later[0]!.on) && !lastBan.length ? later[0]!.ban : [];
    return { ...common, most, isDue: false, enders: indexesOf(enders.filter(({ correlation }) => !correlation)) };
  }
  if (!lastBan.length || node.guard || on.correlation) return undefined;
  const enders = indexesOf(lastBan.filter(({ correlation }) => !correlation));
  return { ...common, most: Number.MAX_SAFE_INTEGER, isDue: true, enders };
}

export function openingOf({ root }: Pattern): Opening | undefined {
  if (root.kind === 'seq') return ofChain(compileAutomaton(root));
  if (root.kind !== 'and') return ofOperator(root);
  const [first] = root.children;
  if (root.children.length < 2 || !isEvent(first!) || root.within <= 0) return undefined;
  // It completes a match if the others wait, so unlike the first of a sequence it cannot be shared.
  const most = root.context === 'recent' ? 1 : Number.MAX_SAFE_INTEGER;
  return { node: first.index, lasts: root.within, most, isDue: false, followers: [], enders: [] };
}
