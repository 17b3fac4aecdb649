import { LATCH_ATTRIBUTES, Latch, defineService, type Rule, type RuleSetup } from '../../../sdk/internal.ts';
import { Sources } from './sources.ts';

function rule(setup: RuleSetup): Rule {
  const latch = new Latch(setup, 'state');
  const tests = { when: setup.truth('when'), until: setup.truth('until') };
  const sources = Sources.neededFor(setup);
  return {
    longestDelay: setup.childDelays.length > 1 ? Infinity : latch.lasts,
    shortestDelay: latch.lasts,
    readsRetained: true,
    isRaised: Boolean,
    accept(step, arrived, _child, isLast) {
      const { state } = step;
      sources?.remember(state, arrived);
      if (!isLast) return;
      const occurrence = sources?.occurrence(step) ?? arrived;
      const attribute = latch.testOf(state);
      const truth = tests[attribute]!(occurrence);
      if (truth === null) {
        step.explain?.(
          arrived,
          () => `it changed nothing, as the test is unknown: ${setup.whyNot(attribute, occurrence)}`,
        );
        // Until each source has been heard, that is no fault of the event.
        if (sources?.areAllHeard(occurrence) ?? true) step.skipped(attribute, occurrence);
        return;
      }
      const before = state.waiting[0]![0];
      latch.hear(step, occurrence, truth);
      if (!before || state.waiting[0]![0] !== before) state.deadline = latch.dueAt(state);
    },
    resume(state, now, downtime) {
      if (downtime !== undefined) return;
      latch.restart(state, now);
      state.deadline = latch.dueAt(state);
    },
    deadline: (step) => latch.pass(step),
    describe: (state) => latch.describe(state) ?? 'an event that makes `when` true',
  };
}

export const stateOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'state',
    version: '1.0.0',
    summary: 'Something becomes true, and stays so',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'state',
        place: 'pattern',
        title: 'State',
        ends: true,
        summary: 'A condition becomes true and lasts. Once, until it has ended',
        // Lucide's toggle-right (ISC licence).
        icon: 'M12 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0M9 5h6a7 7 0 0 1 0 14H9A7 7 0 0 1 9 5z',
        sentence:
          '{when} on {$children}[ for {for}][, and not again until {until}][, riding out dips shorter than {settle}]',
        attributes: [
          { name: 'when', type: 'condition', summary: 'What begins it', required: true, example: 'value > 90' },
          ...LATCH_ATTRIBUTES,
        ],
        children: { min: 1, onlyEvents: true },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
