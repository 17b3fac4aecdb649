/** Recipients and offers, as their own pages show them. */
import { z } from 'zod';
import { isZone } from '../../engine/contracts/index.ts';

const label = z.string().trim().max(200);
const zone = z.string().refine(isZone, 'That is not a time zone. Write one such as Europe/Berlin');
const clockTime = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'Write a time such as 07:30');
const names = z.array(z.string().max(200)).max(1000);

export const Address = z.object({
  channel: z.string().describe('Such as `sms`'),
  to: z.string().trim().max(2000),
  trusted: z.boolean().describe("An admin set it, so it may lead into the broker's own network"),
  stopped: z.boolean().describe('Its owner has asked for nothing more to be sent there'),
});
export type Address = z.output<typeof Address>;

export const QuietHours = z.strictObject({ from: clockTime, to: clockTime });
export type QuietHours = z.output<typeof QuietHours>;

export const ParameterValue = z.union([z.string().max(200), z.number()]);
export const ParameterValues = z.record(z.string(), ParameterValue);
export type ParameterValues = z.output<typeof ParameterValues>;

export const OfferNumber = z.int().min(1).max(999_999_999);

export const Choice = z.object({ offer: OfferNumber, values: ParameterValues });
export type Choice = z.output<typeof Choice>;

export const Recipient = z.object({
  id: z.string(),
  name: label,
  addresses: z.array(Address).describe('In order of preference'),
  use: z.enum(['first', 'all']).describe('The first address that works, or all at once'),
  zone: zone.nullable().describe("Null for the business's"),
  quiet: QuietHours.nullable().describe('What is not urgent waits until these end'),
  groups: z.array(z.string()).max(100),
  choices: z.array(Choice),
});
export type Recipient = z.output<typeof Recipient>;

export const Parameter = z.strictObject({
  name: z.string().regex(/^[A-Za-z_]\w{0,39}$/, 'Use up to 40 letters, digits and "_", and start with a letter'),
  label: label.default(''),
  type: z.enum(['text', 'number']).default('text'),
  default: ParameterValue.optional().describe('Without one it must be given, and tells one choice from another'),
  min: z.number().optional(),
  max: z.number().optional(),
  choices: names.optional().describe('The only texts that it may be'),
  upperCase: z.boolean().default(false).describe('Text is put in capitals'),
});
export type Parameter = z.output<typeof Parameter>;

export const OfferSettings = z.strictObject({
  number: OfferNumber,
  title: label.min(1),
  description: z.string().max(1000).default(''),
  parameters: z.array(Parameter).max(10).default([]),
  when: z.string().max(4000).default('').describe("A condition on a match, which reads a choice's as `param.NAME`"),
  oncePer: z.string().default('').describe("For each choice and key: a duration, or `day` in the recipient's zone"),
  template: z.string().default(''),
  open: z.boolean().default(false).describe('Anyone may text SUB for it, and so become a recipient'),
  listed: z.boolean().default(true).describe('Recipients may choose it themselves'),
});
export type OfferSettings = z.output<typeof OfferSettings>;
