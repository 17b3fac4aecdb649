/** Moves one automaton's runs on, by what its children gave in one step or by the passing of time. */
import { addWaiting, combine, isUsedUp, readsOf, type Occurrence, type Step } from '../../../sdk/internal.ts';
import { accept } from './accept.ts';
import { testOf, type Ban, type Transition } from './automaton.ts';
import { Paths } from './paths.ts';
import type { Registers, Run } from './registers.ts';
import { dropRuns, expire, sweep } from './sweep.ts';

/** By the position of the child. Those of a `<not>` are its events. */
export type Inputs = readonly (readonly Occurrence[] | undefined)[];

const NONE: readonly Occurrence[] = [];

function eventsFor(ban: Ban | undefined, inputs: Inputs): readonly Occurrence[] {
  return ban ? ban.positions.flatMap((position) => inputs[position] ?? NONE) : NONE;
}

/** Whether the event forbids a run whose registers hold just `part`. */
function forbids(ban: Ban, event: Occurrence, part: Occurrence): boolean {
  return testOf(ban, event)?.(event.places[0]!.event, readsOf(part)) ?? true;
}

function begin(registers: Registers, step: Step, transition: Transition, part: Occurrence): Run {
  const run = registers.runOf(transition, part);
  const { barrier } = run;
  if (step.trace && barrier && !registers.hasPrefix(transition, run)) {
    const cutOff = registers.newestBefore(transition, part);
    if (cutOff)
      step.trace(registers.automaton.node, combine([cutOff.part, part], step), { kind: 'forbidden', by: barrier });
  }
  return run;
}

/** The tests that can be made before the run waits. Each fails for good, since whatever comes later ends later. */
function canGoOn(registers: Registers, step: Step, transition: Transition, run: Run): boolean {
  const { node, chain, transitions } = registers.automaton;
  const { index, test, ban } = transition;
  if (step.now - run.part.begin >= node.within) {
    step.trace?.(node, run.part, { kind: 'too-long' });
    return false;
  }
  if (!chain || index === 0) return true;
  if (!registers.hasPrefix(transition, run)) {
    if (!run.barrier) step.trace?.(node, run.part, { kind: 'lacks', child: transitions[index - 1]!.on.position });
    return false;
  }
  if (!test && !ban?.readsRegisters) return true;
  return new Paths(registers, step, run).mayLeadOn([...registers.runs.slice(0, index), [run]]);
}

function enter(registers: Registers, step: Step, transition: Transition, part: Occurrence): void {
  const { node, usesUp } = registers.automaton;
  if (usesUp && isUsedUp(part, node.index)) return;
  const run = begin(registers, step, transition, part);
  // Under `recent`, even a run that can go nowhere hides the older ones.
  if (node.context !== 'recent' && !canGoOn(registers, step, transition, run)) return;
  const runs = registers.runs[transition.index]!;
  runs.push(run);
  while (runs.length > step.maxWaiting) step.dropped(node, runs.shift()!.part);
  registers.watch(part);
  step.trace?.(node, part, { kind: 'waits', child: transition.on.position });
}

/** Ends the runs that a forbidding event stops for good. True if it has nothing left to forbid later. */
function close(registers: Registers, step: Step, transition: Transition, event: Occurrence): boolean {
  const { node, transitions } = registers.automaton;
  const { index, instant, ban } = transition;
  const plain = !testOf(ban!, event);
  // What is under way may have begun before the event, and a test on several registers depends on the path.
  if (!instant || !(plain || (index === 1 && node.context !== 'recent'))) return false;
  const followed = registers.runs[index]!.at(-1)?.endStep ?? -Infinity;
  if ((registers.runs[index - 1]!.at(-1)?.endStep ?? Infinity) < followed) return false;
  dropRuns(
    registers,
    step,
    transitions[index - 1]!,
    ({ part }) => part.endStep >= followed && forbids(ban!, event, part) && { kind: 'forbidden', by: event },
  );
  return followed === -Infinity;
}

function forbid(registers: Registers, step: Step, transition: Transition, event: Occurrence): void {
  const { index, ban } = transition;
  const events = registers.forbidding[index]!;
  if (index === 0) registers.watch(event);
  else {
    if (close(registers, step, transition, event)) return;
    const [newestRun, newestEvent] = [registers.runs[index - 1]!.at(-1), events.at(-1)];
    const shutAlready =
      newestRun && newestEvent && newestEvent.endStep > newestRun.endStep && !testOf(ban!, newestEvent);
    if (!newestRun || shutAlready) return;
  }
  addWaiting(events, event, registers.automaton.node, step);
}

function cancelHeld(registers: Registers, step: Step, ban: Ban, by: Occurrence): void {
  const kept: Occurrence[] = [];
  for (const match of registers.held) {
    if (forbids(ban, by, match)) step.trace?.(registers.automaton.node, match, { kind: 'forbidden', by });
    else kept.push(match);
  }
  registers.held = kept;
}

export function feed(registers: Registers, step: Step, inputs: Inputs): Occurrence[] {
  const { node, chain, transitions, lastBan, usesUp } = registers.automaton;
  for (const event of eventsFor(lastBan, inputs)) cancelHeld(registers, step, lastBan!, event);

  const matches: Occurrence[] = [];
  for (const transition of transitions) {
    for (const part of (transition.accepts && inputs[transition.on.position]) || NONE) {
      if (usesUp && isUsedUp(part, node.index)) step.trace?.(node, part, { kind: 'used-up' });
      else
        for (const match of accept(registers, step, transition, begin(registers, step, transition, part)))
          matches.push(match);
    }
  }
  // A chain goes from its end, so that an event moves a run by one state only, and never forbids a run that holds it.
  for (let at = 0; at < transitions.length; at++) {
    const transition = transitions[chain ? transitions.length - 1 - at : at]!;
    for (const part of (transition.keeps && inputs[transition.on.position]) || NONE)
      enter(registers, step, transition, part);
    for (const event of eventsFor(transition.ban, inputs)) forbid(registers, step, transition, event);
  }
  sweep(registers, step);
  if (!lastBan) return matches;
  for (const match of matches) {
    addWaiting(registers.held, match, node, step);
    registers.watch(match);
    step.deadlineSet();
    step.trace?.(node, match, { kind: 'held', until: match.begin + node.within });
  }
  return [];
}

/** The registers' deadline has come. Gives the held matches whose time is up. */
export function elapse(registers: Registers, step: Step): Occurrence[] {
  const since = step.now - registers.automaton.node.within;
  const released: Occurrence[] = [];
  const kept: Occurrence[] = [];
  for (const match of registers.held) (match.begin <= since ? released : kept).push(match);
  registers.held = kept;
  expire(registers, step);
  sweep(registers, step);
  registers.schedule();
  return released;
}
