/** Businesses, and what each has: recipients, groups, offers and templates. */
import { z } from 'zod';
import { isZone } from '../language/index.ts';

const label = z.string().trim().max(200);
const zone = z.string().refine(isZone, 'That is not a time zone. Write one such as Europe/Berlin');
const clockTime = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'Write a time such as 07:30');
const names = z.array(z.string().max(200)).max(1000);

export const BusinessSettings = z.strictObject({
  title: label.default('').describe('As its recipients know it'),
  accounts: names.default([]).describe('The accounts that act for it, and see no other'),
  zone: zone.default('UTC').describe('For its recipients who have none'),
  numbers: names.default([]).describe('The numbers that people text it on. Without any, all that no other has'),
  ownChannels: names.default([]).describe('The channels on which recipients may add addresses themselves'),
  help: z.string().max(300).default('').describe('Added to the reply to HELP, such as how to reach a person'),
});
export type BusinessSettings = z.output<typeof BusinessSettings>;

export const BusinessInfo = BusinessSettings.extend({ name: z.string(), recipientCount: z.number() });
export type BusinessInfo = z.output<typeof BusinessInfo>;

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

/** What is left out stays as it is. A recipient as it was given out will do. */
export const RecipientChange = z.strictObject({
  ...Recipient.partial().shape,
  id: z.string(),
  addresses: z
    .array(Address.partial({ trusted: true, stopped: true }))
    .max(10)
    .optional(),
});
export type RecipientChange = z.output<typeof RecipientChange>;

export const GroupInfo = z.object({
  name: z.string(),
  title: label,
  memberCount: z.number().describe('Recipients kept here that name it'),
  url: z.string().nullable().describe("Where the business's own system says who else is in it"),
  hasToken: z.boolean(),
  keepFor: z.string().describe('How long an answer from there is used'),
  trusted: z.boolean().describe('An admin set the URL'),
});
export type GroupInfo = z.output<typeof GroupInfo>;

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

export const OfferInfo = OfferSettings.extend({
  text: z.string().describe('Its own subscription, or nothing if others feed it'),
  subscription: z.string().describe('The id that its own subscription has'),
  usage: z.string().describe('Such as SUB 101 STOCK [THRESHOLD]'),
  choiceCount: z.number(),
});
export type OfferInfo = z.output<typeof OfferInfo>;

const liquid = z.string().max(65_536).default('');

export const Wording = z.strictObject({
  title: liquid,
  text: liquid,
  html: liquid.describe('For a channel that takes HTML'),
  digest: liquid.describe('The text of a digest'),
});
export type Wording = z.output<typeof Wording>;

export const Wordings = z
  .record(z.string().max(100), Wording)
  .describe("By channel, and `default` for the rest. A part that is empty is the default's");
export type Wordings = z.output<typeof Wordings>;

export const Template = z.object({ name: z.string(), wordings: Wordings });
export type Template = z.output<typeof Template>;

export const ChannelInfo = z.object({
  name: z.string(),
  summary: z.string(),
  running: z.boolean(),
  html: z.boolean(),
  rate: z.number().optional().describe('The most messages a second'),
  waiting: z.number().describe("The business's notifications that are in the outbox for it"),
  dead: z.number().describe("The business's dead letters"),
});
export type ChannelInfo = z.output<typeof ChannelInfo>;
