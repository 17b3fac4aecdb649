/** Matches that were handed to people, and what became of each notification. */
import { z } from 'zod';
import { time } from '../../../../engine/contracts/shape-parts.ts';
import { Match } from '../../../../sdk/api/index.ts';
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
});
export type Alert = z.output<typeof Alert>;

export const Mute = z.object({
  id: z.string(),
  subscription: z.string().optional(),
  key: z.string().optional(),
  when: z.string().max(4000).optional().describe('A condition on the match'),
  recipient: z.string().optional().describe('Only this one is spared'),
  from: time,
  until: time,
  comment: z.string().max(1000),
  by: z.string(),
});
export type Mute = z.output<typeof Mute>;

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
