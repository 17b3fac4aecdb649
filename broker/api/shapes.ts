/** What calls give back. Each shape is a type for callers and a schema for the OpenAPI document. */
import { z } from 'zod';
import type { Data, Problem, Vocabulary } from '../language/index.ts';
import { SERVICE_KINDS, ROLES, FIELD_TYPES } from './values.ts';

const time = z.string().describe('ISO 8601, in UTC');
const count = z.number();
const rate = z.number().describe('Events a second, over the last ten seconds');
const node = z.string().optional().describe('In a cluster: the name of the node that it is at');
const data = z.unknown() as z.ZodType<Data>;

export const Principal = z.object({ name: z.string(), role: z.enum(ROLES) });
export type Principal = z.infer<typeof Principal>;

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

export const EventDetail = EventInfo.extend({
  headers: z.record(z.string(), data),
  data: data.describe('The body as conditions read it'),
  unreadable: z.string().optional().describe('Why no adapter could read the body'),
  body: z.string(),
  bodyEncoding: z.enum(['utf-8', 'base64']),
});
export type EventDetail = z.infer<typeof EventDetail>;

export const FieldInfo = z.object({
  name: z.string().describe('As a condition spells it'),
  type: z.enum(['number', 'text', 'boolean', 'list', 'null']),
  sample: data,
});
export type FieldInfo = z.infer<typeof FieldInfo>;

const traffic = { count, rate, lastSeen: time, simulated: z.boolean() };

