import { defineService } from '../../../sdk/internal.ts';
import { RunRule } from './rule.ts';

export const runOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'run',
    version: '1.0.0',
    summary: 'A shape in consecutive events, as MATCH_RECOGNIZE finds it',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'run',
        place: 'pattern',
        title: 'Run',
        summary: 'Consecutive events fit these places, with no other between them',
        icon: 'M2 7l5 4 5 7 5-8 5-5',
        sentence: 'these come in a row: {$steps}[, all within {within}]',
        attributes: [
          {
            name: 'within',
            type: 'duration',
            summary: 'From its first row to its last takes less than this',
            example: '1h',
          },
          {
            name: 'skip',
            type: 'choice',
            summary: 'The next run begins past the last row of a match, or at the next after its first',
            choices: ['past-last', 'next'],
            default: 'past-last',
          },
        ],
        children: {
          min: 1,
          onlyEvents: true,
          places: [
            { name: 'times', type: 'range', summary: 'How many rows it takes: 3, 2-5, 0-1 or 1+', default: '1' },
          ],
        },
      },
    ],
  },
  start: () => ({ rule: (_tag, setup) => new RunRule(setup) }),
});
