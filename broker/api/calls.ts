/** The one map of control calls. The console, the HTTP routes and the OpenAPI document all come from it. */
import { z } from 'zod';
import { ACCOUNT_CALLS } from './account-calls.ts';
import { ANALYSIS_CALLS } from './analysis-calls.ts';
import { BROKER_CALLS } from './broker-calls.ts';
import { byId, type CallSpec } from './call-spec.ts';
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
import { SUBSCRIPTION_CALLS } from './subscription-calls.ts';
import { Match } from './subscription-shapes.ts';
import { TABLE_CALLS } from './table-calls.ts';
import { TOPIC_CALLS } from './topic-calls.ts';

export const CALLS = {
  ...BROKER_CALLS,
  ...SUBSCRIPTION_CALLS,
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
    topics: { when: 'expression' },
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
    topics: { id: 'matches' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/stream' },
    input: byId.extend({ after: z.string().optional().describe('The id of the last match seen, as Last-Event-ID') }),
    output: Match,
  },
  'patterns.watch': {
    summary: 'The matches of a subscription that lasts only as long as this stream, and notifies nobody',
    role: 'analyst',
    topics: 'readable',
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
