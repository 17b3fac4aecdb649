// An operator with a new tag: <rising of="value" times="3"> occurs when a value has gone up that many times in a row.
import { asNumber, defineService, lastEventOf } from 'tocsin/sdk';

function rule(_tag, { settings, expression }) {
  const { times, within } = settings;
  const of = expression('of');
  const valueOf = (occurrence) => asNumber(of(lastEventOf(occurrence), occurrence.places));

  // All that it remembers is in step.state, which is what lets the broker show it, save it and move it.
  function forgetOld({ state, now }) {
    const [run] = state.waiting;
    while (run.length && now - run[0].begin >= within) run.shift();
    state.deadline = run.length ? run[0].begin + within : Infinity;
  }

  return {
    longestDelay: within,
    accept(step, occurrence) {
      const [run] = step.state.waiting;
      const value = valueOf(occurrence);
      if (value === undefined) return step.explain?.(occurrence, 'its value is no number, so it was skipped');
      if (run.length && value <= valueOf(run.at(-1))) {
        step.explain?.(occurrence, `${value} is no rise, so the count starts again`);
        run.length = 0;
      }
      run.push(occurrence);
      if (run.length > times) run.splice(0, step.occur(run) ? run.length : 1);
      forgetOld(step);
    },
    deadline: forgetOld,
    describe: ({ waiting: [run] }) => `${times + 1 - run.length} more rises`,
  };
}

const tag = {
  name: 'rising',
  place: 'pattern',
  title: 'Rising',
  summary: 'A value goes up several times in a row',
  // SVG path data, stroked on a grid of 24 by 24.
  icon: 'M3 19h5v-5h5V9h5V3M15 6l3-3 3 3',
  sentence: '{of} rises {times:time} in a row on {$children} within {within}',
  attributes: [
    { name: 'of', type: 'expression', summary: 'The value', required: true, example: 'value' },
    { name: 'times', type: 'count', summary: 'How many rises', default: '3' },
    { name: 'within', type: 'duration', summary: 'All of them take less than this', default: '1h' },
  ],
  children: { min: 1, max: 1, onlyEvents: true },
};

export default [
  defineService({
    manifest: {
      kind: 'operator',
      name: 'rising',
      version: '1.0.0',
      summary: tag.summary,
      runtimes: ['node', 'browser'],
      tags: [tag],
    },
    start: () => ({ rule }),
  }),
];
