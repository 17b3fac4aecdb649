/** The calls that look at events, and at the topics and sources that they come on and from. */
import { z } from 'zod';
import { limit, nothing, type CallSpec } from './call-spec.ts';
import { EventDetail, AsSent, SourceInfo, TopicInfo, TopicRow, TopicSummary, PublishingWay } from './event-shapes.ts';

export const eventChoice = {
  topic: z.string().default('#').describe('A topic filter'),
  when: z.string().optional().describe('A condition'),
};
export const eventFormat = z.string().optional().describe('Bodies as `json` or `xml`, whatever they were published as');
const source = z.string().optional();
const after = z.int().optional().describe('Only those with a higher sequence number');
const newest = z.number().describe('The highest sequence number so far, to give as `after` next time');
const moment = (what: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .optional()
    .describe(`Only those ${what} this time: ISO 8601, an epoch number, or how long ago, such as 2h`);
const range = {
  after,
  before: z.int().optional().describe('Only those with a lower sequence number'),
  from: moment('at or after'),
  to: moment('before'),
  seconds: z.number().min(0).max(300).default(10).describe('After so long it answers with what it has'),
};
const searched = {
  more: z.boolean().describe('It stopped before the end of the range'),
  newest,
  forgotten: z.number().describe('Up to this sequence number, some events on these topics are no longer kept'),
  notes: z.array(z.string()).describe('What the answer lacks, in words'),
};
const search = z.string().default('').describe('Only those with this text in them, in any letter case');
const branches = z.array(z.string()).max(10_000).default([]);

/** An event of a list, which has its body only if that was asked for and is small enough. */
export const ListedEvent = EventDetail.partial({ headers: true, data: true, body: true, bodyEncoding: true });
export type ListedEvent = z.infer<typeof ListedEvent>;

export const EVENT_CALLS = {
  'sources.list': {
    summary: 'Sources, with their topics, rates and observed fields',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/sources' },
    input: nothing,
    output: z.array(SourceInfo),
  },
  'topics.list': {
    summary: 'Topics, with their rates and last values',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/topics' },
    input: z.strictObject({
      topic: eventChoice.topic,
      search,
      limit: z.int().min(1).optional().describe('Only the first so many'),
      order: z.enum(['name', 'rate']).default('name'),
      fields: z.boolean().default(false).describe('Also the observed fields'),
    }),
    output: z.array(TopicInfo),
  },
  'topics.tree': {
    summary: 'Some rows of the tree of topics',
    role: 'operator',
    topics: 'readable',
    http: { method: 'POST', path: '/api/topics/tree' },
    input: z.strictObject({
      search,
      bySource: z.boolean().default(false).describe('With the sources as its first level'),
      opened: branches,
      closed: branches,
      offset: z.int().min(0).default(0),
      limit: limit(100, 1000),
    }),
    output: z.object({
      rows: z.array(TopicRow),
      offset: z.number(),
      rowCount: z.number(),
      topicCount: z.number(),
      rate: z.number(),
    }),
  },
  'topics.summary': {
    summary: 'The traffic, the sources and the fields of all the topics under a filter',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/topics/summary' },
    input: z.strictObject({ topic: eventChoice.topic, source }),
    output: TopicSummary,
  },
  'topics.forget': {
    summary: 'Removes topics from the tree, and their events from history',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'DELETE', path: '/api/topics' },
    input: z.strictObject({ topic: z.string().describe('A topic filter') }),
    output: z.object({ forgotten: z.number() }),
  },
  'events.list': {
    summary: 'Events in history that fit, oldest first',
    role: 'operator',
    topics: { when: 'expression' },
    http: { method: 'GET', path: '/api/events' },
    input: z.strictObject({
      ...eventChoice,
      source,
      ...range,
      order: z.enum(['newest', 'oldest']).default('newest').describe('Which it gives if more fit than the limit'),
      limit: limit(100, 1000),
      bodies: z.int().min(0).max(65_536).optional().describe('Events of up to this many bytes come whole'),
    }),
    output: z.object({
      events: z.array(ListedEvent),
      ...searched,
      next: z.number().optional().describe('With `more`: the `before` to go on with, or for the oldest the `after`'),
    }),
  },
  'events.series': {
    summary: "A numeric field's newest values in history, or their buckets, oldest first",
    role: 'operator',
    topics: { when: 'expression', value: 'expression', by: 'expression' },
    http: { method: 'GET', path: '/api/series' },
    input: z.strictObject({
      ...eventChoice,
      source,
      ...range,
      value: z.string().optional().describe('A field, or an expression. Without it, buckets count events'),
      every: z.string().optional().describe('A duration. Each point then sums up a bucket that long, and has its mean'),
      by: z.string().optional().describe('The same, to name the line that each value is on. Without it, the topic'),
      limit: limit(1000, 10_000),
    }),
    output: z.object({
      points: z.array(
        z.object({
          ...{ time: z.number(), value: z.number(), line: z.string() },
          ...{ count: z.number().optional(), min: z.number().optional(), max: z.number().optional() },
        }),
      ),
      ...searched,
    }),
  },
  'events.get': {
    summary: 'One event from history, whole',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/events/{sequence}' },
    input: z.strictObject({ sequence: z.int(), format: eventFormat }),
    output: EventDetail,
  },
  'events.publish': {
    summary: 'Publishes a body given as text',
    role: 'operator',
    topics: 'readable',
    http: { method: 'POST', path: '/api/events' },
    input: z.strictObject({
      topic: z.string(),
      body: z.string(),
      bodyEncoding: z.enum(['utf-8', 'base64']).default('utf-8'),
      contentType: z.string().optional(),
      headers: EventDetail.shape.headers.optional(),
      priority: z.int().min(0).max(9).optional(),
      ...AsSent.shape,
      way: PublishingWay.optional(),
      like: z
        .int()
        .optional()
        .describe("With `way`: the sequence number of an event whose lifetime and protocol's properties it takes"),
    }),
    output: z.object({ ids: z.array(z.string()) }),
  },
} as const satisfies Record<string, CallSpec>;
