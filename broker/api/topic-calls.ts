/** The calls about what may be published on a topic, and what is kept of it. */
import { z } from 'zod';
import { limit, nothing, type CallSpec } from './call-spec.ts';
import { Advertisement, EventType, KeptTopic, Rejection } from './event-shapes.ts';

const byTopic = z.strictObject({ topic: z.string() });

export const TOPIC_CALLS = {
  'types.list': {
    summary: 'The declared event types',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/types' },
    input: nothing,
    output: z.array(EventType),
  },
  'types.put': {
    summary: "Declares a topic's fields. From then on an event that does not fit is rejected",
    role: 'analyst',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'PUT', path: '/api/types' },
    input: EventType,
    output: EventType,
  },
  'types.delete': {
    summary: 'Removes a declared type',
    role: 'analyst',
    topics: { topic: 'declaration' },
    changes: true,
    http: { method: 'DELETE', path: '/api/types' },
    input: byTopic,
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
  'history.list': {
    summary: 'The topics whose history is kept on disk',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/history' },
    input: nothing,
    output: z.array(
      KeptTopic.extend({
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
    http: { method: 'PUT', path: '/api/history' },
    input: KeptTopic,
    output: KeptTopic,
  },
  'history.delete': {
    summary: "Stops keeping a topic's history, and deletes what was kept",
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'DELETE', path: '/api/history' },
    input: byTopic,
    output: byTopic,
  },
} as const satisfies Record<string, CallSpec>;
