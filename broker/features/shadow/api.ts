/** The calls that try another filter or detector beside the one in charge. */
import { z } from 'zod';
import { count, time } from '../../../engine/contracts/shape-parts.ts';
import { Match, byId, nothing, type CallSpec } from '../../../sdk/api/index.ts';

export const ShadowReport = z.object({
  candidate: z.string(),
  active: z.string(),
  since: time,
  events: count,
  milliseconds: z.object({ active: count, candidate: count }).describe('What each has spent on those events'),
  matches: z.object({ same: count, onlyActive: count, onlyCandidate: count }),
  differences: z.array(z.object({ only: z.enum(['active', 'candidate']), match: Match })).describe('The first few'),
  error: z.string().optional().describe('Why it ended by itself'),
  caveat: z.string().optional().describe('How it differs from the real detection'),
});
export type ShadowReport = z.infer<typeof ShadowReport>;

export const SHADOW_CALLS = {
  'shadow.start': {
    summary: 'Gives a filter or a detector the live events, and compares it with the active one. It notifies nobody',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'PUT', path: '/api/shadow' },
    input: byId,
    output: ShadowReport,
  },
  'shadow.report': {
    summary: "The shadow run's cost, and any difference in its matches",
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/shadow' },
    input: nothing,
    output: ShadowReport,
  },
  'shadow.stop': {
    summary: 'Ends the shadow run',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'DELETE', path: '/api/shadow' },
    input: nothing,
    output: ShadowReport,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof SHADOW_CALLS> {}
}
