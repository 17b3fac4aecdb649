import { checkedText, durationSetting, rateSetting, secretSetting, z } from '../../../sdk/internal.ts';
import { authoritySetting, countrySetting, readUrl } from '../../../sdk/node/internal.ts';

/** SMPP's strings are ASCII, and end at a NUL. */
const ascii = (): z.ZodString => z.string().regex(/^[ -~]*$/, 'Use only ASCII letters, digits and signs');

const SmppSettings = z.strictObject({
  host: z.string().optional().describe("The SMSC's name or address"),
  port: z.int().min(1).max(65_535).default(2775).describe("The SMSC's port"),
  tls: z.boolean().default(false).describe('Whether the connection is encrypted'),
  ca: authoritySetting(),
  systemId: ascii().optional().describe('The name of the account'),
  password: secretSetting('Its password', ascii()),
  systemType: ascii().default('').describe('Only if the carrier gives one'),
  bind: z
    .enum(['transceiver', 'transmitter'])
    .default('transceiver')
    .describe('A transmitter gets no receipts and no incoming texts'),
  window: z.int().min(1).max(10_000).default(100).describe('How many parts may be unanswered at once'),
  receiptIds: z
    .enum(['same', 'decimal', 'hex'])
    .default('same')
    .describe('For an SMSC that gives an id in one base and its receipt in the other: the base of the receipt'),
  enquireEvery: durationSetting('30s', '1s').describe('After how long a silence the link is tested'),
  timeout: durationSetting('10s', '100ms').describe('How long an answer may take, before it binds anew'),
});

const KannelSettings = z.strictObject({
  url: checkedText(readUrl).optional().describe("smsbox's address, such as http://localhost:13013/cgi-bin/sendsms"),
  username: z.string().optional().describe('Of a sendsms-user'),
  password: secretSetting('Its password'),
  smsc: z.string().optional().describe('The smsc-id to send through, if Kannel is not to choose'),
  callbackKey: secretSetting(
    'What Kannel must show when it brings a receipt or a text. Without it, neither is taken',
    z.string().regex(/^[\w-]{16,}$/, 'Give 16 or more letters, digits, - and _'),
  ),
  callbackHost: z.string().default('127.0.0.1').describe('The IP address on which to listen for those'),
  callbackPort: z.int().min(0).max(65_535).default(4780).describe('The port for those'),
  callbackUrl: checkedText(readUrl).optional().describe('That listener as Kannel reaches it, if not by that address'),
});

export const SmsSettings = z.strictObject({
  via: z.enum(['smpp', 'kannel']).default('smpp').describe('Straight to an SMSC, or through Kannel'),
  from: z
    .string()
    .regex(/^(?:\+?\d{1,15}|[ -~]{1,11})$/, 'Give a number with no spaces, or a name of up to 11 ASCII characters')
    .optional()
    .describe('The sender: a number with +, a short code, or a name'),
  country: countrySetting(),
  maxParts: z.int().min(1).max(255).default(6).describe('A text that needs more parts than this is cut'),
  receipts: z.boolean().default(true).describe('Whether to ask for delivery receipts'),
  rate: rateSetting(),
  smpp: SmppSettings.prefault({}).describe('For via smpp'),
  kannel: KannelSettings.prefault({}).describe('For via kannel'),
});
export type SmsSettings = z.infer<typeof SmsSettings>;
