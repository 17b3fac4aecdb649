/** Matches that were handed to people, and what became of each notification. */
import { z } from 'zod';
import { time } from '../../../../engine/contracts/shape-parts.ts';
import { Match, QuietHours, Recipient } from '../../../../sdk/api/index.ts';
import { ALERT_STATES, DELIVERY_STATES } from '../../../../sdk/api/values.ts';

export const Alert = z.object({
  id: z.string().describe("The match's"),
  time,
  state: z.enum(ALERT_STATES),
  closed: z.object({ time, by: z.string() }).optional().describe('When it was acknowledged or cleared'),
  to: z.array(z.string()).describe('Whom its `<send>` name'),
  notified: z.number().describe('How many recipients it has been handed to'),
  escalates: time.optional().describe('When it is next sent on, unless it is closed before'),
  match: Match,
  reason: z.string().optional().describe('Why an alarm has ended, where that is no recovery'),
});
export type Alert = z.output<typeof Alert>;

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

export const Weekly = z.strictObject({
  days: z.array(z.enum(WEEKDAYS)).min(1, 'Give at least one day').max(7).describe('Those on which it begins'),
  from: QuietHours.shape.from,
  to: QuietHours.shape.to.describe('On the next day, unless it is later than `from`'),
  zone: Recipient.shape.zone.unwrap(),
});
export type Weekly = z.output<typeof Weekly>;

export const Mute = z.object({
  id: z.string(),
  subscription: z.string().optional(),
  key: z.string().optional(),
  when: z.string().max(4000).optional().describe('A condition on the match'),
  recipient: z.string().optional().describe('Only this one is spared'),
  from: time,
  until: time.optional().describe('Absent for a weekly one that has no end'),
  weekly: Weekly.optional().describe('It holds only in these hours'),
  comment: z.string().max(1000),
  by: z.string(),
});
export type Mute = z.output<typeof Mute>;

export const MuteInfo = Mute.extend({
  period: z.object({ from: time, until: time }).optional().describe('When it holds: now, or else next'),
});
export type MuteInfo = z.output<typeof MuteInfo>;

export const MuteFit = z.object({
  fits: z
    .object({ count: z.number(), alarms: z.array(z.object({ id: z.string(), title: z.string() })) })
    .describe('How many of the alarms that are active now it fits, and the first 20'),
  warnings: z.array(z.string()).describe('What it names that is not there'),
});
export type MuteFit = z.output<typeof MuteFit>;

export const Attempt = z.object({
  time,
  channel: z.string(),
  to: z.string(),
  outcome: z.enum(['sent', 'failed', 'refused', 'delivered', 'undelivered', 'noted']),
  answer: z.string().describe("The far side's words, or the broker's reason"),
});
export type Attempt = z.output<typeof Attempt>;

export const DeliveryInfo = z.object({
  id: z.string().describe('The same on each repeat'),
  time,
  kind: z.enum(['match', 'digest', 'reply', 'test']),
  state: z.enum(DELIVERY_STATES),
  recipient: z.string(),
  channel: z.string(),
  to: z.string(),
  subscription: z.string().optional(),
  match: z.string().optional().describe('Its id; for a digest, that of the first'),
  count: z.number().describe('How many matches it stands for'),
  title: z.string().optional(),
  text: z.string().optional().describe('The start of what was last tried'),
  due: time.optional().describe('When it is next tried'),
  tries: z.number(),
  attempts: z.array(Attempt).describe('The last 50 attempts and receipts, oldest first'),
});
export type DeliveryInfo = z.output<typeof DeliveryInfo>;
