import {
  InputError,
  checkedText,
  distinct,
  secretSetting,
  topicFault,
  topicFilterFault,
  topicFilterSetting,
  z,
} from '../../../sdk/internal.ts';
import { ClientTls } from '../../../sdk/node/internal.ts';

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

/** `$share/GROUP/`, or EMQX's `$queue/`, asks for a share of what the rest of the filter covers. */
export function splitShare(text: string): { share: string; filter: string } {
  const [share = ''] = /^(?:\$share\/[^/+#]+|\$queue)\//.exec(text) ?? [];
  return { share, filter: text.slice(share.length) };
}

const incoming = checkedText((text) => {
  const { filter } = splitShare(text);
  if (/^\$share(?:\/|$)/.test(filter)) throw new InputError('Write a shared subscription as $share/GROUP/FILTER');
  if (topicFilterFault(filter)) throw new InputError(`The topic ${topicFilterFault(filter)}`);
});

const outgoing = topicFilterSetting().refine(
  (text) => !splitShare(text).share,
  'Only what is brought in can be shared. Give the filter alone',
);

const prefix = checkedText((text) => {
  if (topicFault(`${text}x`)) throw new InputError('Write the start of a topic, such as plant/');
}).default('');

const Remote = z.strictObject({
  url: checkedText(readUrl).describe('Such as mqtt://example.com:1883. Also mqtts, ws and wss'),
  username: z.string().optional().describe('For a broker that wants a login'),
  password: secretSetting('The password of that login'),
  in: z
    .array(incoming)
    .default([])
    .describe('The topic filters that are brought in from it. One may begin with $share/GROUP/'),
  out: z.array(outgoing).default([]).describe('The topic filters that are sent out to it'),
  localPrefix: prefix.describe('Stands before each topic on this side, such as plant/'),
  remotePrefix: prefix.describe('Stands before each topic on its side'),
  persistent: z
    .boolean()
    .default(true)
    .describe('Whether it is asked to keep what comes while the bridge is away, for a day'),
  clientId: z.string().min(1).optional().describe('Without one, one is made up and kept'),
  ...ClientTls.shape,
});
export type Remote = z.output<typeof Remote>;

export const nameOf = ({ url, localPrefix }: Remote): string => {
  const { host } = readUrl(url);
  return localPrefix ? `${host}/${localPrefix.replace(/\/$/, '')}` : host;
};

export const SESSIONS = 'sessions';

/** What is stored of each bridge: what the other broker knows it by, and holds for it. */
export interface Kept {
  clientId: string;
  filters: string[];
}

/** A wrong address is refused in its own place. */
function nameOrUrlOf(remote: Remote): string {
  try {
    return nameOf(remote);
  } catch {
    return remote.url;
  }
}

export const Settings = z.strictObject({
  brokers: z
    .array(Remote)
    .check(distinct('host and localPrefix', nameOrUrlOf))
    .default([])
    .describe('The MQTT brokers to connect to'),
});
