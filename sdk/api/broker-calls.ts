/** The calls about the broker as a whole, sign-ins to it, and the language that it speaks. */
import { z } from 'zod';
import { Match } from '../../engine/contracts/index.ts';
import { Principal } from './account-shapes.ts';
import { nothing, type CallSpec } from './call-spec.ts';
import { Metric } from './service-shapes.ts';
import { VocabularyShape } from './subscription-shapes.ts';

export const BROKER_CALLS = {
  'broker.info': {
    summary: 'The broker, and who is calling',
    role: 'operator',
    topics: 'none',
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
    summary: 'Every counter, gauge and histogram',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/metrics' },
    input: nothing,
    output: z.array(Metric),
  },
  'broker.pulse': {
    summary: 'Events and matches a second over the last ten minutes, and the newest matches',
    role: 'operator',
    topics: 'readable',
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
    summary: 'Makes a token for the caller that lasts a day from its last use, or until a single broker stops',
    role: 'operator',
    topics: 'none',
    http: { method: 'POST', path: '/api/sign-ins' },
    input: nothing,
    output: z.object({ token: z.string() }),
  },
  'sign-ins.delete': {
    summary: 'Ends such a token. Any other is left as it is',
    role: 'operator',
    topics: 'none',
    http: { method: 'POST', path: '/api/sign-ins/end' },
    input: z.strictObject({ token: z.string() }),
    output: nothing,
  },
  'language.vocabulary': {
    summary: 'The words that subscriptions may use, with those that meta-services bring',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/vocabulary' },
    input: nothing,
    output: VocabularyShape,
  },
  'language.schema': {
    summary: 'The language as an XML Schema, with the tags of the running meta-services',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/schema.xsd', textAnswer: { field: 'xml', contentType: 'application/xml' } },
    input: nothing,
    output: z.object({ xml: z.string() }),
  },
} as const satisfies Record<string, CallSpec>;
