/** What the calls of an analyst take and give: files, backtests, versions and automata. */
import { z } from 'zod';
import { count, time } from '../../../../engine/contracts/shape-parts.ts';
import {
  FieldInfo,
  FilledPlace,
  Match,
  MatchEvent,
  NodeInfo,
  SubscriptionCounters,
  SubscriptionState,
  TriedMatch,
  WhyStep,
} from '../../../../sdk/api/index.ts';

const text = z.string().min(1).max(1024);

export const FileChoices = z
  .strictObject({
    topic: text.describe('For records that have no topic field'),
    time: text.describe('The field that holds the time'),
    zone: text.describe('For times that name none'),
    dateOrder: z.enum(['dmy', 'mdy', 'ymd']),
    timeFormat: text.describe('`seconds`, `milliseconds`, `serial`, or a Luxon pattern'),
    decimal: z.enum(['point', 'comma']),
    encoding: text,
    delimiter: z.string().regex(/^[^"\r\n]$/),
    headerLine: z.int().min(1),
    sheet: text,
    pattern: text.describe("For a log's lines: a regular expression with named groups"),
    year: z.int().min(1970).max(9999).describe('Of the first record, where times have none'),
    date: z.iso.date().describe('Of the first record, where there are only times of day'),
  })
  .partial()
  .describe('What is not given is worked out from the file');
export type FileChoices = z.infer<typeof FileChoices>;

export const FileQuestion = z.object({
  text: z.string(),
  choice: FileChoices.keyof(),
  answers: z.array(z.string()).describe('Empty if they cannot be listed'),
});
export type FileQuestion = z.infer<typeof FileQuestion>;

export const FileReading = z.object({
  question: FileQuestion.optional().describe('The file cannot be read until this choice is made'),
  remarks: z.array(z.string()).describe('The first of what was assumed, or left out'),
});
export type FileReading = z.infer<typeof FileReading>;

export const FileEvents = FileReading.extend({
  count,
  leftOut: count.describe('Records that could not be read'),
  topics: z.array(z.object({ topic: z.string(), count })).describe('The busiest first'),
});
export type FileEvents = z.infer<typeof FileEvents>;

const OwnSamples = FieldInfo.omit({ sample: true }).extend({
  count: count.describe('Of the events looked at, those that have it'),
  distinct: count,
  values: z.array(z.object({ value: FieldInfo.shape.sample, count })).describe('The commonest'),
  spread: z.object({ min: count, median: count, high: count.describe('The 95th percentile'), max: count }).optional(),
});
export const FieldSamples = OwnSamples.extend({
  items: z.array(OwnSamples).optional().describe('Of a list: the fields of its items'),
});
export type FieldSamples = z.infer<typeof FieldSamples>;

const points = z.array(z.tuple([count, count])).describe('Epoch milliseconds and a value, in order of time');

export const Timeline = z.object({
  from: count,
  to: count,
  plot: z.string().describe('The field that is drawn. If empty, each series counts the events of a topic'),
  plottable: z.array(z.string()),
  series: z.array(
    z.object({ name: z.string(), points, joined: z.boolean().describe('Its points are of one key, and make a line') }),
  ),
  matches: points,
});
export type Timeline = z.infer<typeof Timeline>;

const step = z.int().min(0);
const matchAt = z.object({ step, match: z.string() }).optional();

export const BacktestMatch = Match.pick({ id: true, time: true, key: true, cleared: true }).extend({
  preview: z.string().describe('The start of its fields as JSON, or without any of its last event'),
  eventCount: count,
  step: step.describe('The step that makes it'),
});
export type BacktestMatch = z.infer<typeof BacktestMatch>;

export const BacktestProgress = z.object({
  from: time.describe('When its clock starts. Later than was asked, if history begins later'),
  to: time,
  more: z.boolean().describe('It has not come to its end, and the answer holds only up to `reached`'),
  reached: time,
  eventCount: count.describe("Those on the pattern's topics. Each is a step; in one more, the clock runs to the end"),
  counters: SubscriptionCounters,
  notes: z.array(z.string()).describe('What limits the answer, and likely reasons why nothing matches'),
});
export type BacktestProgress = z.infer<typeof BacktestProgress>;

export const BacktestResult = BacktestProgress.extend({
  id: z.string(),
  firstStep: step.describe('The events before this one are counted and drawn, but cannot be stepped through'),
  matches: z.array(BacktestMatch).describe('The newest, oldest first'),
  occurred: z.record(z.string(), count).describe('By node id'),
  timeline: Timeline,
});
export type BacktestResult = z.infer<typeof BacktestResult>;

export const BacktestStep = z.object({
  step,
  now: time,
  event: MatchEvent.optional().describe('Absent in the last step'),
  told: z
    .array(WhyStep.extend({ event: z.string(), own: z.boolean().describe("It is about this step's event") }))
    .describe('What became of events since the step before'),
  matches: z.array(TriedMatch.omit({ events: true }).extend({ places: z.array(FilledPlace) })),
  previous: matchAt.describe('The nearest step before this one that makes a match, and its first'),
  next: matchAt.describe('The same, after it'),
  keyed: z.boolean(),
  tree: NodeInfo,
});
export type BacktestStep = z.infer<typeof BacktestStep>;

export const SubscriptionVersion = z.object({ revision: count, saved: time, owner: z.string(), xml: z.string() });
export type SubscriptionVersion = z.infer<typeof SubscriptionVersion>;

export const Explanation = z.object({
  event: MatchEvent,
  steps: z.array(WhyStep).describe('What became of the event, in order'),
  places: z.array(FilledPlace).describe('If it is a match of this subscription: which event filled which place'),
  caveat: z.string().optional().describe('Present if some of what it rests on is no longer kept'),
});
export type Explanation = z.infer<typeof Explanation>;

const place = { line: count, column: count };

export const TestFailure = z.object({
  message: z.string(),
  ...place,
  expected: z.string().optional(),
  got: z.string().optional(),
  why: z.array(z.string()).describe('What the engine says of the events that bear on it'),
});
export type TestFailure = z.infer<typeof TestFailure>;

export const TestResult = z.object({
  name: z.string(),
  ...place,
  failures: z.array(TestFailure).describe('Empty if it has passed'),
  notes: z.array(z.string()).describe('Likely causes of those'),
});
export type TestResult = z.infer<typeof TestResult>;

export const UnreachedNode = z.object({ node: z.string(), label: z.string(), ...place });
export type UnreachedNode = z.infer<typeof UnreachedNode>;

export const ChangedMatch = Match.pick({ subscription: true, time: true, key: true, cleared: true }).extend({
  change: z
    .enum(['gained', 'lost', 'altered'])
    .describe('An altered one has other fields, actions, severity or recipients'),
  before: z.string().optional().describe('What it has and does, in a line'),
  after: z.string().optional(),
});
export type ChangedMatch = z.infer<typeof ChangedMatch>;

const tally = { gained: count, lost: count };

export const ChangePreview = BacktestProgress.omit({ counters: true }).extend({
  subscriptions: z
    .array(
      z.object({
        id: z.string(),
        change: z
          .enum(['added', 'edited', 'deleted', 'downstream'])
          .describe('One that is downstream reads the matches of another here'),
        ...{ before: count.describe('Its matches'), after: count, ...tally, altered: count },
      }),
    )
    .describe('Those that the change touches'),
  matches: z.array(ChangedMatch).describe('The newest of those that differ, oldest first'),
  told: z.array(z.object({ to: z.string(), ...tally })).describe('Who would have heard of more matches, or of fewer'),
});
export type ChangePreview = z.infer<typeof ChangePreview>;

export const Rewound = SubscriptionState.pick({ now: true, keys: true, keyCount: true, tree: true })
  .extend(SubscriptionState.pick({ state: true, revision: true, shorthand: true }).partial().shape)
  .extend({
    at: time.describe("On the broker's clock"),
    since: time.describe('How far back it can go'),
    until: time,
    event: MatchEvent.optional().describe('The one that was asked for'),
    steps: z.array(WhyStep).describe('What became of it as it came'),
    previous: count.optional().describe('The sequence number of the event before, on its topics'),
    next: count.optional(),
    caveat: Explanation.shape.caveat,
  });
export type Rewound = z.infer<typeof Rewound>;
