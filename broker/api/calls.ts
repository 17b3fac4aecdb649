/** The one map of control calls. The console, the HTTP routes and the OpenAPI document all come from it. */
import { z } from 'zod';
import { ACCOUNT_CALLS } from './account-calls.ts';
import { ANALYSIS_CALLS } from './analysis-calls.ts';
import { byId, limit, nothing, type CallSpec } from './call-spec.ts';
import { CONFIGURATION_CALLS } from './configuration-calls.ts';
import { DELIVERY_CALLS } from './delivery-calls.ts';
import { NOTIFICATION_CALLS } from './notification-calls.ts';
import { PLUGIN_CALLS } from './plugin-calls.ts';
import { TABLE_CALLS } from './table-calls.ts';
import { TOPIC_CALLS } from './topic-calls.ts';
import {
  EventDetail,
  EventInfo,
  Explanation,
  Match,
  Metric,
  Principal,
  ProblemShape,
  SERVICE_KINDS,
  ServiceInfo,
  SourceInfo,
  SubscriptionInfo,
  SubscriptionState,
  TopicInfo,
  VocabularyShape,
} from './shapes.ts';

const eventChoice = {
  topic: z.string().default('#').describe('A topic filter'),
  when: z.string().optional().describe('A condition'),
};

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

  'sources.list': {
    summary: 'Sources, with their topics, rates and observed fields',
    role: 'operator',
    http: { method: 'GET', path: '/api/sources' },
    input: nothing,
    output: z.array(SourceInfo),
  },
  'topics.list': {
    summary: 'Topics, with their rates and last values',
    role: 'operator',
    http: { method: 'GET', path: '/api/topics' },
    input: z.strictObject({
      topic: eventChoice.topic,
      search: z.string().default('').describe('Only those with this text in them, in any letter case'),
      limit: z.int().min(1).optional().describe('Only the first so many, by name'),
      fields: z.boolean().default(false).describe('Also the observed fields'),
    }),
    output: z.array(TopicInfo),
  },
  'events.list': {
    summary: 'The newest events in history that fit, oldest first',
    role: 'operator',
    http: { method: 'GET', path: '/api/events' },
    input: z.strictObject({
      ...eventChoice,
      source: z.string().optional(),
      after: z.int().optional().describe('Only those with a higher sequence number'),
      before: z.int().optional().describe('Only those with a lower sequence number'),
      limit: limit(100, 1000),
    }),
    output: z.object({
      events: z.array(EventInfo),
      more: z.boolean().describe('Older ones that fit were left out'),
      newest: z.number().describe('The highest sequence number so far, to give as `after` next time'),
    }),
  },
  'events.get': {
    summary: 'One event from history, whole',
    role: 'operator',
    http: { method: 'GET', path: '/api/events/{sequence}' },
    input: z.strictObject({ sequence: z.int() }),
    output: EventDetail,
  },
  'events.publish': {
    summary: 'Publishes a body given as text',
    role: 'operator',
    http: { method: 'POST', path: '/api/events' },
    input: z.strictObject({ topic: z.string(), body: z.string(), contentType: z.string().optional() }),
    output: z.object({ ids: z.array(z.string()) }),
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

  'services.list': {
    summary: 'Every meta-service, with its state',
    role: 'operator',
    http: { method: 'GET', path: '/api/services' },
    input: nothing,
    output: z.array(ServiceInfo),
  },
  'services.start': {
    summary: 'Starts a meta-service, and those that it depends on',
    role: 'admin',
    changes: true,
    http: { method: 'POST', path: '/api/services/{id}/start' },
    input: byId,
    output: ServiceInfo,
  },
  'services.stop': {
    summary: 'Stops a meta-service. If that would break something running, it is refused unless forced',
    role: 'admin',
    changes: true,
    http: { method: 'POST', path: '/api/services/{id}/stop' },
    input: byId.extend({ force: z.boolean().default(false) }),
    output: ServiceInfo,
  },
  'services.activate': {
    summary: 'Puts another filter or detector in charge',
    role: 'admin',
    changes: true,
    http: { method: 'PUT', path: '/api/services/active/{kind}' },
    input: byId.extend({ kind: z.enum(SERVICE_KINDS) }),
    output: ServiceInfo,
  },

  ...ANALYSIS_CALLS,
  ...NOTIFICATION_CALLS,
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
      format: z.string().optional().describe('Bodies as `json` or `xml`, whatever they were published as'),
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
