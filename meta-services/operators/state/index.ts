import {
  defineService,
  formatDuration,
  type Occurrence,
  type OperatorStep,
  type Rule,
  type RuleSetup,
} from '../../../sdk/internal.ts';

const RAISED = 'raised';

function rule(setup: RuleSetup): Rule {
  const duration = setup.settings.for as number;
  const settle = (setup.settings.settle as number | undefined) ?? 0;
  const when = setup.truth('when')!;
  const until = setup.truth('until');
  const ending = until ? 'until' : 'when';

  function raise(step: OperatorStep, parts: Occurrence[]): void {
    step.occur(parts);
    step.state.waiting[0] = [];
    step.state.memory = RAISED;
  }

  function end(step: OperatorStep, parts: Occurrence[]): void {
    step.state.waiting[0] = [];
    step.state.memory = undefined;
    step.clear(parts);
  }

  function whileRaised(step: OperatorStep, occurrence: Occurrence, ends: boolean): void {
    const { state, now, explain } = step;
    const first = state.waiting[0]![0];
    if (!ends) {
      explain?.(
        occurrence,
        `the state has occurred already and not ended${until ? `: ${setup.whyNot('until', occurrence)}` : ''}`,
      );
      if (first) explain?.(first, `the state did not settle: event ${occurrence.places[0]!.event.ownId} kept it up`);
      state.waiting[0] = [];
      state.deadline = Infinity;
    } else if (settle === 0) {
      explain?.(occurrence, `it ended the state, by ${until ? 'meeting' : 'failing'} \`${ending}\``);
      state.deadline = Infinity;
      end(step, [occurrence]);
    } else if (state.deadline !== Infinity) explain?.(occurrence, 'it came while the state was settling');
    else {
      explain?.(occurrence, `it began the end of the state, which must settle for ${formatDuration(settle)}`);
      state.waiting[0] = [occurrence];
      state.deadline = now + settle;
    }
  }

  return {
    longestDelay: duration,
    shortestDelay: duration,
    readsRetained: true,
    isRaised: (memory) => memory === RAISED,
    accept(step, occurrence) {
      const { state, now, explain } = step;
      const first = state.waiting[0]![0];
      const isRaised = state.memory === RAISED;
      const truth = (isRaised && until ? until : when)(occurrence);
      if (truth === null) {
        const attribute = isRaised ? ending : 'when';
        explain?.(occurrence, `it changed nothing, as the test is unknown: ${setup.whyNot(attribute, occurrence)}`);
        step.skipped(attribute, occurrence);
      } else if (isRaised) whileRaised(step, occurrence, until ? truth : !truth);
      else if (!truth) {
        explain?.(occurrence, setup.whyNot('when', occurrence));
        if (first)
          explain?.(
            first,
            `it did not last ${formatDuration(duration)}: at event ${occurrence.places[0]!.event.ownId}, ${setup.whyNot('when', occurrence)}`,
          );
        state.waiting[0] = [];
        state.deadline = Infinity;
      } else if (first) explain?.(occurrence, `it kept up the state that event ${first.places[0]!.event.ownId} began`);
      else if (duration === 0) raise(step, [occurrence]);
      else {
        explain?.(occurrence, `it began the state, which must last ${formatDuration(duration)}`);
        state.waiting[0] = [occurrence];
        state.deadline = now + duration;
      }
    },
    resume(state, now, downtime) {
      // An event in the pause may have interrupted it.
      if (downtime === undefined && state.deadline !== Infinity)
        state.deadline = now + (state.memory === RAISED ? settle : duration);
    },
    deadline: (step) => (step.state.memory === RAISED ? end : raise)(step, step.state.waiting[0]!),
    describe({ memory, deadline }) {
      if (memory !== RAISED) return `the state to last ${formatDuration(duration)}`;
      if (deadline !== Infinity) return `the state to settle for ${formatDuration(settle)}`;
      return `an event that ${until ? 'meets' : 'fails'} \`${ending}\``;
    },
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
          { name: 'for', type: 'duration', summary: 'How long it must last', default: '0s', min: 0 },
          {
            name: 'until',
            type: 'condition',
            summary: 'What ends it; otherwise, failing `when`',
            example: 'value < 85',
          },
          { name: 'settle', type: 'duration', summary: 'How long its end must last', example: '1m', min: 0 },
        ],
        children: { min: 1, max: 1, onlyEvents: true },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
