import {
  InputError,
  NAME_RULE,
  checkedText,
  distinct,
  durationSetting,
  isName,
  parseCondition,
  parseExpression,
  secretSetting,
  topicFilterSetting,
  z,
} from '../../../sdk/internal.ts';
import { ClientTls } from '../../../sdk/node/internal.ts';
import { compileRename } from './rename.ts';

const USUAL_PORTS: Record<string, string> = { 'tcp:': '4773', 'tls:': '4774' };

function readAddress(text: string, schemes: RegExp, advice: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url?.hostname || !schemes.test(url.protocol)) throw new InputError(advice);
  if (url.username || url.password) throw new InputError('Give the login in its own setting, and not in the address');
  return url;
}

/** A bare host is taken as `tcp://`. */
export function brokerUrl(text: string): URL {
  const advice = 'Write an address such as tcp://example.com:4773, or tls://example.com:4774';
  const url = readAddress(text.includes('://') ? text : `tcp://${text.trim()}`, /^(?:tcp|tls):$/, advice);
  return new URL(`${url.protocol}//${url.hostname}:${url.port || USUAL_PORTS[url.protocol]}`);
}

/** Undefined for the name of a broker. */
export function consumerUrl(text: string): URL | undefined {
  if (isName(text)) return undefined;
  const advice =
    "Write a linked broker's name, or an address that begins with tcp://, tls://, udp://, http:// or https://";
  const url = readAddress(text, /^(?:tcp|tls|udp|https?):$/, advice);
  if (!url.protocol.startsWith('http') && !Number(url.port)) throw new InputError('Give the address a port');
  return url;
}

const name = z.string().max(64).refine(isName, NAME_RULE);

const Remote = z.strictObject({
  url: checkedText(brokerUrl).describe('Its native port, such as tcp://example.com:4773 or tls://example.com:4774'),
  token: secretSetting('A token of an account there'),
  username: z.string().optional().describe('In place of a token, the name of that account'),
  password: secretSetting('The password of that account'),
  ...ClientTls.shape,
});
export type Remote = z.output<typeof Remote>;

const Field = z.strictObject({
  name: z.string().min(1).describe('Its name in the new body'),
  value: checkedText(parseExpression).describe('An expression over the event, such as (value - 32) / 1.8'),
});

const Rule = z.strictObject({
  name: name.describe('Names its queue'),
  topic: topicFilterSetting().describe('The topic filter of the events that it takes'),
  when: checkedText(parseCondition).optional().describe('A condition that they must meet, such as value > 90'),
  to: checkedText(consumerUrl).describe("A linked broker's name, or an address with tcp, tls, udp, http or https"),
  rename: checkedText(compileRename)
    .optional()
    .describe('The new topic. {$topic} is the old one, {2} its second level, {2+} all from there, {line} a field'),
  fields: z
    .array(Field)
    .check(distinct('name', (field) => field.name))
    .default([])
    .describe('With any, the body is made anew from these alone'),
  format: z.string().min(1).optional().describe('What to convert the body to, such as json or xml'),
  send: z
    .enum(['body', 'event'])
    .default('body')
    .describe('What a plain consumer gets: the body alone, or JSON that also has the topic, id, time and headers'),
  framing: z
    .enum(['line', 'length'])
    .default('line')
    .describe('Over TCP: one event a line, or each after its length in four bytes'),
  authorization: secretSetting('Over HTTP: the Authorization header'),
  ...ClientTls.shape,
});
export type Rule = z.output<typeof Rule>;

export const Settings = z.strictObject({
  name: name.optional().describe('What linked brokers call this one. Without it, one is made up and kept'),
  brokers: z
    .array(Remote)
    .check(distinct('url', ({ url }) => brokerUrl(url).href))
    .default([])
    .describe('The brokers to dial. A link carries events both ways, so only one end dials'),
  accounts: z
    .array(z.string())
    .default([])
    .describe('The accounts, besides admins, that other brokers may dial in with'),
  rules: z
    .array(Rule)
    .check(distinct('name', (rule) => rule.name))
    .default([])
    .describe('Send events to a broker or a plain consumer, whether or not it has subscribed'),
  forgetAfter: durationSetting('7d', '1m').describe('How long events are stored for a broker that cannot be reached'),
});
export type Settings = z.output<typeof Settings>;
