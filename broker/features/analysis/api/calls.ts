/** The calls with which a pattern is tried, looked into and taken back. */
import { z } from 'zod';
import { byId, type CallSpec } from '../../../../sdk/api/call-spec.ts';
import { AutomatonInfo, Table, TriedMatch, conditional } from '../../../../sdk/api/index.ts';
import {
  BacktestProgress,
  BacktestResult,
  BacktestStep,
  ChangePreview,
  Explanation,
  FieldSamples,
  FileChoices,
  FileEvents,
  FileReading,
  Rewound,
  SubscriptionVersion,
  TestResult,
  UnreachedNode,
} from './shapes.ts';

export const MAX_TESTS_LENGTH = 262_144;

const byFile = byId.extend({ choices: FileChoices.default({}) });
const file = z.string().optional().describe('The id of a file whose events were read. Without it, history');
const TablePage = Table.extend({ rowCount: z.number() });
const step = BacktestStep.shape.step;
const range = {
  from: z.string().optional().describe('Only what came since: ISO 8601, an epoch number, or how long ago, such as 7d'),
  to: z.string().optional().describe('Only what came before. The clock runs to this time'),
};
const seconds = z.number().min(0).max(20).default(20).describe('After so long it answers with what it has');

const tests = z.string().max(MAX_TESTS_LENGTH).describe('YAML, as in a file of tests');
const StoredTests = z.object({
  text: tests,
  revision: z.string().nullable().describe('Null if it has none. Give it as `ifRevision`'),
});
const asked = {
  event: z.string().optional().describe('The id of an event, or of a match'),
  match: z.string().optional().describe('The same'),
  sequence: z.int().optional().describe('In place of an id, which two events may share'),
};

