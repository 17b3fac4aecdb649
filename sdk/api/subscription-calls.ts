/** The calls that store subscriptions, look into them, and take their matches. */
import { z } from 'zod';
import { Match } from '../../engine/contracts/index.ts';
import { byId, limit, nothing, type CallSpec } from './call-spec.ts';
import { conditional } from './revision.ts';
import { ProblemShape, SubscriptionInfo, SubscriptionState } from './subscription-shapes.ts';

export const SUBSCRIPTION_CALLS = {
  'subscriptions.list': {
    summary: 'All subscriptions',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/subscriptions' },
    input: nothing,
    output: z.array(SubscriptionInfo),
  },
  'subscriptions.get': {
    summary: 'A subscription as XML',
    role: 'operator',
    topics: { id: 'subscription' },
    http: {
      method: 'GET',
      path: '/api/subscriptions/{id}',
      textAnswer: { field: 'xml', contentType: 'application/xml' },
    },
    input: byId,
    output: SubscriptionInfo.extend({ xml: z.string() }),
  },
  'subscriptions.check': {
    summary: 'Checks XML or shorthand without storing it',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/check', textBody: 'text' },
    input: z.strictObject({ text: z.string(), id: z.string().optional() }),
    output: z.object({
      problems: z.array(ProblemShape),
      drops: z.array(z.string()).describe('What waits in the stored subscription of that id, and would be dropped'),
    }),
  },
  'subscriptions.put': {
    summary: 'Stores a subscription, given as XML or shorthand',
    role: 'analyst',
    topics: { id: 'subscriptionId' },
    changes: true,
    http: { method: 'PUT', path: '/api/subscriptions/{id}', textBody: 'text', createdWhen: 'created' },
    input: byId.extend({
      ...conditional,
      text: z.string(),
      paused: z.boolean().optional().describe('If left out, a new one runs and a stored one stays as it is'),
      from: z
        .string()
        .optional()
        .describe('Warms it up on history from this time, or from so long ago, sending nothing'),
    }),
    output: SubscriptionInfo.extend({
      created: z.boolean(),
      warnings: z.array(ProblemShape),
      warmed: z
        .object({
          from: z.string().describe('Later than was asked, if history is whole only since then'),
          events: z.number(),
          matches: z.number().describe('None of them was sent'),
          notes: z.array(z.string()),
        })
        .optional(),
    }),
  },
  'subscriptions.delete': {
    summary: 'Removes a subscription, with all that waits in it',
    role: 'analyst',
    topics: { id: 'changedSubscription' },
    changes: true,
    http: { method: 'DELETE', path: '/api/subscriptions/{id}' },
    input: byId.extend(conditional),
    output: byId,
  },
  'subscriptions.pause': {
    summary: 'Switches a subscription off. What waits is kept',
    role: 'analyst',
    topics: { id: 'changedSubscription' },
    changes: true,
    http: { method: 'POST', path: '/api/subscriptions/{id}/pause' },
    input: byId,
    output: SubscriptionInfo,
  },
  'subscriptions.resume': {
    summary: 'Switches a subscription on',
    role: 'analyst',
    topics: { id: 'changedSubscription' },
    changes: true,
    http: { method: 'POST', path: '/api/subscriptions/{id}/resume' },
    input: byId,
    output: SubscriptionInfo,
  },
  'subscriptions.state': {
    summary: 'The tree, with what waits at each node',
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/state' },
    input: byId.extend({ key: z.string().optional().describe('Only this key'), keys: limit(20, 1000) }),
    output: SubscriptionState,
  },
  'subscriptions.matches': {
    summary: 'The newest matches, oldest first',
    role: 'operator',
    topics: { id: 'matches' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/matches' },
    input: byId.extend({ limit: limit(50, 1000) }),
    output: z.object({ matches: z.array(Match) }),
  },
  'subscriptions.pull': {
    summary: 'Leases the oldest matches that are not acknowledged and not out on lease',
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'POST', path: '/api/subscriptions/{id}/pull' },
    input: byId.extend({
      max: limit(100, 10_000),
      wait: z.number().min(0).max(300).default(0).describe('Seconds to wait if there are none'),
      lease: z.number().min(0.001).max(86_400).optional().describe('Seconds until they come again'),
    }),
    output: z.object({ matches: z.array(Match) }),
  },
  'subscriptions.ack': {
    summary: 'Acknowledges pulled matches',
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'POST', path: '/api/subscriptions/{id}/ack' },
    input: byId.extend({ ids: z.array(z.string()) }),
    output: z.object({ acknowledged: z.number() }),
  },
} as const satisfies Record<string, CallSpec>;
