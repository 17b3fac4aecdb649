/** Drops from a `<seq>` or an `<and>` what can no longer match. Nothing here may change which matches come. */
import {
  addWaiting,
  firstEndingAfter,
  readsOf,
  sizeOf,
  type NodeState,
  type Occurrence,
  type Step,
} from '../../../sdk/index.ts';
import { correlationOf, forbids, type Layout, type Not } from './layout.ts';

/**
 * Whether a list may only lose its oldest. Occurrences of one step expire in the order that they came; and under
 * `recent`, one that has expired must go on hiding those before it.
 */
function expiresInOrder({ node, levels }: Layout, position: number): boolean {
  if (node.context !== 'recent') for (const level of levels) if (level.position === position) return level.instant;
  return true;
}

export function nextExpiry(layout: Layout, { waiting, held }: NodeState): number {
  let earliest = Infinity;
  if (held) for (const match of held) earliest = Math.min(earliest, match.begin);
  for (let position = 0; position < waiting.length; position++) {
    const list = waiting[position]!;
    if (list.length > 1 && expiresInOrder(layout, position)) earliest = Math.min(earliest, list[0]!.begin);
    else for (const { begin } of list) earliest = Math.min(earliest, begin);
  }
  return earliest + layout.node.within;
}

export function dropExpired(layout: Layout, { waiting }: NodeState, step: Step): void {
  const { node } = layout;
  for (let position = 0; position < waiting.length; position++) {
    const list = waiting[position]!;
    if (!list.length) continue;
    if (expiresInOrder(layout, position)) while (list.length && expires(node, step, position, list[0]!)) list.shift();
    else waiting[position] = list.filter((occurrence) => !expires(node, step, position, occurrence));
  }
}

function expires(node: Layout['node'], step: Step, child: number, occurrence: Occurrence): boolean {
  const expired = occurrence.begin + node.within <= step.now;
  if (expired && node.children[child]!.kind !== 'not') step.trace?.(node, occurrence, { kind: 'expired', child });
  return expired;
}

/** Takes in a forbidding event of a `<not>` that stands before `level`. */
export function keepForbidding(
  layout: Layout,
  state: NodeState,
  step: Step,
  level: number,
  not: Not,
  event: Occurrence,
): void {
  const { node, levels } = layout;
  const kept = state.waiting[not.position]!;
  if (level > 0) {
    const { position } = levels[level - 1]!;
    const before = state.waiting[position]!;
    const plain = !correlationOf(not, event);
    // If the next child has nothing that began already, whatever this event forbids is forbidden for good.
    const final = level === levels.length - 1 && levels[level]!.instant;
    if (final && (plain || (level === 1 && node.context !== 'recent'))) {
      state.waiting[position] = before.filter((waiting) => {
        const cancelled = waiting.endStep < event.endStep && forbids(not, event, () => readsOf(waiting));
        if (cancelled) step.trace?.(node, waiting, { kind: 'forbidden', by: event });
        return !cancelled;
      });
      return;
    }
    // After an occurrence, the first event that forbids without a test is the only one that matters.
    const newest = kept.at(-1);
    if (!before.length || (newest && !correlationOf(not, newest) && newest.endStep > before.at(-1)!.endStep)) return;
  }
  addWaiting(kept, event, node, step);
  state.deadline = Math.min(state.deadline, event.begin + node.within);
}

/** Under `recent`, keeps only what could still be the newest before something of the next level. */
function dropHidden({ node, levels }: Layout, { waiting }: NodeState, step: Step): void {
  for (let level = levels.length - 1; level >= 0; level--) {
    const { position } = levels[level]!;
    const list = waiting[position]!;
    const next = node.kind === 'seq' ? levels[level + 1] : undefined;
    if (list.length < 2 || next?.node.longestDelay === Infinity) continue;
    const wanted = new Set(
      next && waiting[next.position]!.map(({ beginStep }) => firstEndingAfter(list, beginStep - 1) - 1),
    );
    // An occurrence of the next level that is still to come may have begun this long ago.
    const horizon = !next || next.instant ? Infinity : step.now - next.node.longestDelay;
    waiting[position] = list.filter((occurrence, age) => {
      const by = list[age + 1];
      const hidden = by !== undefined && by.end < horizon && !wanted.has(age);
      if (hidden) step.trace?.(node, occurrence, { kind: 'hidden', by });
      return !hidden;
    });
  }
}

/** In a sequence, drops what has nothing before it: what comes later ends later, and cannot stand before it either. */
function dropOrphans({ node, levels }: Layout, { waiting }: NodeState, step: Step): void {
  for (let level = 1; level < levels.length; level++) {
    const child = levels[level - 1]!.position;
    const after = waiting[child]![0]?.endStep ?? Infinity;
    const list = waiting[levels[level]!.position]!;
    while (list.length && list[0]!.beginStep <= after) {
      step.trace?.(node, list[0]!, { kind: 'lacks', child });
      list.shift();
    }
    for (const { position } of levels[level]!.notsBefore) {
      const kept = waiting[position]!;
      while (kept.length && kept[0]!.beginStep <= after) kept.shift();
    }
  }
}

export function dropUnreachable(layout: Layout, state: NodeState, step: Step): void {
  if (layout.node.context === 'recent') dropHidden(layout, state, step);
  if (layout.node.kind === 'seq') dropOrphans(layout, state, step);
  if (sizeOf(state) === 0) state.deadline = Infinity;
}
