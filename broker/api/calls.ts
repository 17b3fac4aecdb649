/** The one map of control calls. The console, the HTTP routes and the OpenAPI document all come from it. */
import { z } from 'zod';
import { ACCOUNT_CALLS } from './account-calls.ts';
import { Principal } from './account-shapes.ts';
import { ANALYSIS_CALLS } from './analysis-calls.ts';
import { byId, limit, nothing, type CallSpec } from './call-spec.ts';
import { CLUSTER_CALLS } from './cluster-calls.ts';
import { CONFIGURATION_CALLS } from './configuration-calls.ts';
import { DELIVERY_CALLS } from './delivery-calls.ts';
import { EVENT_CALLS, eventChoice, eventFormat } from './event-calls.ts';
import { EventDetail } from './event-shapes.ts';
import { LINK_CALLS } from './link-calls.ts';
import { NOTIFICATION_CALLS } from './notification-calls.ts';
import { PLUGIN_CALLS } from './plugin-calls.ts';
import { PROXY_CALLS } from './proxy-calls.ts';
import { SERVICE_CALLS } from './service-calls.ts';
import { Metric } from './service-shapes.ts';
import {
  Explanation,
  Match,
  ProblemShape,
  SubscriptionInfo,
  SubscriptionState,
  VocabularyShape,
} from './subscription-shapes.ts';
import { TABLE_CALLS } from './table-calls.ts';
import { TOPIC_CALLS } from './topic-calls.ts';

export const CALLS = {
  'broker.info': {
    summary: 'The broker, and who is calling',
    role: 'operator',
    http: { method: 'GET', path: '/api/broker' },
    input: nothing,
    output: z.object({
      version: z.string(),
      now: z.string(),
      started: z.string(),
      ports: z.record(z.string(), z.number()),
      principal: Principal,
    }),
  },
  'broker.metrics': {
    summary: 'Every counter and gauge',
    role: 'operator',
    http: { method: 'GET', path: '/api/metrics' },
    input: nothing,
    output: z.array(Metric),
  },
  'broker.pulse': {
    summary: 'Events and matches a second over the last ten minutes, and the newest matches',
    role: 'operator',
    http: { method: 'GET', path: '/api/pulse' },
    input: nothing,
    output: z.object({
      times: z.array(z.number()).describe('Epoch milliseconds'),
      events: z.array(z.number()),
      matches: z.array(z.number()),
      matchCount: z.number().describe('Since the start'),
      recent: z
        .array(Match.omit({ events: true }).extend({ simulated: z.boolean() }))
        .describe('Newest first: a few of each subscription'),
    }),
  },
  'sign-ins.create': {
    summary: 'Makes a token for the caller that lasts a day from its last use, or until the broker stops',
    role: 'operator',
    http: { method: 'POST', path: '/api/sign-ins' },
    input: nothing,
    output: z.object({ token: z.string() }),
  },
  'sign-ins.delete': {
    summary: 'Ends such a token. Any other is left as it is',
    role: 'operator',
    http: { method: 'POST', path: '/api/sign-ins/end' },
    input: z.strictObject({ token: z.string() }),
    output: nothing,
  },
  'language.vocabulary': {
    summary: 'The words that subscriptions may use, with those that meta-services bring',
    role: 'operator',
    http: { method: 'GET', path: '/api/vocabulary' },
    input: nothing,
    output: VocabularyShape,
  },
  'language.schema': {
    summary: 'The language as an XML Schema, with the tags of the running meta-services',
    role: 'operator',
    http: { method: 'GET', path: '/api/schema.xsd', textAnswer: { field: 'xml', contentType: 'application/xml' } },
    input: nothing,
    output: z.object({ xml: z.string() }),
  },

  'subscriptions.list': {
    summary: 'All subscriptions',
    role: 'operator',
    http: { method: 'GET', path: '/api/subscriptions' },
    input: nothing,
    output: z.array(SubscriptionInfo),
  },
  'subscriptions.get': {
    summary: 'A subscription as XML',
    role: 'operator',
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
    changes: true,
    http: { method: 'PUT', path: '/api/subscriptions/{id}', textBody: 'text', createdWhen: 'created' },
    input: byId.extend({
      text: z.string(),
      paused: z.boolean().optional().describe('If left out, a new one runs and a stored one stays as it is'),
    }),
    output: SubscriptionInfo.extend({ created: z.boolean(), warnings: z.array(ProblemShape) }),
  },
  'subscriptions.delete': {
    summary: 'Removes a subscription, with all that waits in it',
    role: 'analyst',
    changes: true,
    http: { method: 'DELETE', path: '/api/subscriptions/{id}' },
    input: byId,
    output: byId,
  },
  'subscriptions.pause': {
    summary: 'Switches a subscription off. What waits is kept',
    role: 'analyst',
    changes: true,
    http: { method: 'POST', path: '/api/subscriptions/{id}/pause' },
    input: byId,
    output: SubscriptionInfo,
  },
  'subscriptions.resume': {
    summary: 'Switches a subscription on',
    role: 'analyst',
    changes: true,
    http: { method: 'POST', path: '/api/subscriptions/{id}/resume' },
    input: byId,
    output: SubscriptionInfo,
  },
  'subscriptions.state': {
    summary: 'The tree, with what waits at each node',
    role: 'operator',
    http: { method: 'GET', path: '/api/subscriptions/{id}/state' },
    input: byId.extend({ key: z.string().optional().describe('Only this key'), keys: limit(20, 1000) }),
    output: SubscriptionState,
  },
  'subscriptions.why': {
    summary: 'What became of an event in history at each node, and why; or which event filled which place of a match',
    role: 'operator',
    http: { method: 'GET', path: '/api/subscriptions/{id}/why' },
    input: byId.extend({
      event: z.string().optional().describe('The id of an event, or of a match'),
      match: z.string().optional().describe('The same'),
      sequence: z.int().optional().describe('In place of an id, which two events may share'),
    }),
    output: Explanation,
  },
  'subscriptions.matches': {
    summary: 'The newest matches, oldest first',
    role: 'operator',
    http: { method: 'GET', path: '/api/subscriptions/{id}/matches' },
    input: byId.extend({ limit: limit(50, 1000) }),
    output: z.object({ matches: z.array(Match) }),
  },
  'subscriptions.pull': {
    summary: 'Leases the oldest matches that are not acknowledged and not out on lease',
    role: 'operator',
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
    http: { method: 'POST', path: '/api/subscriptions/{id}/ack' },
    input: byId.extend({ ids: z.array(z.string()) }),
    output: z.object({ acknowledged: z.number() }),
  },

  ...EVENT_CALLS,
  ...SERVICE_CALLS,
  ...ANALYSIS_CALLS,
  ...NOTIFICATION_CALLS,
  ...LINK_CALLS,
  ...CLUSTER_CALLS,
  ...PROXY_CALLS,
  ...PLUGIN_CALLS,
  ...CONFIGURATION_CALLS,
  ...TABLE_CALLS,
  ...TOPIC_CALLS,
  ...DELIVERY_CALLS,
  ...ACCOUNT_CALLS,
} as const satisfies Record<string, CallSpec>;

