/** Events, and the topics and sources that they come on and from. */
import { z } from 'zod';
import { FieldInfo } from '../../engine/contracts/index.ts';
import { count, data, node, time } from '../../engine/contracts/shape-parts.ts';
import { FIELD_TYPES } from './values.ts';

export const EventInfo = z.object({
  sequence: count.describe('Its place in the order of arrival'),
  id: z.string(),
  topic: z.string(),
  source: z.string(),
  time,
  arrival: time,
  priority: count,
  expires: time.optional(),
  contentType: z.string().optional(),
  size: count.describe('Of the body, in bytes'),
  preview: z.string().describe('The start of the body, on one line'),
  simulated: z.boolean(),
});
export type EventInfo = z.infer<typeof EventInfo>;

/** How its publisher sent an event. Each is absent where it is as usual. */
export const AsSent = z.object({
  retained: z.boolean().optional(),
  qos: z.literal([0, 1, 2]).optional(),
  untypedHeaders: z.boolean().optional().describe("The headers' text came with no types, and may compare as numbers"),
});

export const PublishingWay = z
  .enum(['publish', 'enqueue'])
  .describe('As one event, on its topic or into the queue that this names. Without it, a body may hold several');

export const EventDetail = EventInfo.extend({
  ...AsSent.shape,
  headers: z.record(z.string(), data),
  data: data.describe('The body as conditions read it'),
  untyped: z.literal(true).optional().describe('Its text came with no type, as from CSV, and may compare as a number'),
  unreadable: z.string().optional().describe('Why no adapter could read the body'),
  body: z.string(),
  bodyEncoding: z.enum(['utf-8', 'base64']),
});
export type EventDetail = z.infer<typeof EventDetail>;

const rate = z.number().describe('Events a second, over the last ten seconds');
const traffic = { count, rate, lastSeen: time, simulated: z.boolean() };

export const DeclaredField = z.strictObject({
  name: z.string().min(1).describe('A header, or a field of the body. One inside another is written as in motor.rpm'),
  type: z.enum(FIELD_TYPES),
  required: z.boolean().default(false),
});
export type DeclaredField = z.infer<typeof DeclaredField>;

export const EventType = z.strictObject({
  topic: z.string().describe('A topic filter'),
  fields: z.array(DeclaredField).max(1000).default([]),
});
export type EventType = z.infer<typeof EventType>;

export const Advertisement = EventType.extend({ source: z.string().min(1).max(1024) });
export type Advertisement = z.infer<typeof Advertisement>;

export const Rejection = AsSent.extend({
  way: PublishingWay.optional(),
  priority: z.number().optional(),
  time,
  node,
  source: z.string(),
  topic: z.string(),
  reason: z.string(),
  contentType: z.string().optional(),
  headers: z.record(z.string(), data).optional().describe('Unless they are large'),
  size: count,
  body: z.string().describe('Its first 64 KiB'),
  bodyEncoding: z.enum(['utf-8', 'base64']),
});
export type Rejection = z.infer<typeof Rejection>;

export const TopicInfo = z.object({
  topic: z.string(),
  ...traffic,
  sources: z.array(z.string()),
  preview: z.string().describe('Of the last event'),
  fields: z.array(FieldInfo).optional(),
  declared: z.array(DeclaredField).optional(),
});
export type TopicInfo = z.infer<typeof TopicInfo>;

export const SourceInfo = z.object({
  id: z.string(),
  ...traffic,
  topics: z.array(z.object({ topic: z.string(), ...traffic, fields: z.array(FieldInfo) })),
});
export type SourceInfo = z.infer<typeof SourceInfo>;

export const TopicRow = z.object({
  id: z.string().describe('What `opened` and `closed` name it by'),
  name: z.string(),
  depth: count,
  source: z.string().optional(),
  filter: z.string().describe('The topic filter that covers it'),
  open: z.boolean().optional().describe('Absent if nothing is beneath it'),
  topicCount: count,
  ...traffic,
  preview: z.string().optional().describe('Of the last event, if it is a topic itself'),
});
export type TopicRow = z.infer<typeof TopicRow>;

export const TopicSummary = z.object({
  topicCount: count,
  ...traffic,
  sourceCount: count,
  sources: z.array(z.string()).describe('The most recent few'),
  fields: z.array(FieldInfo).describe('Of the most recent topics'),
  declared: z.array(DeclaredField),
});
export type TopicSummary = z.infer<typeof TopicSummary>;
