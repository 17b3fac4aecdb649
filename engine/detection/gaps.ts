/** What becomes of a subscription's state when it starts, goes on after a gap, or has its clock set. */
import { emptyNodeState, type CompiledNode, type NodeState } from '../contracts/index.ts';
import type { Detection } from './detection.ts';
import { Shift } from './shift.ts';

const isNot = ({ kind }: CompiledNode): boolean => kind === 'not';

/** A forbidding event may have come unseen, so what waits before a `<not>`, or is held for one, could match falsely. */
function dropWhatAwaitsNots({ children }: CompiledNode, state: NodeState): void {
  const lastMust = children.findLastIndex((child) => !isNot(child));
  const lastBetween = children.findLastIndex((child, position) => isNot(child) && position < lastMust);
  state.held = undefined;
  for (let position = 0; position < lastBetween; position++)
    if (!isNot(children[position]!)) state.waiting[position] = [];
}

/** Lets the operators that count from the start begin, for the keys where they have not. */
export function start(detection: Detection, time: number): void {
  const { holdings, machine } = detection;
  const now = (detection.now = Math.max(detection.now, time));
  detection.started = true;
  for (const node of detection.pattern.operators) {
    const { index, rule } = node;
    const startKeys = new Set(rule.startKeys);
    const entries = [...startKeys]
      .filter((key) => detection.owns?.(key) !== false)
      .map((key) => holdings.entryFor(key));
    for (const entry of rule.review ? holdings.table.all() : []) {
      const state = entry.state === undefined ? undefined : machine!.save(entry.state)[index];
      if (state && rule.review!(state, now, startKeys.has(entry.key)))
        holdings.rewrite(entry, (saved) => (saved[index] = state));
    }
    for (const entry of entries) {
      if (entry.state !== undefined && machine!.save(entry.state)[index]) continue;
      holdings.rewrite(entry, (saved) => {
        rule.start?.((saved[index] = emptyNodeState(node)), now);
        entry.deadlineStep = ++detection.step;
      });
    }
  }
}

/** Nothing was heard until `time`: for `downtime` because the broker was down, and without it because of a pause. */
export function resume({ pattern: { operators, nodes }, holdings }: Detection, time: number, downtime?: number): void {
  const resuming = operators.filter(({ rule }) => rule.resume !== undefined);
  const forbidding = downtime === undefined ? nodes.filter(({ children }) => children.some(isNot)) : [];
  if (!resuming.length && !forbidding.length) return;
  holdings.wakeAll();
  for (const entry of holdings.table.all()) {
    holdings.rewrite(entry, (saved) => {
      for (const { index, rule } of resuming) if (saved[index]) rule.resume!(saved[index], time, downtime);
      for (const node of forbidding) if (saved[node.index]) dropWhatAwaitsNots(node, saved[node.index]!);
    });
  }
}

/** Moves its time, and all that waits, by `step`. */
export function shift(detection: Detection, step: number): void {
  const { holdings, everyKey } = detection;
  const moves = new Shift(step);
  detection.now += step;
  for (const kept of everyKey.lists.values()) moves.list(kept);
  holdings.shiftTape(step);
  for (const entry of holdings.table.all()) {
    entry.marks &&= entry.marks.map((mark) => (mark?.last === undefined ? mark : { ...mark, last: mark.last + step }));
    holdings.rewrite(entry, (saved) => moves.state(saved));
  }
}
