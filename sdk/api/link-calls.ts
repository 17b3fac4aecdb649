/** The calls about what the broker is linked to. */
import { z } from 'zod';
import { nothing, type CallSpec } from './call-spec.ts';

export const LinkPeer = z.object({
  name: z.string(),
  kind: z.string().describe('What is at the far end, such as `tocsin`, `mqtt` or `udp`'),
  address: z.string().describe('Without any credentials'),
  state: z.enum(['up', 'down', 'connecting']),
  error: z.string().optional().describe('Why it is down'),
  sent: z.number(),
  received: z.number(),
  waiting: z.number().describe('Events that are stored for it'),
  dropped: z.number().optional().describe('Events for it that were given up: refused for good, or one too many'),
  lastDrop: z.string().optional().describe('Why the last of those was'),
  spared: z.number().optional().describe('Events that were not sent, since nobody beyond it wants them'),
  carries: z.array(z.string()).describe('The first few of the topics and rules that cross it, in words'),
  beyond: z.array(z.string()).optional().describe('The brokers that are reached through it'),
});
export type LinkPeer = z.infer<typeof LinkPeer>;

export const LINK_CALLS = {
  'links.list': {
    summary: 'The far ends of all running links',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/links' },
    input: nothing,
    output: z.array(LinkPeer.extend({ service: z.string() })),
  },
} as const satisfies Record<string, CallSpec>;
