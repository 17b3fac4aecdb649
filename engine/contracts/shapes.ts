/** What the engine reports. Each shape is a type for callers, and a schema for the OpenAPI document. */
import { z } from 'zod';
import { count, data, time } from './shape-parts.ts';

export const MatchEvent = z.object({ id: z.string(), topic: z.string(), time, data });
export type MatchEvent = z.infer<typeof MatchEvent>;

export const Match = z.object({
  id: z.string(),
  subscription: z.string(),
  topic: z.string(),
  time,
  key: z.string().nullable(),
  fields: z.record(z.string(), data),
  events: z.array(MatchEvent),
  cleared: z.literal(true).optional(),
});
export type Match = z.infer<typeof Match>;

/** What a backtest says that an action would have done. */
export const TriedAction = z.object({
  publish: z.string().optional().describe('The topic'),
  call: z.string().optional().describe("The endpoint's name"),
  body: z.string(),
  error: z.string().optional().describe('Why it could not have been done'),
});
export type TriedAction = z.infer<typeof TriedAction>;

export const TriedMatch = Match.extend({ actions: z.array(TriedAction).optional() });
export type TriedMatch = z.infer<typeof TriedMatch>;

export const SubscriptionCounters = z.object({
  events: count.describe('Events that passed a condition'),
  matches: count.describe('Matches published'),
  withoutKey: count.describe('Events left out because their key was NULL'),
  late: count.describe('Events that came after the event clock had passed them'),
  untested: count.describe('Events for which a condition gave up, or whose body it could not read'),
  limited: count.describe('Matches held back by a limit'),
  droppedOccurrences: count.describe('Occurrences dropped at a cap on waiting occurrences'),
  droppedKeys: count.describe('Keys dropped at a cap on keys or occurrences'),
  droppedEvents: count.describe('Events dropped at the cap on those that wait for the event clock'),
  cutShort: count.describe('Searches ended at the cap on work'),
});
export type SubscriptionCounters = z.infer<typeof SubscriptionCounters>;

export const SkippedEvents = z.object({
  kind: z.enum(['late', 'untested', 'unknown']).describe('`unknown` is a reading that a <state> could not compare'),
  source: z.string(),
  count,
  cause: z.string().describe('That of a recent one'),
  topic: z.string(),
  event: z.string().describe("That one's id"),
  time: time.describe('When it arrived'),
  lateness: z.string().optional().describe('The lateness that would have served all that were late'),
});
export type SkippedEvents = z.infer<typeof SkippedEvents>;

export const WaitingInfo = z.object({
  key: z.string().nullable(),
  child: z.string().nullable().describe('The id of the child that occurred; null for a match that is held'),
  begin: time,
  end: time,
  expires: time.optional(),
  eventCount: count,
  events: z.array(MatchEvent).describe('The last few'),
});
export type WaitingInfo = z.infer<typeof WaitingInfo>;

export const NodeInfo = z.object({
  id: z.string().describe('Its position from the root, such as 1.2.1'),
  tag: z.string(),
  attributes: z.record(z.string(), z.string()),
  occurred: count,
  waitingCount: count.describe('Over all the keys asked about'),
  waiting: z.array(WaitingInfo).describe('Those of the keys listed, and of each list only the newest'),
  waitsFor: z.array(z.object({ key: z.string().nullable(), what: z.string(), deadline: time.optional() })),
  get children() {
    return z.array(NodeInfo);
  },
});
export type NodeInfo = z.infer<typeof NodeInfo>;

export const WhyStep = z.object({
  node: z.string().nullable().describe('Null for the subscription as a whole'),
  label: z.string().describe("The node's topic or tag"),
  key: z.string().nullable(),
  time,
  outcome: z.enum(['passed', 'failed', 'waiting', 'noted', 'ended', 'matched']),
  text: z.string(),
  match: z.string().optional(),
});
export type WhyStep = z.infer<typeof WhyStep>;

export const FilledPlace = z.object({ node: z.string(), aliases: z.array(z.string()), event: MatchEvent });
export type FilledPlace = z.infer<typeof FilledPlace>;

export const Table = z.object({
  columns: z.array(z.string()).describe('The first is the key'),
  rows: z.array(z.array(z.string())),
});
export type Table = z.infer<typeof Table>;

export const FieldInfo = z.object({
  name: z.string().describe('As a condition spells it'),
  type: z.enum(['number', 'text', 'boolean', 'list', 'null']),
  sample: data,
});
export type FieldInfo = z.infer<typeof FieldInfo>;

export const AutomatonInfo = z.object({
  node: z.string(),
  title: z.string(),
  transitions: z.array(
    z.object({
      from: z.array(z.string()).describe('Several states, if all of them must have been reached'),
      to: z.string(),
      on: z.string().optional(),
      guard: z.string().optional(),
      child: z.string().optional().describe('The id of the node whose occurrences take it'),
    }),
  ),
});
export type AutomatonInfo = z.infer<typeof AutomatonInfo>;
