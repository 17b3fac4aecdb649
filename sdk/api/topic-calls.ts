/** The calls about what may be published on a topic. */
import { z } from 'zod';
import { limit, nothing, type CallSpec } from './call-spec.ts';
import { Advertisement, EventType, Rejection } from './event-shapes.ts';
import { conditional, revised } from './revision.ts';

const byTopic = z.strictObject({ topic: z.string() });

export const TOPIC_CALLS = {
  'types.list': {
    summary: 'The declared event types',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/types' },
    input: nothing,
    output: z.array(EventType.extend(revised)),
  },
  'types.put': {
    summary: "Declares a topic's fields. From then on an event that does not fit is rejected",
    role: 'analyst',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'PUT', path: '/api/types' },
    input: EventType.extend(conditional),
    output: EventType.extend(revised),
  },
  'types.delete': {
    summary: 'Removes a declared type',
    role: 'analyst',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'DELETE', path: '/api/types' },
    input: byTopic.extend(conditional),
    output: byTopic,
  },
  'advertisements.list': {
    summary: 'What sources have said that they publish',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/advertisements' },
    input: nothing,
    output: z.array(Advertisement),
  },
  'advertisements.put': {
    summary: "Advertises a source's topic. Its fields are enforced for that source",
    role: 'operator',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'PUT', path: '/api/advertisements' },
    input: Advertisement,
    output: Advertisement,
  },
  'advertisements.delete': {
    summary: 'Withdraws an advertisement',
    role: 'operator',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'DELETE', path: '/api/advertisements' },
    input: byTopic.extend({ source: z.string() }),
    output: byTopic,
  },
  'rejections.list': {
    summary: 'The events that were rejected last, with the reasons, oldest first',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/rejections' },
    input: z.strictObject({ limit: limit(100, 1000) }),
    output: z.object({ total: z.number(), rejections: z.array(Rejection) }),
  },
} as const satisfies Record<string, CallSpec>;
