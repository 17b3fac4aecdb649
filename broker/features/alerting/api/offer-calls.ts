/** The calls about what recipients choose from, and the words that they get. */
import { z } from 'zod';
import type { CallSpec } from '../../../../sdk/api/call-spec.ts';
import { Match, OfferNumber, OfferSettings, ParameterValues, conditional } from '../../../../sdk/api/index.ts';
import { Address } from '../../../../sdk/api/index.ts';
import { DeliveryInfo } from './inbox-shapes.ts';
import { inBusiness, pageOf, paged } from './paging.ts';
import { OfferInfo, TemplateInfo, Wordings } from './people-shapes.ts';

const byNumber = inBusiness.extend({ number: OfferNumber });
const byName = inBusiness.extend({ name: z.string() });

const warnings = z.array(z.string()).describe('Of the variables that it names and that do not exist');
const trial = inBusiness.extend({
  template: z.string().optional().describe('A stored template. With neither this nor `wordings`, the plain words'),
  wordings: Wordings.optional().describe('One that is not stored'),
  match: Match.partial().optional().describe('What to fill it with. What is left out is made up'),
  subscription: z.string().optional().describe("Or this subscription's newest match in the inbox"),
  recipient: z.string().optional(),
  offer: OfferNumber.optional(),
  values: ParameterValues.default({}),
  count: z.int().min(1).max(1_000_000).default(1).describe('More than 1 makes a digest'),
});

export const OFFER_CALLS = {
  'offers.list': {
    summary: 'Offers, by number',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/offers' },
    input: paged,
    output: pageOf(OfferInfo),
  },
  'offers.get': {
    summary: 'One offer',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/offers/{number}' },
    input: byNumber,
    output: OfferInfo,
  },
  'offers.put': {
    summary: 'Creates or replaces an offer. Its choices stay',
    role: 'analyst',
    topics: { number: 'offer' },
    changes: true,
    http: { method: 'PUT', path: '/api/offers/{number}', createdWhen: 'created' },
    input: OfferSettings.extend({
      ...inBusiness.shape,
      ...conditional,
      text: z.string().optional().describe('Its own subscription, as XML or shorthand. Empty for none'),
      force: z.boolean().default(false).describe('Ends the choices that no longer fit its parameters'),
    }),
    output: OfferInfo.extend({ created: z.boolean() }),
  },
  'offers.delete': {
    summary: 'Removes an offer, with its own subscription and every choice of it',
    role: 'analyst',
    topics: { number: 'offer' },
    changes: true,
    http: { method: 'DELETE', path: '/api/offers/{number}' },
    input: byNumber.extend(conditional),
    output: z.object({ number: z.number() }),
  },
  'offers.demand': {
    summary: 'What is wanted: each set of values that has been chosen, and by how many',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/offers/{number}/demand' },
    input: paged.extend(byNumber.shape),
    output: pageOf(z.object({ values: ParameterValues, count: z.number() })),
  },

  'templates.list': {
    summary: 'Templates, by name',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/templates' },
    input: paged,
    output: pageOf(TemplateInfo),
  },
  'templates.get': {
    summary: 'One template',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/templates/{name}' },
    input: byName,
    output: TemplateInfo,
  },
  'templates.put': {
    summary: 'Creates or replaces a template',
    role: 'analyst',
    topics: { name: 'template' },
    changes: true,
    http: { method: 'PUT', path: '/api/templates/{name}', createdWhen: 'created' },
    input: byName.extend({ wordings: Wordings, ...conditional }),
    output: TemplateInfo.extend({ created: z.boolean(), warnings }),
  },
  'templates.delete': {
    summary: 'Removes a template. Whatever names it is then sent in plain words',
    role: 'analyst',
    topics: { name: 'template' },
    changes: true,
    http: { method: 'DELETE', path: '/api/templates/{name}' },
    input: byName.extend(conditional),
    output: z.object({ name: z.string() }),
  },
  'templates.preview': {
    summary: 'What a channel would be given. A fault in the template is answered as `problem`, beside the plain words',
    role: 'analyst',
    topics: 'readable',
    http: { method: 'POST', path: '/api/messages/preview' },
    input: trial.extend({ channel: z.string(), to: Address.shape.to.default('') }),
    output: z.object({
      title: z.string(),
      text: z.string(),
      html: z.string().optional(),
      problem: z
        .object({
          message: z.string(),
          wording: z.string().optional(),
          part: z.string().optional(),
          line: z.number().optional(),
          column: z.number().optional(),
        })
        .optional(),
      warnings,
      variables: z.record(z.string(), z.unknown()).describe('All that the template could read'),
    }),
  },
  'templates.test': {
    summary: "Sends one message now, to `to` or to the recipient's address on the channel, and gives the answer",
    role: 'analyst',
    topics: 'readable',
    changes: true,
    http: { method: 'POST', path: '/api/messages/test' },
    input: trial.extend({ channel: z.string(), to: Address.shape.to.optional() }),
    output: DeliveryInfo,
  },
} as const satisfies Record<string, CallSpec>;