export const DeclaredField = z.strictObject({
  name: z.string().min(1).describe('A header, or a field of the body'),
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

export const Rejection = z.object({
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

export const KeptTopic = z.strictObject({
  topic: z.string().describe('A topic filter'),
  maxAge: z.string().default('7d').describe('A duration'),
  maxBytes: z
    .int()
    .min(1)
    .default(2 ** 30),
});
export type KeptTopic = z.infer<typeof KeptTopic>;

export const ClientInfo = z.object({
  id: count,
  node,
  source: z.string(),
  protocol: z.string(),
  address: z.string(),
  user: z.string(),
  since: time,
  published: count,
  dropped: count.describe('Events that it was too slow to get'),
  interests: z.array(z.string()).describe('The first of the topic filters and queues that it subscribes to'),
});
export type ClientInfo = z.infer<typeof ClientInfo>;

export const QueueInfo = z.object({
  kind: z.string().describe('`queue` for a point-to-point queue; else whose it is'),
  name: z.string(),
  durable: z.boolean(),
  size: count.describe('Events that wait, or that consumers hold'),
  bytes: count,
  held: count,
  consumers: count,
  added: count,
  acknowledged: count,
  redelivered: count,
  expired: count,
  dropped: count,
  deadLettered: count,
});
export type QueueInfo = z.infer<typeof QueueInfo>;

const rights = z.array(z.string()).max(1000).describe('Topic filters. One that starts with ! takes its topics away');

export const Account = Principal.extend({ publish: rights, subscribe: rights });
export type Account = z.infer<typeof Account>;

export const AccountInfo = Account.extend({
  hasPassword: z.boolean(),
  tokens: z.array(z.object({ id: z.string(), label: z.string(), created: time })),
});
export type AccountInfo = z.infer<typeof AccountInfo>;

export const AuditEntry = z.object({ position: count, time, user: z.string(), call: z.string(), input: data });
export type AuditEntry = z.infer<typeof AuditEntry>;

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

export const CounterInfo = z.object({ name: z.string(), summary: z.string(), value: count });
export type CounterInfo = z.infer<typeof CounterInfo>;

export const ServiceInfo = z.object({
  id: z.string(),
  kind: z.enum(SERVICE_KINDS),
  name: z.string(),
  state: z.enum(['stopped', 'starting', 'running', 'stopping', 'failed']),
  version: z.string(),
  summary: z.string(),
  loader: z.string(),
  error: z.string().optional().describe('Why it failed'),
  failedOn: z.array(z.string()).optional().describe('In a cluster: the nodes where it has. It may run on the others'),
  active: z.boolean().optional().describe('For a kind of which one is in charge: whether this is it'),
  since: time.optional(),
  dependencies: z.array(z.string()),
  tags: z.array(z.string()).describe('The XML tags that it brings'),
  ports: z.record(z.string(), count).optional(),
  usedBy: z.array(z.string()).describe('The running subscriptions that need it'),
  counters: z.array(CounterInfo),
  load: z.object({ count, unit: z.string() }).optional().describe('What it has handled so far'),
  errors: count.describe('Errors and warnings that it has logged'),
  configurable: z.boolean().describe('It has settings'),
});
export type ServiceInfo = z.infer<typeof ServiceInfo>;

export const SubscriptionCounters = z.object({
  events: count.describe('Events that passed a condition'),
  matches: count.describe('Matches published'),
  withoutKey: count.describe('Events left out because their key was NULL'),
  late: count.describe('Events that came after the event clock had passed them'),
  limited: count.describe('Matches held back by a limit'),
  droppedOccurrences: count.describe('Occurrences dropped at a cap on waiting occurrences'),
  droppedKeys: count.describe('Keys dropped at a cap on keys or occurrences'),
  droppedEvents: count.describe('Events dropped at the cap on those that wait for the event clock'),
  cutShort: count.describe('Searches ended at the cap on work'),
});
export type SubscriptionCounters = z.infer<typeof SubscriptionCounters>;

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
});
export type SubscriptionInfo = z.infer<typeof SubscriptionInfo>;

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

export const SubscriptionState = SubscriptionInfo.extend({
  now: time.describe("On the subscription's clock"),
  keys: z.array(z.string().nullable()).describe('Those that the tree shows: the most recently active'),
  tree: NodeInfo.nullable().describe('Null while the subscription cannot be compiled'),
});
export type SubscriptionState = z.infer<typeof SubscriptionState>;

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

export const Explanation = z.object({
  event: MatchEvent,
  steps: z.array(WhyStep).describe('What became of the event, in order'),
  places: z.array(FilledPlace).describe('If it is a match of this subscription: which event filled which place'),
  caveat: z.string().optional().describe('How far this may differ from what happened'),
});
export type Explanation = z.infer<typeof Explanation>;

export const PluginInfo = z.object({
  name: z.string(),
  version: z.string(),
  services: z.array(z.string()),
  error: z.string().optional().describe('Why it is not loaded'),
});
export type PluginInfo = z.infer<typeof PluginInfo>;

export const ConfigurationChange = z.object({
  name: z.string().describe('What it changes, such as `service protocol.mqtt`'),
  text: z.string(),
  conflict: z.boolean().describe('Someone has changed the same thing in the broker'),
});
export type ConfigurationChange = z.infer<typeof ConfigurationChange>;

export const ConfigurationStatus = z.object({
  file: z.string(),
  error: z.string().optional().describe('Why the file as it is now was not applied'),
  overridden: z.array(z.string()).describe('What has been changed in the broker, and no longer is as the file says'),
  history: z.array(z.object({ version: count, time, changes: z.array(z.string()) })).describe('Newest first'),
});
export type ConfigurationStatus = z.infer<typeof ConfigurationStatus>;

export const ShadowReport = z.object({
  candidate: z.string(),
  active: z.string(),
  since: time,
  events: count,
  milliseconds: z.object({ active: count, candidate: count }).describe('What each has spent on those events'),
  matches: z.object({ same: count, onlyActive: count, onlyCandidate: count }),
  differences: z.array(z.object({ only: z.enum(['active', 'candidate']), match: Match })).describe('The first few'),
  error: z.string().optional().describe('Why it ended by itself'),
  caveat: z.string().optional().describe('How it differs from the real detection'),
});
export type ShadowReport = z.infer<typeof ShadowReport>;

export const Table = z.object({
  columns: z.array(z.string()).describe('The first is the key'),
  rows: z.array(z.array(z.string())),
});
export type Table = z.infer<typeof Table>;

export const Metric = z.object({
  name: z.string(),
  summary: z.string(),
  type: z.enum(['counter', 'gauge']),
  samples: z.array(z.object({ labels: z.record(z.string(), z.string()), value: count })),
});
export type Metric = z.infer<typeof Metric>;