export const ANALYSIS_CALLS = {
  'files.upload': {
    summary: "Puts a file, or its next part, in the broker's memory for a while",
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/files' },
    input: z.strictObject({
      name: z.string().min(1).max(255),
      base64: z.base64(),
      id: z.string().optional().describe('The file that this part goes on with'),
    }),
    output: byId,
  },
  'files.events': {
    summary: "Reads an uploaded file's records as events, for backtests. Nothing is published",
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/files/{id}/events' },
    input: byFile,
    output: FileEvents,
  },
  'files.table': {
    summary: 'Reads an uploaded file as a lookup table, without storing it, and gives its first rows',
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/files/{id}/table' },
    input: byFile,
    output: FileReading.extend({ table: TablePage.optional() }),
  },
  'files.rows': {
    summary: 'More rows of the table that a file was last read as, from one on',
    role: 'analyst',
    topics: 'none',
    http: { method: 'GET', path: '/api/files/{id}/table' },
    input: byId.extend({ from: z.int().min(0).default(0) }),
    output: TablePage,
  },
  'files.text': {
    summary: 'Reads an uploaded subscription as text, whatever its encoding, and forgets the file',
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/files/{id}/text' },
    input: byId,
    output: z.object({ text: z.string(), remarks: z.array(z.string()).describe('What was assumed in reading it') }),
  },
  'fields.list': {
    summary: 'For each of some topic filters, the fields of its events, with sample values',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'GET', path: '/api/fields' },
    input: z.strictObject({ topics: z.array(z.string()).max(20), file }),
    output: z.array(z.object({ topic: z.string(), fields: z.array(FieldSamples) })),
  },

  'backtests.run': {
    summary: 'Runs XML or shorthand over history or a file. Nothing is stored, published or sent',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/backtests', textBody: 'text' },
    input: z.strictObject({
      text: z.string(),
      file,
      ...range,
      last: z.int().min(1).max(100_000).optional().describe('Only the newest so many events of the range'),
      seconds,
      plot: z
        .string()
        .optional()
        .describe('The field for the timeline, or empty for counts. By default, one that it tests'),
    }),
    output: BacktestResult,
  },
  'backtests.resume': {
    summary: 'Goes on with a backtest that has `more`, and gives all that it has found since its start',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/backtests/{id}/resume' },
    input: byId.extend({ seconds }),
    output: BacktestResult,
  },
  'backtests.matches': {
    summary: 'Every match of a backtest over history, whole, a page at a time',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/backtests/matches', textBody: 'text' },
    input: z.strictObject({
      text: z.string(),
      ...range,
      seconds,
      next: z.string().optional().describe('That of the page before. Its text and its range then hold'),
    }),
    output: BacktestProgress.extend({ matches: z.array(TriedMatch), next: z.string().optional() }),
  },
  'backtests.step': {
    summary: 'A backtest as it stood after one of its events',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'GET', path: '/api/backtests/{id}/step' },
    input: byId.extend({
      step: step.default(0),
      time: z.number().optional().describe('In place of a step: the event nearest to these epoch milliseconds'),
    }),
    output: BacktestStep,
  },
  'backtests.why': {
    summary: "All that became of one step's event by the end of a backtest",
    role: 'analyst',
    topics: 'readable',
    http: { method: 'GET', path: '/api/backtests/{id}/why' },
    input: byId.extend({ step }),
    output: Explanation,
  },

  'changes.preview': {
    summary: 'Replays history with some subscriptions as they are and as they would be, and gives the difference',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/changes/preview' },
    input: z.strictObject({
      subscriptions: z
        .record(z.string(), z.string().nullable())
        .default({})
        .describe('By id: the new XML or shorthand, or null to delete it'),
      ...range,
      seconds,
      next: z
        .string()
        .optional()
        .describe('That of an answer which has `more`. Its subscriptions and its range then hold'),
    }),
    output: ChangePreview.extend({ next: z.string().optional() }),
  },

  'tests.get': {
    summary: "A subscription's tests",
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/tests' },
    input: byId,
    output: StoredTests,
  },
  'tests.put': {
    summary: "Stores a subscription's tests. An empty text removes them",
    role: 'analyst',
    topics: { id: 'changedSubscription' },
    changes: true,
    unlogged: ['text'],
    http: { method: 'PUT', path: '/api/subscriptions/{id}/tests', textBody: 'text' },
    input: byId.extend({ text: tests, ...conditional }),
    output: StoredTests,
  },
  'tests.capture': {
    summary: 'Adds a test that does again what led to a match, or what became of an event',
    role: 'analyst',
    topics: { id: 'changedSubscription' },
    changes: true,
    http: { method: 'POST', path: '/api/subscriptions/{id}/tests' },
    input: byId.extend(asked),
    output: StoredTests.extend({ name: z.string() }),
  },
  'tests.run': {
    summary: 'Runs tests against XML or shorthand. Nothing is stored, published or sent',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/tests' },
    input: z.strictObject({ text: z.string(), tests }),
    output: z.object({
      results: z.array(TestResult),
      unreached: z.array(UnreachedNode).describe('The nodes that occur in no test'),
    }),
  },

  'versions.list': {
    summary: 'The texts that a subscription has had, newest first. To go back to one, store it again',
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/versions' },
    input: byId,
    output: z.array(SubscriptionVersion),
  },
  'automata.list': {
    summary: "A subscription's automata, the innermost first. Empty unless its detector runs it as such",
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/automata' },
    input: byId,
    output: z.array(AutomatonInfo),
  },
  'subscriptions.rewind': {
    summary: "A subscription's tree, and what waited in it, as it stood at a time or just after an event",
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/rewind' },
    input: byId.extend({
      at: z.string().optional().describe('ISO 8601, an epoch number, or how long ago, such as 2h'),
      sequence: z.int().optional().describe('In place of a time: that of an event'),
      key: z.string().optional().describe('Only this one'),
    }),
    output: Rewound,
  },
  'subscriptions.why': {
    summary: 'What became of an event in history at each node, and why; or which event filled which place of a match',
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/why' },
    input: byId.extend(asked),
    output: Explanation,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof ANALYSIS_CALLS> {}
}
