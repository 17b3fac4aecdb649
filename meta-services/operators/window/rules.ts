/** The three ways in which a window is tested. */
import { Latch, formatDuration, formatTime, passes } from '../../../sdk/internal.ts';
import type { NodeState, Occurrence, OperatorStep, Rule, RuleSetup } from '../../../sdk/internal.ts';
import { Contents, countOf } from './contents.ts';
import { reachOf, testsOf } from './reach.ts';

const LONGEST_MONTH = 32 * 86_400_000;

/** Unlike that of a state, a window's test that is unknown counts as false. */
function testOf(setup: RuleSetup, latch: Latch): (state: NodeState, occurrence: Occurrence) => boolean {
  const [when, until] = [setup.condition('when'), setup.condition('until')];
  return (state, occurrence) => passes(latch.testOf(state) === 'when' ? when : until, occurrence);
}

export function atEachEvent(setup: RuleSetup): Rule {
  const [contents, reach, latch] = [new Contents(setup), reachOf(setup), new Latch(setup, 'window')];
  const test = testOf(setup, latch);
  const emptiesAt = ({ held }: NodeState): number => (held ? reach.leaves(held[held.length - 1]!.end) : Infinity);
  const schedule = (state: NodeState): void => void (state.deadline = Math.min(emptiesAt(state), latch.dueAt(state)));
  return {
    longestDelay: latch.lasts,
    shortestDelay: latch.lasts,
    isRaised: Boolean,
    migrate: (state) => contents.migrate(state),
    accept(step, arrived, _child, isLast) {
      const { state } = step;
      contents.add(state, arrived, isLast);
      if (!isLast) return;
      contents.keep(state, reach.at(state.samples!, step.now));
      if (reach.isFull(state.samples!)) {
        const occurrence = contents.occurrence(step);
        const holds = test(state, occurrence);
        if (holds && state.memory && setup.settings.again) step.occur([occurrence]);
        else latch.hear(step, occurrence, holds);
      } else step.explain?.(arrived, `the window has ${countOf(state)}, and is tested once it is full`);
      schedule(state);
    },
    deadline(step) {
      const { state, now } = step;
      // An edit of its children leaves a raised window with no events.
      if (emptiesAt(state) <= now || (!state.held && latch.dueAt(state) === Infinity)) {
        latch.lapse(step, { ...contents.occurrence(step), reads: [] });
        contents.keep(state, undefined);
      }
      if (latch.dueAt(state) <= now) latch.pass(step);
      schedule(state);
    },
    resume(state, now, downtime) {
      if (downtime !== undefined) return;
      latch.restart(state, now);
      schedule(state);
    },
    describe: (state) => `${latch.describe(state) ?? 'the test to turn true'}, over ${countOf(state)}`,
  };
}

export function atIntervals(setup: RuleSetup): Rule {
  const [contents, reach, latch] = [new Contents(setup), reachOf(setup), new Latch(setup, 'window')];
  const [test, testAfter] = [testOf(setup, latch), testsOf(setup)];
  const { over } = setup.settings;

  function schedule(state: NodeState, now: number): void {
    state.deadline = Math.min(state.samples ? testAfter(now) : Infinity, latch.dueAt(state));
  }

  function runTest(step: OperatorStep): void {
    const { state, now } = step;
    contents.keep(state, state.samples && reach.before(state.samples, now));
    const occurrence = contents.occurrence(step);
    const holds = test(state, occurrence);
    if (latch.isSet) return latch.hear(step, occurrence, holds);
    if (holds) step.occur([occurrence]);
    else {
      step.explain?.(occurrence, () => setup.whyNot('when', occurrence));
      if (state.memory) step.clear([occurrence]);
    }
    state.memory = (holds && setup.reportsCleared) || undefined;
  }

  return {
    longestDelay: (typeof over === 'number' ? over : LONGEST_MONTH) + latch.lasts,
    shortestDelay: latch.lasts,
    isRaised: Boolean,
    migrate: (state) => contents.migrate(state),
    accept(step, arrived, _child, isLast) {
      const { state, now } = step;
      contents.add(state, arrived, isLast);
      if (!isLast) return;
      contents.keep(state, reach.at(state.samples!, now));
      state.deadline = Math.min(state.deadline, testAfter(now));
      step.explain?.(arrived, () => `it joined the window, which is next tested at ${formatTime(testAfter(now))}`);
    },
    deadline(step) {
      const { state, now } = step;
      // The test goes first, so that `for` does not pass at the very test that is false.
      if (latch.dueAt(state) > now || (state.samples && testAfter(now - 1) === now)) runTest(step);
      if (latch.dueAt(state) <= now) latch.pass(step);
      schedule(state, now);
    },
    resume(state, now, downtime) {
      if (downtime !== undefined) return;
      // A test that fell in a pause would report on events that it did not see.
      latch.restart(state, now);
      schedule(state, now);
    },
    describe: (state) =>
      (latch.isSet && latch.describe(state)) || (state.samples ? `the next test, over ${countOf(state)}` : 'an event'),
  };
}

export function atSessionEnd(setup: RuleSetup): Rule {
  const [contents, when] = [new Contents(setup), setup.condition('when')];
  const gap = setup.settings.gap as number;
  return {
    longestDelay: gap,
    shortestDelay: gap,
    clears: false,
    accept({ state, now, explain }, arrived, _child, isLast) {
      contents.add(state, arrived, isLast);
      state.deadline = now + gap;
      if (isLast)
        explain?.(arrived, `it made ${countOf(state)} in a session, which ends after ${formatDuration(gap)} with none`);
    },
    deadline(step) {
      const occurrence = contents.occurrence(step);
      if (passes(when, occurrence)) step.occur([occurrence]);
      else step.explain?.(occurrence, () => `the session ended, and ${setup.whyNot('when', occurrence)}`);
      contents.keep(step.state, undefined);
    },
    resume(state, _now, downtime) {
      if (downtime !== undefined) return;
      // It may have gone on, or ended and begun again, in the pause.
      contents.keep(state, undefined);
      state.deadline = Infinity;
    },
    describe: (state) => `${formatDuration(gap)} with no event, to end a session of ${countOf(state)}`,
  };
}
