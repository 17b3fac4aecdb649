import {
  InputError,
  checkedText,
  distinct,
  durationSetting,
  rateSetting,
  secretSetting,
  suggest,
  z,
} from '../../../sdk/internal.ts';
import { MailSettings, countrySetting, readMailbox, readUrl } from '../../../sdk/node/internal.ts';

const NUMBER_BLANKS = ['number', 'digits', 'national'] as const;
const BLANKS = [...NUMBER_BLANKS, 'title', 'text', 'id'] as const;
export type Blanks = Record<(typeof BLANKS)[number], string>;

/** In one pass, so that a value that looks like a blank stays as it is. */
export function fill(
  pattern: string,
  valueOf: (name: keyof Blanks) => string,
  known: readonly string[] = BLANKS,
): string {
  return pattern.replace(/\{(\w+)\}/g, (blank, name: string) => {
    if (known.includes(name)) return valueOf(name as keyof Blanks);
    throw new InputError(`${blank} cannot stand here. ${suggest(name, known, (each) => `{${each}}`)}`);
  });
}

function checkUrl(pattern: string): void {
  const [one, other] = ['1', '2'].map((value) => readUrl(fill(pattern, () => value)).origin);
  if (one !== other) throw new InputError('A blank cannot stand in the host, or a recipient could choose that.');
}

const Gateway = z
  .strictObject({
    name: z
      .string()
      .regex(/^[a-z][a-z\d-]*$/, 'Use lower-case letters, digits and "-", and start with a letter')
      .describe('An address is this, a colon and a number'),
    kind: z.enum(['pager', 'fax', 'mms']).describe('What it carries'),
    email: checkedText((pattern) => readMailbox(fill(pattern, () => '1', NUMBER_BLANKS)))
      .optional()
      .describe('For an e-mail gateway: its address, such as {digits}@fax.example.com'),
    subject: checkedText((pattern) => fill(pattern, String))
      .optional()
      .describe("That e-mail's subject. Without it, the title; for a pager, none"),
    url: secretSetting(
      'For an HTTP gateway: its URL, which may hold {number}, {text} and the like',
      checkedText(checkUrl),
    ),
    body: secretSetting(
      'What is posted there, with the same blanks. Without it, the request is a GET',
      checkedText((pattern) => fill(pattern, String)),
    ),
    format: z
      .enum(['form', 'json', 'xml'])
      .default('form')
      .describe('What that body is, and so how values are escaped'),
    authorization: secretSetting('Its Authorization header'),
    success: z.string().optional().describe('What its answer must hold, if it answers 200 even to a failure'),
    maxLength: z.int().min(10).optional().describe('A longer text is cut. Without it: 240 for a pager, 1,600 for MMS'),
  })
  .refine(({ email, url }) => !email !== !url, 'Give either email or url');
export type Gateway = z.infer<typeof Gateway>;

export const GatewaySettings = z.strictObject({
  gateways: z
    .array(Gateway)
    .check(distinct('name', ({ name }) => name))
    .default([])
    .describe('The services that carry pages, faxes and MMS'),
  smtp: MailSettings.prefault({}).describe('How e-mail gateways are reached'),
  country: countrySetting(),
  timeout: durationSetting('15s', '100ms').describe('How long an HTTP gateway may take'),
  rate: rateSetting(),
});
