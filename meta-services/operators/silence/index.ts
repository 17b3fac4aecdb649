import {
  InputError,
  defineService,
  formatDuration,
  type NodeState,
  type Rule,
  type RuleSetup,
} from '../../../sdk/internal.ts';

/** An expected key is remembered even when all is quiet, so that a restart does not raise its alert again. */
type Memory = { expected?: true; alerted?: true; retired?: true };

const memoryOf = (state: NodeState): Memory => (state.memory as Memory | undefined) ?? {};

function setAlerted(state: NodeState, alerted: boolean): void {
  const { expected } = memoryOf(state);
  state.memory = alerted || expected ? { ...(expected && { expected }), ...(alerted && { alerted }) } : undefined;
}

function rule(setup: RuleSetup): Rule {
  const { settings, childDelays, keyed, reportsCleared } = setup;
  const duration = settings.for as number;
  if (settings.expect && !keyed)
    throw new InputError('expect lists keys, and this subscription has none. Add by="..." to it.');
  return {
    longestDelay: duration + childDelays[0]!,
    shortestDelay: duration,
    opening: { most: 1, lasts: duration, isDue: true, replaces: true },
    get startKeys() {
      return keyed ? setup.keys('expect') : [null];
    },
    start(state, now) {
      state.deadline = now + duration;
      state.memory = { expected: true };
    },
    review(state, now, isExpected) {
      const memory = memoryOf(state);
      if (isExpected === !!memory.expected) return false;
      state.memory = { ...memory, [isExpected ? 'expected' : 'retired']: true };
      if (!isExpected) state.deadline = now;
      return true;
    },
    accept(step, occurrence) {
      const { state, now, explain } = step;
      const last = state.waiting[0]![0];
      if (last) explain?.(last, `another came in less than ${formatDuration(duration)}`);
      explain?.(occurrence, `it started a wait for ${formatDuration(duration)} of silence`);
      if (memoryOf(state).alerted) {
        setAlerted(state, false);
        step.clear([occurrence]);
      }
      state.waiting[0] = [occurrence];
      state.deadline = now + duration;
    },
    deadline(step) {
      const { state } = step;
      const { retired, alerted } = memoryOf(state);
      // A key that is taken off the list is not waited for any more, unless it is heard again.
      if (retired && alerted) step.clear([]);
      if (retired) state.memory = undefined;
      else setAlerted(state, step.occur(state.waiting[0]!) && reportsCleared);
      state.waiting[0] = [];
    },
    resume(state, now, downtime) {
      if (state.deadline !== Infinity)
        state.deadline = downtime === undefined ? now + duration : state.deadline + downtime;
    },
    isRaised: (memory) => (memory as Memory | undefined)?.alerted ?? false,
    describe: ({ deadline }) =>
      deadline === Infinity ? 'its child to be heard again' : `${formatDuration(duration)} of silence`,
  };
}

export const silenceOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'silence',
    version: '1.0.0',
    summary: 'Something stops happening',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'silence',
        place: 'pattern',
        title: 'Silence',
        ends: true,
        summary: 'Its child has not occurred for this long. Once, until the child occurs again',
        // Lucide's volume-x (ISC licence).
        icon: 'M11 4.702a.7.7 0 0 0-1.203-.498L6.413 7.587A1.4 1.4 0 0 1 5.416 8H3a1 1 0 0 0-1 1v6a1 1 0 0 0 1 1h2.416a1.4 1.4 0 0 1 .997.413l3.383 3.384A.7.7 0 0 0 11 19.298zM16.5 14.5l5-5M16.5 9.5l5 5',
        sentence: 'no {$children} arrives for {for}',
        nestedSentence: '{$children} does not happen for {for}',
        attributes: [
          { name: 'for', type: 'duration', summary: 'How long', required: true, example: '30s' },
          {
            name: 'expect',
            type: 'key-list',
            summary: 'Keys whose silence counts even if they were never heard: words, a JSON list, or table:NAME',
          },
        ],
        children: { min: 1, max: 1 },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => rule(setup) }),
});
