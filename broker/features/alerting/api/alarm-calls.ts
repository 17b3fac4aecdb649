/** The calls about what is wrong now. */
import { z } from 'zod';
import { SEVERITIES } from '../../../../engine/language/index.ts';
import { byId, type CallSpec } from '../../../../sdk/api/call-spec.ts';
import { Match } from '../../../../sdk/api/index.ts';

const time = z.string().describe('ISO 8601');
const comment = z.string().max(1000).optional();

export const AlarmInfo = z.object({
  id: z.string().describe('The same whenever this subscription raises it for this key'),
  subscription: z.string().describe("`$tocsin` for the broker's own troubles"),
  key: z.string().nullable(),
  title: z.string(),
  severity: z.enum(SEVERITIES),
  active: z.boolean(),
  acknowledged: z.boolean(),
  shelved: z.boolean(),
  since: time,
  until: time.optional().describe('When it was over'),
  shelvedUntil: time.optional(),
  count: z.number().describe('How many matches it has had since then'),
  muted: z.boolean().describe('A mute keeps everyone from being told'),
  inhibitedBy: z.string().optional().describe('The id of the alarm that keeps everyone from being told'),
});
export type AlarmInfo = z.output<typeof AlarmInfo>;

export const ALARM_CHANGES = ['raised', 'over', 'acknowledged', 'shelved', 'returned', 'comment'] as const;

export const AlarmEntry = z.object({
  time,
  what: z.enum([...ALARM_CHANGES, 'told', 'not told']),
  who: z.string().optional().describe('An account or a recipient'),
  text: z.string().optional(),
});
export type AlarmEntry = z.output<typeof AlarmEntry>;

const change = (summary: string, action: string) =>
  ({
    summary,
    role: 'operator',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: `/api/alarms/{id}/${action}` },
    input: byId.extend({ comment }),
    output: AlarmInfo,
  }) as const;

export const ALARM_CALLS = {
  'alarms.list': {
    summary: 'What is wrong now, and what is over but not acknowledged, worst first',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/alarms' },
    input: z.strictObject({
      search: z.string().max(200).default('').describe('Only those with this text in their title, subscription or key'),
      subscription: z.string().optional(),
      severity: z.enum(SEVERITIES).optional().describe('Only those that are at least this bad'),
      state: z
        .enum(['active', 'unanswered', 'shelved'])
        .optional()
        .describe('Unanswered: neither acknowledged nor held back'),
      offset: z.int().min(0).default(0),
      limit: z.int().min(0).optional(),
    }),
    output: z.object({
      alarms: z.array(AlarmInfo),
      total: z.number().describe('How many fit, on all pages'),
      active: z.record(z.enum(SEVERITIES), z.number()).describe('Of all, whatever was asked for'),
      unanswered: z.record(z.enum(SEVERITIES), z.number()),
    }),
  },
  'alarms.get': {
    summary: 'One alarm, with its last match and its timeline',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/alarms/{id}' },
    input: byId,
    output: AlarmInfo.extend({
      match: Match.optional().describe('With only its last event'),
      timeline: z.array(AlarmEntry).describe('The last 200 entries, oldest first'),
    }),
  },
  'alarms.acknowledge': change('Says that someone has seen to it, which ends its escalation', 'acknowledge'),
  'alarms.shelve': {
    ...change('Tells nobody of it for a while. It returns if it is still active then', 'shelve'),
    input: byId.extend({ comment, for: z.string().describe('A duration') }),
  },
  'alarms.unshelve': change('Takes it off the shelf now', 'unshelve'),
  'alarms.comment': {
    ...change('Adds a comment to its timeline', 'comment'),
    input: byId.extend({ comment: z.string().min(1).max(1000) }),
  },
} as const satisfies Record<string, CallSpec>;
