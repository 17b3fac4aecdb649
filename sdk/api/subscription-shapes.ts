/** Subscriptions: their problems, what waits in them, their matches and the tables that they read. */
import { z } from 'zod';
import {
  NodeInfo,
  SkippedEvents,
  SubscriptionCounters,
  type Problem,
  type Vocabulary,
} from '../../engine/contracts/index.ts';
import { count, time } from '../../engine/contracts/shape-parts.ts';

export const ProblemShape: z.ZodType<Problem> = z.object({
  severity: z.enum(['error', 'warning']),
  message: z.string(),
  line: count,
  column: count,
  endLine: count,
  endColumn: count,
  path: z.array(count).optional(),
  attribute: z.string().optional(),
});

export const VocabularyShape = z
  .record(z.string(), z.array(z.unknown()))
  .describe('The tags, attributes and modes that subscriptions may use') as unknown as z.ZodType<Vocabulary>;

export const SubscriptionInfo = z.object({
  id: z.string(),
  state: z.enum(['running', 'paused', 'suspended']),
  reason: z.string().optional().describe('Why it is suspended'),
  revision: count,
  saved: time,
  shorthand: z.string(),
  durable: z.boolean(),
  modes: z.array(z.string()),
  keyCount: count.describe('Keys for which something waits'),
  lastMatch: time.optional(),
  counters: SubscriptionCounters,
  skipped: z.array(SkippedEvents).describe('The events that it could not use, by kind and source'),
});
export type SubscriptionInfo = z.infer<typeof SubscriptionInfo>;

export const SubscriptionState = SubscriptionInfo.extend({
  now: time.describe("On the subscription's clock"),
  keys: z.array(z.string().nullable()).describe('Those that the tree shows: the most recently active'),
  tree: NodeInfo.nullable().describe('Null while the subscription cannot be compiled'),
});
export type SubscriptionState = z.infer<typeof SubscriptionState>;
