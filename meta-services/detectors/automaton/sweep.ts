/** Ends the runs that can no longer reach the accepting state. */
import { firstEndingAfter, type Reason, type Step } from '../../../sdk/internal.ts';
import type { Transition } from './automaton.ts';
import type { Registers, Run } from './registers.ts';

/** Why a run ends, or false if it goes on. */
type Verdict = (run: Run, at: number) => Reason | false;

export function dropRuns(registers: Registers, step: Step, { index }: Transition, verdict: Verdict): void {
  registers.runs[index] = registers.runs[index]!.filter((run, at) => {
    const reason = verdict(run, at);
    if (reason) step.trace?.(registers.automaton.node, run.part, reason);
    return !reason;
  });
}

function dropOldestRuns(registers: Registers, step: Step, { index }: Transition, verdict: Verdict): void {
  const runs = registers.runs[index]!;
  for (let reason; runs.length && (reason = verdict(runs[0]!, 0)); runs.shift())
    step.trace?.(registers.automaton.node, runs[0]!.part, reason);
}

export function expire(registers: Registers, step: Step): void {
  const { node, transitions } = registers.automaton;
  const since = step.now - node.within;
  for (const transition of transitions) {
    const drop = registers.leavesInOrder(transition) ? dropOldestRuns : dropRuns;
    const child = transition.on.position;
    drop(registers, step, transition, ({ part }) => part.begin <= since && { kind: 'expired', child });
  }
  const lapsing = registers.forbidding[0]!;
  while (lapsing.length && lapsing[0]!.begin <= since) lapsing.shift();
}

/** Under `recent` each run has one prefix, the newest. A run that is nobody's, and never will be, has been replaced. */
function dropReplaced(registers: Registers, step: Step, transition: Transition): void {
  const { chain, transitions } = registers.automaton;
  const runs = registers.runs[transition.index]!;
  const next = chain ? transitions[transition.index + 1] : undefined;
  const earliestBegin = !next || next.instant ? Infinity : step.now - next.on.longestDelay;
  if (runs.length < 2 || runs[1]!.part.end >= earliestBegin) return;
  const prefixes = new Set(next && registers.runs[next.index]!.map(({ part }) => registers.newestBefore(next, part)));
  dropRuns(registers, step, transition, (run, at) => {
    const by = runs[at + 1]?.part;
    return by !== undefined && by.end < earliestBegin && !prefixes.has(run) && { kind: 'hidden', by };
  });
}

/** Follows up on the runs that have come and gone in this step. */
export function sweep(registers: Registers, step: Step): void {
  const { node, chain, transitions } = registers.automaton;
  if (node.context === 'recent') for (const each of transitions.toReversed()) dropReplaced(registers, step, each);
  for (let index = 1; chain && index < transitions.length; index++) {
    const transition = transitions[index]!;
    const child = transitions[index - 1]!.on.position;
    const orphaned: Verdict = (run) => !registers.hasPrefix(transition, run) && { kind: 'lacks', child };
    if (transition.keeps) dropOldestRuns(registers, step, transition, orphaned);
    const events = registers.forbidding[index]!;
    if (events.length) events.splice(0, firstEndingAfter(events, registers.runs[index - 1]![0]?.endStep ?? Infinity));
  }
}
