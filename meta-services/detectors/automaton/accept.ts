/** Which of the paths to the accepting state become matches, under each context. */
import { combine, firstEndingAfter, isUsedUp, useUp, type Occurrence, type Step } from '../../../sdk/internal.ts';
import type { Transition } from './automaton.ts';
import { Paths, type Choices, type Path } from './paths.ts';
import type { Registers, Run } from './registers.ts';
import { dropRuns } from './sweep.ts';

/** A new run at an accepting transition, and the ways there. */
interface Acceptance {
  readonly registers: Registers;
  readonly step: Step;
  readonly transition: Transition;
  readonly fresh: Run;
  readonly choices: Choices;
  readonly paths: Paths;
}

function olderPath(a: Path, b: Path): number {
  for (const [index, { age }] of a.runs.entries()) if (age !== b.runs[index]!.age) return age - b.runs[index]!.age;
  return 0;
}

function recent({ registers, step, transition, fresh, paths }: Acceptance): Path[] {
  const { node, chain, transitions } = registers.automaton;
  const choices: Run[][] = [];
  let next = fresh;
  for (const { index, on } of transitions.toReversed()) {
    const newest =
      index === transition.index
        ? fresh
        : chain
          ? registers.newestBefore(transitions[index + 1]!, next.part)
          : registers.runs[index]!.at(-1);
    if (!newest) {
      step.trace?.(node, fresh.part, { kind: 'lacks', child: on.position });
      return [];
    }
    choices.unshift([(next = newest)]);
  }
  return paths.find(choices, 1);
}

function continuous({ registers, transition, choices, paths }: Acceptance): Path[] {
  const { chain, transitions } = registers.automaton;
  const led = new Map<Run, Path>();
  const leading = chain ? transitions.slice(0, 1) : transitions.filter((each) => each !== transition);
  for (const { index } of leading) {
    for (const leader of choices[index]!) {
      const follows = ({ part }: Run, at: number): boolean =>
        at === transition.index || (part.beginStep - leader.part.beginStep || at - index) >= 0;
      const [path] = paths.find(choices.with(index, [leader]), 1, follows);
      if (path) led.set(leader, path);
    }
  }
  for (const { index } of leading) registers.runs[index] = choices[index]!.filter((run) => !led.has(run));
  return [...led.values()].sort(olderPath);
}

/** One path through a run shows that it belongs to the match, so the others need not be spelt out. */
function cumulative({ step, choices, paths }: Acceptance): Occurrence[] {
  const onPath = new Set(paths.find(choices, 1)[0]?.runs);
  if (!onPath.size) return [];
  for (const [index, runs] of choices.entries()) {
    for (const run of runs) {
      if (onPath.has(run)) continue;
      for (const each of paths.find(choices.with(index, [run]), 1)[0]?.runs ?? []) onPath.add(each);
    }
  }
  const parts = [...onPath].map(({ part }) => part);
  return [combine(parts, step)];
}

function matchesOf(acceptance: Acceptance): Occurrence[] {
  const { registers, choices, paths } = acceptance;
  const context = choices.length > 1 ? registers.automaton.node.context : 'chronicle';
  if (context === 'cumulative') return cumulative(acceptance);
  const chosen =
    context === 'recent'
      ? recent(acceptance)
      : context === 'continuous'
        ? continuous(acceptance)
        : paths.find(choices, context === 'chronicle' ? 1 : Infinity);
  return chosen.map(({ whole }) => whole);
}

function endUsedRuns(registers: Registers, step: Step, match: Occurrence): void {
  const { node, transitions } = registers.automaton;
  useUp(match, node.index);
  for (const transition of transitions) {
    const runs = registers.runs[transition.index]!;
    if (!transition.instant || node.context === 'cumulative') {
      dropRuns(registers, step, transition, ({ part }) => isUsedUp(part, node.index) && { kind: 'used-up', by: match });
      continue;
    }
    // A run of one event is found by that event's step, however many others wait.
    for (const { arrival } of match.places) {
      const from = firstEndingAfter(runs, arrival.step - 1);
      for (const { part } of runs.splice(from, firstEndingAfter(runs, arrival.step) - from))
        step.trace?.(node, part, { kind: 'used-up', by: match });
    }
  }
}

/** The matches that a new run makes by taking an accepting transition. */
export function accept(registers: Registers, step: Step, transition: Transition, fresh: Run): Occurrence[] {
  const { node, chain, transitions, usesUp } = registers.automaton;
  const choices = registers.runs.with(transition.index, [fresh]);
  const empty = choices.findIndex((runs) => !runs.length);
  if (empty >= 0) {
    if (chain) step.trace?.(node, fresh.part, { kind: 'lacks', child: transitions[empty]!.on.position });
    return [];
  }
  const matches = matchesOf({ registers, step, transition, fresh, choices, paths: new Paths(registers, step, fresh) });
  if (usesUp) for (const match of matches) endUsedRuns(registers, step, match);
  return matches;
}
