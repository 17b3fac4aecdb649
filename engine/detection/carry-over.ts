/** Keeps what waits in a subscription through an edit, wherever the pattern is unchanged. */
import {
  joinProvenance,
  listWords,
  plural,
  provenanceOf,
  type PatternNode,
  type Subscription,
} from '../contracts/index.ts';
import { fingerprint } from './fingerprint.ts';
import { topicsReadBy } from './graph.ts';
import { labelOf } from './labels.ts';
import { haveSameKeys, keepsAlarms } from './raised.ts';
import { aggregatesOver, samplingOf } from './reading.ts';
import { zeroCounters } from './run.ts';
import type { KeySnapshot, SavedNode, SavedNodes, SavedOccurrence, Snapshot } from './snapshot.ts';

interface Pair {
  from: PatternNode;
  to: PatternNode;
  /** The two are equal all the way down. Otherwise only the tag is the same. */
  same: boolean;
}

const subtree = (node: PatternNode): PatternNode[] => [node, ...node.children.flatMap(subtree)];

/** Pairs each old node with the new one that continues it, by the old one's id. */
function pairNodes(oldRoot: PatternNode, newRoot: PatternNode): Map<string, Pair> {
  const pairs = new Map<string, Pair>();
  const taken = new Set<PatternNode>();
  const prints = new Map([...subtree(oldRoot), ...subtree(newRoot)].map((node) => [node, fingerprint(node, false)]));
  const equal = (a: PatternNode, b: PatternNode): boolean => prints.get(a) === prints.get(b);
  const alike = (a: PatternNode, b: PatternNode): boolean => a.tag === b.tag && a.kind !== 'event';
  const pairAmong = (olds: PatternNode[], news: PatternNode[]): void => {
    for (const fits of [equal, alike]) {
      for (const from of olds) {
        const to = pairs.has(from.id) ? undefined : news.find((each) => !taken.has(each) && fits(from, each));
        if (!to) continue;
        pairs.set(from.id, { from, to, same: equal(from, to) });
        taken.add(to);
        pairAmong(from.children, to.children);
      }
    }
  };
  // Equal branches first, wherever they now stand: one may have been wrapped in a new node, or taken out of one.
  const branches = (root: PatternNode): PatternNode[] =>
    subtree(root).filter(({ kind }) => kind !== 'event' && kind !== 'not');
  // The largest go first: a branch is only the same if all of it is, so no twin may have taken a part of it.
  for (const from of branches(oldRoot).sort((a, b) => subtree(b).length - subtree(a).length)) {
    const to = branches(newRoot).find((each) => !taken.has(each) && equal(from, each));
    if (to && !pairs.has(from.id)) pairAmong([from], [to]);
  }
  pairAmong([oldRoot], [newRoot]);
  pairAmong(branches(oldRoot), branches(newRoot));
  return pairs;
}

/** In a sequence nothing waits for the last child that must occur, nor for a `<not>` after it. */
function canWait(node: PatternNode, position: number): boolean {
  return node.kind !== 'seq' || position < node.children.findLastIndex(({ kind }) => kind !== 'not');
}

class CarryOver {
  private readonly pairs: Map<string, Pair>;
  /** How many occurrences are dropped, by the old node's id. */
  readonly dropped = new Map<string, number>();
  /** What is newly read of the events of a window, which has not kept it. */
  readonly unsampled = new Map<PatternNode, string[]>();

  constructor(
    private readonly from: Subscription,
    private readonly to: Subscription,
    private readonly isRaised: (root: SavedNode) => boolean,
  ) {
    this.pairs = from.clock === to.clock ? pairNodes(from.pattern, to.pattern) : new Map<string, Pair>();
  }

  /** The new id of a node that is unchanged. */
  readonly sameId = (id: string): string[] => (this.pairs.get(id)?.same ? [this.pairs.get(id)!.to.id] : []);

  /** The same, but not for the child of an operator that has changed: that operator has seen none of its events. */
  countedId(id: string): string[] {
    const parent = this.pairs.get(id.slice(0, id.lastIndexOf('.')));
    return parent?.from.kind === 'operator' && !parent.same ? [] : this.sameId(id);
  }

  nodes<Part extends SavedNodes>(part: Part): Part {
    const nodes: SavedNodes['nodes'] = {};
    for (const [id, node] of Object.entries(part.nodes)) {
      const pair = this.pairs.get(id);
      const kept = pair && this.node(pair, node);
      const count = (each?: SavedNode): number =>
        each?.samples?.times.length ?? (each?.waiting.flat().length ?? 0) + (each?.held?.length ?? 0);
      if (kept) nodes[pair.to.id] = kept;
      if (kept?.samples) this.noteUnsampled(pair!.to, kept.samples.names);
      if (count(node) > count(kept)) this.dropped.set(id, (this.dropped.get(id) ?? 0) + count(node) - count(kept));
    }
    const arrivals = part.arrivals.map((each) => ({
      ...each,
      usedAt: each.usedAt?.flatMap((id) => this.pairs.get(id)?.to.id ?? []),
    }));
    return { ...part, nodes, arrivals };
  }