export const STREAMS = {
  'events.watch': {
    summary: 'Events as they are published',
    role: 'operator',
    http: { method: 'GET', path: '/api/stream' },
    input: z.strictObject({
      ...eventChoice,
      last: z.boolean().default(false).describe("First, each topic's last value"),
      format: eventFormat,
    }),
    output: EventDetail,
  },
  'subscriptions.stream': {
    summary: "A subscription's matches as they happen",
    role: 'operator',
    http: { method: 'GET', path: '/api/subscriptions/{id}/stream' },
    input: byId.extend({ after: z.string().optional().describe('The id of the last match seen, as Last-Event-ID') }),
    output: Match,
  },
  'patterns.watch': {
    summary: 'The matches of a subscription that lasts only as long as this stream, and notifies nobody',
    role: 'analyst',
    http: { method: 'POST', path: '/api/watch', textBody: 'text' },
    input: z.strictObject({ text: z.string() }),
    output: Match,
  },
} as const satisfies Record<string, CallSpec>;

type Specs = typeof CALLS & typeof STREAMS;
export type CallName = keyof typeof CALLS;
export type StreamName = keyof typeof STREAMS;
/** What a caller gives; what a handler gets, with the defaults filled in; and what comes back. */
export type Input<Name extends keyof Specs> = z.input<Specs[Name]['input']>;
export type CheckedInput<Name extends keyof Specs> = z.output<Specs[Name]['input']>;
export type Output<Name extends keyof Specs> = z.output<Specs[Name]['output']>;
