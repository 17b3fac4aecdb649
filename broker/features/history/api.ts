/** The calls about the topics whose history is kept on disk. */
import { z } from 'zod';
import { conditional, nothing, revised, type CallSpec } from '../../../sdk/api/index.ts';

export const KeptTopic = z.strictObject({
  topic: z.string().describe('A topic filter'),
  maxAge: z.string().default('7d').describe('A duration'),
  maxBytes: z
    .int()
    .min(1)
    .default(2 ** 30),
});
export type KeptTopic = z.infer<typeof KeptTopic>;

const byTopic = z.strictObject({ topic: z.string() });

export const HISTORY_CALLS = {
  'history.list': {
    summary: 'The topics whose history is kept on disk',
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
  'history.put': {
    summary: "Keeps a topic's history on disk, up to an age and a size",
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'PUT', path: '/api/history' },
    input: KeptTopic.extend(conditional),
    output: KeptTopic.extend(revised),
  },
  'history.delete': {
    summary: "Stops keeping a topic's history, and deletes what was kept",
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
