/** The calls about businesses, their recipients and their groups. */
import { z } from 'zod';
import { nothing, type CallSpec } from '../../../../sdk/api/call-spec.ts';
import { OfferNumber, ParameterValues, Recipient, conditional } from '../../../../sdk/api/index.ts';
import { inBusiness, pageOf, paged } from './paging.ts';
import { BusinessInfo, BusinessSettings, GroupInfo, RecipientChange, RecipientInfo } from './people-shapes.ts';

const created = { created: z.boolean() };
const named = z.strictObject({ name: z.string() });
const byRecipient = inBusiness.extend({ id: z.string() });
const byGroup = inBusiness.extend(named.shape);
const byChoice = byRecipient.extend({ offer: OfferNumber, values: ParameterValues.default({}) });
const recipientFilter = { group: z.string().optional(), offer: OfferNumber.optional() };

export const PEOPLE_CALLS = {
  'businesses.list': {
    summary: "The caller's business, first; for an admin, the others too",
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/businesses' },
    input: nothing,
    output: z.array(BusinessInfo),
  },
  'businesses.put': {
    summary: 'Creates a business, or replaces its settings',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'PUT', path: '/api/businesses/{name}', createdWhen: 'created' },
    input: BusinessSettings.extend({ ...named.shape, ...conditional }),
    output: BusinessInfo.extend(created),
  },
  'businesses.delete': {
    summary: 'Removes a business that has no accounts, with all that it has',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/businesses/{name}' },
    input: named.extend(conditional),
    output: named,
  },

  'recipients.list': {
    summary: 'Recipients, by id. The search reads ids, names and addresses',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/recipients' },
    input: paged.extend(recipientFilter),
    output: pageOf(RecipientInfo),
  },
  'recipients.get': {
    summary: 'One recipient',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/recipients/{id}' },
    input: byRecipient,
    output: RecipientInfo,
  },
  'recipients.put': {
    summary: 'Creates or changes a recipient. What is left out stays as it is',
    role: 'analyst',
    topics: { id: 'recipient' },
    changes: true,
    http: { method: 'PUT', path: '/api/recipients/{id}', createdWhen: 'created' },
    // A webhook's address is a secret.
    unlogged: ['addresses'],
    input: RecipientChange.extend({ ...inBusiness.shape, ...conditional }),
    output: RecipientInfo.extend(created),
  },
  'recipients.delete': {
    summary: 'Removes a recipient. An address that was stopped stays so',
    role: 'analyst',
    topics: { id: 'recipient' },
    changes: true,
    http: { method: 'DELETE', path: '/api/recipients/{id}' },
    input: byRecipient.extend(conditional),
    output: z.object({ id: z.string() }),
  },
  'recipients.choose': {
    summary: 'Subscribes a recipient to an offer. It replaces a choice with the same required values',
    role: 'analyst',
    topics: { id: 'recipient', offer: 'offer' },
    changes: true,
    http: { method: 'POST', path: '/api/recipients/{id}/choices/{offer}' },
    input: byChoice,
    output: RecipientInfo,
  },
  'recipients.drop': {
    summary: "Ends those of a recipient's choices of an offer that have these values",
    role: 'analyst',
    topics: { id: 'recipient' },
    changes: true,
    http: { method: 'DELETE', path: '/api/recipients/{id}/choices/{offer}' },
    input: byChoice,
    output: RecipientInfo,
  },
  'recipients.link': {
    summary: "A signed link to the recipient's own page. With `revoke`, the earlier ones stop working",
    role: 'analyst',
    topics: { id: 'recipient' },
    changes: true,
    http: { method: 'POST', path: '/api/recipients/{id}/link' },
    input: byRecipient.extend({ revoke: z.boolean().default(false) }),
    output: z.object({ url: z.string(), expires: z.string() }),
  },
  'recipients.import': {
    summary: 'Adds and changes recipients from a CSV, xlsx or JSON file. If a row is wrong, nothing changes',
    role: 'analyst',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: '/api/recipients', bytesBody: 'file' },
    input: inBusiness.extend({
      file: z.string().describe('Its bytes, in base64'),
      replace: z.boolean().default(false).describe('Also removes the recipients that are not in it'),
      dryRun: z.boolean().default(false).describe('Only says what would change'),
    }),
    output: z.object({
      added: z.number(),
      changed: z.number(),
      unchanged: z.number(),
      removed: z.number(),
      remarks: z.array(z.string()).describe('What was assumed, or left out, in reading it'),
    }),
  },
  'recipients.export': {
    summary: 'Recipients as CSV, which can be imported again',
    role: 'analyst',
    topics: 'none',
    http: { method: 'GET', path: '/api/recipients.csv', textAnswer: { field: 'csv', contentType: 'text/csv' } },
    input: inBusiness.extend(recipientFilter),
    output: z.object({ csv: z.string() }),
  },

  'groups.list': {
    summary: 'Groups, by name',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/groups' },
    input: paged,
    output: pageOf(GroupInfo),
  },
  'groups.put': {
    summary: 'Creates or changes a group. What is left out stays as it is',
    role: 'analyst',
    topics: { name: 'group' },
    changes: true,
    wipes: true,
    http: { method: 'PUT', path: '/api/groups/{name}', createdWhen: 'created' },
    input: byGroup.extend({
      ...conditional,
      ...GroupInfo.pick({ title: true, url: true, keepFor: true }).partial().shape,
      token: z.string().max(4096).nullable().optional().describe('Sent to the URL as a bearer token, and never shown'),
      add: z.array(z.string()).default([]).describe('The ids of recipients who join'),
      remove: z.array(z.string()).default([]).describe('The ids of recipients who leave'),
    }),
    output: GroupInfo.extend(created),
  },
  'groups.delete': {
    summary: 'Removes a group. Its members stay recipients',
    role: 'analyst',
    topics: { name: 'group' },
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/groups/{name}' },
    input: byGroup.extend(conditional),
    output: named,
  },
  'groups.lookUp': {
    summary: "Asks a group's URL now who is in it",
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/groups/{name}/look-up' },
    input: byGroup,
    output: z.object({
      count: z.number(),
      members: z.array(Recipient).describe('The first 100'),
      remarks: z.array(z.string()).describe('The first few members that were left out, and why'),
    }),
  },
} as const satisfies Record<string, CallSpec>;
