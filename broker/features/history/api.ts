/** The calls about how much history is kept. */
import { z } from 'zod';
import { conditional, nothing, revised, type CallSpec } from '../../../sdk/api/index.ts';

export const KeptTopic = z.strictObject({
  topic: z.string().describe('A topic filter'),
  maxAge: z.string().default('7d').describe('A duration. With 0s, none is kept'),
  maxBytes: z
    .int()
    .min(1)
    .default(2 ** 30)
    .describe('On disk, compressed'),
});
export type KeptTopic = z.infer<typeof KeptTopic>;

const byTopic = z.strictObject({ topic: z.string() });

export const HISTORY_CALLS = {
  'history.list': {
    summary: 'The topics whose history has a rule of its own',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/history' },
    input: nothing,
    output: z.array(
      KeptTopic.extend({
        ...revised,
        count: z.number().optional().describe('For those who may read every topic'),
        bytes: z.number().optional(),
      }),
    ),
  },
  'history.usage': {
    summary: 'How much history there is of the topics that have no rule',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/history/usage' },
    input: nothing,
    output: z.object({
      count: z.number(),
      bytes: z.number(),
      maxBytes: z.number().describe('The limit `historyBytes`, or less on a small disk'),
      maxAge: z.number().describe('Milliseconds'),
      oldest: z.string().optional().describe('When the oldest event came'),
      skipped: z.number().describe('Events left out since the start, because the disk was too slow or full'),
    }),
  },
  'history.put': {
    summary: "Gives a topic's history an age and a size of its own",
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'PUT', path: '/api/history' },
    input: KeptTopic.extend(conditional),
    output: KeptTopic.extend(revised),
  },
  'history.delete': {
    summary: "Removes a topic's rule, so that it is kept as the others are",
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'DELETE', path: '/api/history' },
    input: byTopic.extend(conditional),
    output: byTopic,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof HISTORY_CALLS> {}
}
