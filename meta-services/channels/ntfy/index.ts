import {
  InputError,
  checkedText,
  defineService,
  durationSetting,
  forSending,
  oneLine,
  quote,
  rateSetting,
  secretSetting,
  shorten,
  z,
  type Message,
} from '../../../sdk/internal.ts';
import { HttpClient, readUrl } from '../../../sdk/node/internal.ts';

/** ntfy's five, by an event's ten. The usual 4 is its usual 3. */
const PRIORITIES = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5];
/** As JSON. A server takes 4,096 bytes of text, and twice that for the whole request. */
const MAX_TEXT_BYTES = 4000;
/** A wrong token, or an address at which there is no ntfy. It knows every topic, so none gives a 404. */
const WRONG_SETTINGS = [301, 302, 401, 404, 405];

const Settings = z.strictObject({
  server: checkedText(readUrl).optional().describe('The server of an address that is only a topic'),
  token: secretSetting('An access token, which is sent to that server alone'),
  timeout: durationSetting('15s', '100ms').describe('How long a server may take'),
  rate: rateSetting(),
});

/** A topic on the server of the settings, or a topic's whole URL. Throws an `InputError`. */
function readTopic(written: string, own: string | undefined): { server: string | undefined; topic: string } {
  const text = written.trim();
  const url = text.includes('/') ? readUrl(text) : undefined;
  const [, server, topic = text] = (url && /^(\w+:\/\/.*?\/)([^/]+)\/?$/.exec(url.href)) ?? [];
  if (!/^[\w-]{1,64}$/.test(topic))
    throw new InputError(`${quote(topic)} is not an ntfy topic, which has up to 64 letters, digits, - and _.`);
  if (!server && !own)
    throw new InputError(
      `Write the topic's whole URL, such as https://ntfy.example.com/${topic}, or set the server of channel.ntfy.`,
    );
  return { server, topic };
}

function bodyOf(topic: string, { title, text, priority, match, links = {} }: Message): string {
  let message = shorten(text || title, MAX_TEXT_BYTES);
  while (Buffer.byteLength(JSON.stringify(message)) > MAX_TEXT_BYTES)
    message = shorten(message, Math.floor(message.length * 0.95));
  const { acknowledge } = links;
  return JSON.stringify({
    topic,
    title: shorten(oneLine(title), 200),
    message,
    priority: PRIORITIES[priority],
    tags: match?.cleared ? ['white_check_mark'] : undefined,
    actions: acknowledge
      ? [{ action: 'http', label: 'Acknowledge', url: acknowledge, method: 'POST', clear: true }]
      : [],
  });
}

export const ntfyChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'ntfy',
    version: '1.0.0',
    summary: 'Pushes to phones through an ntfy server',
    runtimes: ['node'],
    settings: Settings,
  },
  start(context) {
    const { token, timeout, rate } = context.settings;
    const own = context.settings.server && readUrl(context.settings.server).href.replace(/\/?$/, '/');
    const http = context.own(new HttpClient(context.clock));
    return {
      rate,
      concurrency: 16,
      address(written) {
        const { server = '', topic } = readTopic(written, own);
        return server + topic;
      },
      async send(message, signal) {
        const { server = own!, topic } = forSending(() => readTopic(message.to, own));
        const isOwn = server === own;
        const headers = {
          'content-type': 'application/json',
          ...(isOwn && token && { authorization: `Bearer ${token}` }),
        };
        // An admin chose that server, whoever chose the topic.
        const trusted = isOwn || message.trusted;
        return http.deliver({
          url: server,
          trusted,
          method: 'POST',
          headers,
          body: bodyOf(topic, message),
          timeout,
          signal,
          echoes: true,
          // A 403 is about the topic, and so the settings' fault only if an admin chose that.
          mendable: isOwn ? [...WRONG_SETTINGS, ...(message.trusted ? [403] : [])] : [],
        });
      },
    };
  },
});