  private noteUnsampled(node: PatternNode, kept: readonly string[]): void {
    if (!this.unsampled.has(node)) {
      const { names } = samplingOf(node, aggregatesOver(node, this.to));
      this.unsampled.set(
        node,
        names.filter((name) => !kept.includes(name)),
      );
    }
  }

  private node({ from, to, same }: Pair, saved: SavedNode): SavedNode | undefined {
    const move = (list: SavedOccurrence[]): SavedOccurrence[] => list.map((occurrence) => this.occurrence(occurrence));
    const whole = (): SavedNode => ({
      ...saved,
      waiting: saved.waiting.map(move),
      held: saved.held && move(saved.held),
    });
    if (same) return whole();
    const sameChildren =
      from.children.length === to.children.length &&
      from.children.every(({ id }, i) => this.sameId(id)[0] === to.children[i]!.id);
    // An alarm stays up until the new rule ends it, or mending a threshold would orphan it and raise it again.
    if (from === this.from.pattern && to === this.to.pattern && this.isRaised(saved))
      return sameChildren
        ? whole()
        : { memory: saved.memory, deadline: saved.deadline, waiting: to.children.map(() => []) };
    // An operator's state means something only to the same rule, and a context decides what would have waited.
    if (!('context' in from && 'context' in to && from.context === to.context)) return undefined;
    const waiting = to.children.map((child, position) => {
      const before = from.children.findIndex(({ id }) => this.sameId(id)[0] === child.id);
      return before >= 0 && canWait(to, position) ? move(saved.waiting[before]!) : [];
    });
    return { waiting, held: sameChildren && saved.held ? move(saved.held) : undefined };
  }

  private occurrence(saved: SavedOccurrence): SavedOccurrence {
    const move = (places: SavedOccurrence['places']): SavedOccurrence['places'] =>
      places.map(([id, ...rest]) => [this.sameId(id)[0]!, ...rest]);
    return { ...saved, places: move(saved.places), reads: saved.reads && move(saved.reads) };
  }
}

/** The snapshot as it fits the edited subscription, and a sentence for each thing that does not. */
export function carryOver(
  snapshot: Snapshot,
  from: Subscription,
  to: Subscription,
  isRaised: (root: SavedNode) => boolean = () => false,
): { snapshot?: Snapshot; drops: string[] } {
  const carry = new CarryOver(from, to, keepsAlarms(from, to) ? isRaised : () => false);
  const { head } = snapshot;
  // A limit goes on holding through an edit, or mending a typo would wake everyone again.
  const sameKeys = haveSameKeys(from, to);
  const marksOf = ({ marks }: KeySnapshot): KeySnapshot['marks'] => {
    const kept = to.notify.map(
      ({ topic, mode }) => marks?.[from.notify.findIndex((old) => old.topic === topic && old.mode === mode)] ?? null,
    );
    return sameKeys && kept.some(Boolean) ? kept : undefined;
  };
  const keys = snapshot.keys.map((key) => ({ ...carry.nodes(key), marks: marksOf(key) }));
  const everyKey = carry.nodes(head.everyKey);
  const held = head.eventClock?.held.map((each) => ({ ...each, leaves: each.leaves.flatMap(carry.sameId) })) ?? [];
  const unheld = held.filter(
    ({ leaves }, index) => !leaves.length && head.eventClock!.held[index]!.leaves.length,
  ).length;

  const drops = from.nodes.flatMap((node) => {
    const count = carry.dropped.get(node.id);
    return count ? `${plural(count, 'occurrence')} waiting at ${labelOf(node)} (node ${node.id})` : [];
  });
  for (const [node, names] of carry.unsampled)
    if (names.length)
      drops.push(`${listWords(names, 'and')} of the events so far in ${labelOf(node)} (node ${node.id})`);
  if (unheld) drops.push(`${plural(unheld, 'event')} waiting for the event clock`);
  if (from.clock !== to.clock) return { drops };
  const occurrences = Object.entries(head.occurrences).flatMap(([id, count]) =>
    carry.countedId(id).map((to) => [to, count] as const),
  );
  const eventClock = head.eventClock && { ...head.eventClock, held };
  // What was read from topics that it no longer has must not pass to those who may read only its new ones.
  const own = provenanceOf(topicsReadBy(to));
  const isNarrower = joinProvenance(own, provenanceOf(topicsReadBy(from))) !== own;
  const past = isNarrower && { counters: zeroCounters(), lastMatch: undefined };
  const waits = keys.some(({ nodes }) => Object.keys(nodes).length > 0) || held.length > 0;
  const readsMatches = head.provenance !== provenanceOf(topicsReadBy(from));
  const provenance = readsMatches && (waits || !isNarrower) ? head.provenance : undefined;
  return {
    snapshot: {
      head: {
        ...head,
        ...past,
        provenance,
        skipped: [],
        everyKey,
        eventClock,
        occurrences: Object.fromEntries(occurrences),
      },
      keys,
    },
    drops,
  };
}
