import {
  InputError,
  checkedText,
  distinct,
  filtersOverlap,
  secretSetting,
  topicFault,
  topicFilterSetting,
  z,
} from '../../../sdk/internal.ts';
import { authoritySetting } from '../../../sdk/node/internal.ts';

/** A bare host is taken as `mqtt://`. */
export function readUrl(text: string): URL {
  const whole = text.includes('://') ? text.trim() : `mqtt://${text.trim()}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url?.hostname || !/^(?:mqtts?|wss?):$/.test(url.protocol))
    throw new InputError('Write an address such as mqtt://example.com:1883. It may also begin with mqtts, ws or wss');
  if (url.username || url.password)
    throw new InputError('Give the login as username and password, and not in the address');
  return url;
}

const filters = z.array(topicFilterSetting());

const prefix = checkedText((text) => {
  if (topicFault(`${text}x`)) throw new InputError('Write the start of a topic, such as plant/');
}).default('');

const Remote = z.strictObject({
  url: checkedText(readUrl).describe('Such as mqtt://example.com:1883. Also mqtts, ws and wss'),
  username: z.string().optional().describe('For a broker that wants a login'),
  password: secretSetting('The password of that login'),
  in: filters.default([]).describe('The topic filters that are brought in from it'),
  out: filters.default([]).describe('The topic filters that are sent out to it'),
  localPrefix: prefix.describe('Stands before each topic on this side, such as plant/'),
  remotePrefix: prefix.describe('Stands before each topic on its side'),
  persistent: z
    .boolean()
    .default(true)
    .describe('Whether it is asked to keep what comes while the bridge is away, for a day'),
  clientId: z.string().min(1).optional().describe('Without one, one is made up and kept'),
  ca: authoritySetting(),
});
export type Remote = z.output<typeof Remote>;

export const nameOf = ({ url, localPrefix }: Remote): string => {
  const { host } = readUrl(url);
  return localPrefix ? `${host}/${localPrefix.replace(/\/$/, '')}` : host;
};

export const isBothWays = (remote: Remote): boolean =>
  remote.in.some((a) => remote.out.some((b) => filtersOverlap(a, b)));

export const Settings = z.strictObject({
  brokers: z
    .array(Remote)
    .check(
      distinct(
        'host and localPrefix',
        ({ url, localPrefix }) => `${url.replace(/^\s*\w+:\/\/|\/.*/g, '')} ${localPrefix}`,
      ),
    )
    .default([])
    .describe('The MQTT brokers to connect to'),
});
