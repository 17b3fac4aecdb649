/** The kernel's control calls, and the types of all. The console, the HTTP routes and the OpenAPI document come from such specs. */
import { z } from 'zod';
import { Match } from '../../engine/contracts/index.ts';
import { ACCOUNT_CALLS } from './account-calls.ts';
import { BROKER_CALLS } from './broker-calls.ts';
import { byId, type CallSpec } from './call-spec.ts';
import { CLUSTER_CALLS } from './cluster-calls.ts';
import { DELIVERY_CALLS } from './delivery-calls.ts';
import { EVENT_CALLS, eventChoice, eventFormat } from './event-calls.ts';
import { EventDetail } from './event-shapes.ts';
import { LINK_CALLS } from './link-calls.ts';
import { PLUGIN_CALLS } from './plugin-calls.ts';
import { SERVICE_CALLS } from './service-calls.ts';
import { SUBSCRIPTION_CALLS } from './subscription-calls.ts';
import { TOPIC_CALLS } from './topic-calls.ts';

export const KERNEL_CALLS = {
  ...BROKER_CALLS,
  ...SUBSCRIPTION_CALLS,
  ...EVENT_CALLS,
  ...SERVICE_CALLS,
  ...LINK_CALLS,
  ...CLUSTER_CALLS,
  ...PLUGIN_CALLS,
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

/** Makes an interface of a map of specs, so that it can be added to {@link CallSpecs}. */
export type Specs<Map> = { [Name in keyof Map]: Map[Name] };

/** Each feature's `api` adds its own, by declaring this interface again. */
export interface CallSpecs extends Specs<typeof KERNEL_CALLS> {}

type All = CallSpecs & typeof STREAMS;
export type CallName = keyof CallSpecs;
export type StreamName = keyof typeof STREAMS;
/** What a caller gives; what a handler gets, with the defaults filled in; and what comes back. */
export type Input<Name extends keyof All> = z.input<All[Name]['input']>;
export type CheckedInput<Name extends keyof All> = z.output<All[Name]['input']>;
export type Output<Name extends keyof All> = z.output<All[Name]['output']>;
