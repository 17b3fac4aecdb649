/** The calls that say how well the alarms serve those who must answer them. The thresholds are ISA-18.2's. */
import { z } from 'zod';
import { byId, type CallSpec } from '../../../../sdk/api/call-spec.ts';

const time = z.string().describe('ISO 8601');
const milliseconds = z.number().describe('Milliseconds');
const span = {
  from: z.string().default('24h').describe('A time, or how long ago'),
  to: z.string().optional(),
};
const named = z.object({ id: z.string(), subscription: z.string(), key: z.string().nullable(), title: z.string() });

export const AlarmReport = z.object({
  from: time,
  to: time,
  raised: z.number(),
  rate: z.array(z.object({ time, count: z.number() })).describe('Alarms raised in each ten minutes'),
  floods: z
    .array(z.object({ from: time, to: time, count: z.number() }))
    .describe('Each begins with over 10 in ten minutes, and lasts until there are under 5'),
  worst: z.array(named.extend({ count: z.number() })).describe('The ten that were raised most often'),
  chattering: z
    .array(named.extend({ count: z.number() }))
    .describe('Up to 100 that were raised three times in a minute'),
  stale: z.array(named.extend({ since: time })).describe('Up to 100 that are active now, and have been for over a day'),
  acknowledged: z.object({
    count: z.number(),
    median: milliseconds.optional(),
    p90: milliseconds.optional(),
    longest: milliseconds.optional(),
  }),
});
export type AlarmReport = z.output<typeof AlarmReport>;

export const Proposal = z.object({
  attribute: z.string(),
  value: z.string(),
  xml: z.string().describe('The subscription with that change. Nothing is stored'),
  raised: z.number(),
  saved: z.number().describe('How many fewer that is'),
  missedCount: z.number().describe('Alarms during which it would have had none active'),
  missed: z
    .array(z.object({ key: z.string().nullable(), since: time, lasted: milliseconds }))
    .describe('The 20 longest of those'),
});
export type Proposal = z.output<typeof Proposal>;

export const REPORT_CALLS = {
  'alarms.report': {
    summary: 'The rate of alarms, floods, the worst, chattering and stale ones, and the time to acknowledge',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/alarm-report' },
    input: z.strictObject(span),
    output: AlarmReport,
  },
  'alarms.propose': {
    summary: "Changes that would calm a subscription's alarms, each backtested over history for all its keys",
    role: 'operator',
    topics: { id: 'subscription' },
    http: { method: 'GET', path: '/api/subscriptions/{id}/proposals' },
    input: byId.extend(span),
    output: z.object({
      from: time,
      to: time,
      raised: z.number().describe('By the subscription as it is'),
      proposals: z.array(Proposal).describe('Those that save any, with the fewest missed first'),
      notes: z.array(z.string()),
    }),
  },
} as const satisfies Record<string, CallSpec>;
