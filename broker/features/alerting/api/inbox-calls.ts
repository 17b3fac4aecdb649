/** The calls about the inbox, mutes and the delivery log. */
import { z } from 'zod';
import type { CallSpec } from '../../../../sdk/api/call-spec.ts';
import { Alert, DeliveryInfo, Mute, MuteFit, MuteInfo, Weekly } from './inbox-shapes.ts';
import { inBusiness, pageOf, paged } from './paging.ts';
import { ChannelInfo } from './people-shapes.ts';
import { ALERT_STATES, DELIVERY_STATES } from '../../../../sdk/api/values.ts';

const byId = inBusiness.extend({ id: z.string() });
const ids = z.array(z.string()).max(1000).optional();
const subscription = z.string().optional();
const deadLetters = inBusiness.extend({
  ids,
  all: z.boolean().default(false).describe('Every dead letter, or with `channel` those of that one'),
  channel: z.string().optional(),
});

export const INBOX_CALLS = {
  'inbox.list': {
    summary: 'The matches that were handed to people, newest first',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/inbox' },
    input: paged.extend({ state: z.enum(ALERT_STATES).optional(), subscription }),
    output: pageOf(Alert),
  },
  'inbox.count': {
    summary: 'How many matches are open, and how many notifications are dead letters',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/inbox/count' },
    input: inBusiness,
    output: z.object({ open: z.number(), dead: z.number() }),
  },
  'inbox.acknowledge': {
    summary: 'Acknowledges open matches, which ends their escalation: by id, those of a subscription, or all',
    role: 'operator',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: '/api/inbox/acknowledge' },
    input: inBusiness.extend({ ids, subscription, all: z.boolean().default(false) }),
    output: z.object({ acknowledged: z.number() }),
  },

  'mutes.list': {
    summary: 'The mutes that hold, or will',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/mutes' },
    input: paged,
    output: pageOf(MuteInfo),
  },
  'mutes.create': {
    summary: 'For a while, or each week, sends nothing for the matches that fit all that is given',
    role: 'operator',
    topics: { when: 'expression' },
    changes: true,
    http: { method: 'POST', path: '/api/mutes' },
    input: inBusiness.extend({
      ...Mute.pick({ subscription: true, key: true, when: true, recipient: true }).shape,
      from: z.string().optional().describe('A time. Without it, now'),
      for: z.string().optional().describe('A duration. A weekly one needs none'),
      weekly: Weekly.partial({ zone: true })
        .optional()
        .describe("Only in these hours. The zone is the business's, unless it is given"),
      comment: Mute.shape.comment.default(''),
    }),
    output: MuteInfo.extend(MuteFit.shape),
  },
  'mutes.put': {
    summary: 'Creates or replaces a weekly mute that has no end, under an id of your choice',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'PUT', path: '/api/mutes/{id}' },
    input: z.strictObject({
      ...Mute.pick({ id: true, subscription: true, key: true, when: true, recipient: true }).shape,
      ...inBusiness.shape,
      from: z.string().optional().describe('A time before which it does not hold'),
      weekly: Weekly.partial({ zone: true }),
      comment: Mute.shape.comment.default(''),
      by: z.string().default('admin').describe('It holds only for what this account may read'),
    }),
    output: MuteInfo,
  },
  'mutes.delete': {
    summary: 'Ends a mute',
    role: 'operator',
    topics: { id: 'mute' },
    changes: true,
    http: { method: 'DELETE', path: '/api/mutes/{id}' },
    input: byId,
    output: z.object({ id: z.string() }),
  },

  'deliveries.list': {
    summary: 'The delivery log, newest first. The search reads recipients, addresses, texts and answers',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/deliveries' },
    input: paged.extend({
      state: z.enum(DELIVERY_STATES).optional(),
      channel: z.string().optional(),
      recipient: z.string().optional(),
      subscription,
      match: z.string().optional().describe('Those that told of this match, alone or in a digest'),
    }),
    output: pageOf(DeliveryInfo),
  },
  'deliveries.get': {
    summary: 'One notification, with its attempts',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/deliveries/{id}' },
    input: byId,
    output: DeliveryInfo,
  },
  'deliveries.resend': {
    summary: 'Sends dead letters again, to the addresses that their recipients have now',
    role: 'operator',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: '/api/dead-letters/resend' },
    input: deadLetters,
    output: z.object({ count: z.number() }),
  },
  'deliveries.discard': {
    summary: 'Gives dead letters up. They stay in the log',
    role: 'operator',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: '/api/dead-letters/discard' },
    input: deadLetters,
    output: z.object({ count: z.number() }),
  },
  'channels.list': {
    summary: 'The channels that an address can be on, and what waits for each',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/channels' },
    input: inBusiness,
    output: z.array(ChannelInfo),
  },
} as const satisfies Record<string, CallSpec>;
