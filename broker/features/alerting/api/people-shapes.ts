/** Businesses, and what each has: recipients, groups, offers and templates. */
import { z } from 'zod';
import { OfferSettings, Recipient, revised } from '../../../../sdk/api/index.ts';
import { Address } from '../../../../sdk/api/index.ts';

const label = Recipient.shape.name;
const zone = Recipient.shape.zone.unwrap();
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

export const BusinessInfo = BusinessSettings.extend({ name: z.string(), recipientCount: z.number(), ...revised });
export type BusinessInfo = z.output<typeof BusinessInfo>;

export const RecipientInfo = Recipient.extend(revised);
export type RecipientInfo = z.output<typeof RecipientInfo>;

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
  ...revised,
});
export type GroupInfo = z.output<typeof GroupInfo>;

export const OfferInfo = OfferSettings.extend({
  text: z.string().describe('Its own subscription, or nothing if others feed it'),
  subscription: z.string().describe('The id that its own subscription has'),
  usage: z.string().describe('Such as SUB 101 STOCK [THRESHOLD]'),
  choiceCount: z.number(),
  ...revised,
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

export const TemplateInfo = Template.extend(revised);
export type TemplateInfo = z.output<typeof TemplateInfo>;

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
