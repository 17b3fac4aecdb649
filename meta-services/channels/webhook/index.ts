import {
  InputError,
  NAME_RULE,
  SendError,
  checkedText,
  defineService,
  distinct,
  durationSetting,
  forSending,
  isName,
  quote,
  rateSetting,
  secretSetting,
  stringifyJson,
  z,
} from '../../../sdk/internal.ts';
import { HttpClient, LOGIN_FAULTS, askDiscordToConfirm, readUrl } from '../../../sdk/node/internal.ts';
import { FORMATS, FORMAT_NAMES, type FormatName } from './formats.ts';
import { readKeys, signedHeaders } from './signature.ts';

const Endpoint = z.strictObject({
  name: z.string().refine(isName, NAME_RULE.slice(0, -1)).describe('What an admin gives as the address'),
  url: checkedText(readUrl).meta({ description: 'Where messages are posted', secret: true }),
  format: z.enum(FORMAT_NAMES).optional().describe('Without it, the one that the host is known to want, else json'),
  secret: secretSetting('Signs its messages, in place of the common secret', checkedText(readKeys)),
  authorization: secretSetting('Its Authorization header, such as Bearer and a token'),
});

const Settings = z.strictObject({
  secret: secretSetting('Signs messages: whsec_ and 24 or more random bytes in Base64', checkedText(readKeys)),
  endpoints: z
    .array(Endpoint)
    .check(distinct('name', ({ name }) => name))
    .default([])
    .describe('Receivers that have a name, so that their URLs stay secret'),
  timeout: durationSetting('15s', '100ms').describe('How long a receiver may take'),
  concurrency: z
    .int()
    .min(1)
    .max(1000)
    .default(32)
    .describe('How many requests to one receiver may be under way at once. Its idle addresses share as many again'),
  rate: rateSetting(),
});

interface Target {
  address: string;
  url: string;
  format: FormatName;
  named?: boolean;
  secret?: string;
  authorization?: string;
}

const formatFor = (url: URL): FormatName =>
  FORMAT_NAMES.find((name) => FORMATS[name].host?.test(url.hostname)) ?? 'json';

/** An endpoint's name, or `[FORMAT+]URL[#SECRET]`. Throws an `InputError`. */
function readTarget(written: string, endpoints: z.infer<typeof Endpoint>[]): Target {
  const address = written.trim();
  const endpoint = endpoints.find(({ name }) => name === address);
  if (endpoint)
    return { ...endpoint, address, named: true, format: endpoint.format ?? formatFor(new URL(endpoint.url)) };
  if (isName(address)) throw new InputError(`${quote(address)} is neither a URL nor one of the webhook's endpoints.`);
  const format = FORMAT_NAMES.find((name) => address.startsWith(`${name}+`));
  const prefix = format ? `${format}+` : '';
  const url = readUrl(address.slice(prefix.length));
  const secret = url.hash.startsWith('#whsec_') ? url.hash.slice(1) : undefined;
  readKeys(secret);
  return { address: prefix + url.href, url: url.href, format: format ?? formatFor(url), secret };
}

export const webhookChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'webhook',
    version: '1.0.0',
    summary: 'Posts to a URL: signed JSON, or a message for Slack, Teams or Discord',
    runtimes: ['node'],
    settings: Settings,
  },
  start(context) {
    const { secret, timeout, concurrency, rate } = context.settings;
    let { endpoints } = context.settings;
    const http = context.own(new HttpClient(context.clock));
    function formatOf(to: string): FormatName {
      try {
        return readTarget(to, endpoints).format;
      } catch {
        // A preview may have no real address. A send to a wrong one says what is wrong.
        return 'json';
      }
    }
    // A template asks for each of its values in turn.
    let last: { to: string; format: FormatName } | undefined;
    context.followSettings(['endpoints'], () => {
      ({ endpoints } = context.settings);
      last = undefined;
    });
    return {
      rate,
      concurrency,
      address: (written) => readTarget(written, endpoints).address,
      queueOf: (to) => endpoints.find(({ name }) => name === to)?.name,
      escape(value, to) {
        if (to !== last?.to) last = { to, format: formatOf(to) };
        return FORMATS[last.format].escape(value);
      },
      async send(message, signal) {
        const { url, format, named, authorization, ...own } = forSending(() => readTarget(message.to, endpoints));
        const { id, trusted } = message;
        if (named && !trusted)
          throw new SendError("Only an admin can give one of the webhook's endpoints as an address.", { retry: false });
        const now = context.clock.now();
        const body = stringifyJson(FORMATS[format].body(message, now));
        const keys = readKeys(own.secret || secret);
        const headers = {
          'content-type': 'application/json',
          ...signedHeaders(id, now, body, keys),
          ...(authorization && { authorization }),
        };
        const target = new URL(url);
        if (format === 'discord') askDiscordToConfirm(target);
        // A chat's login is its URL, and one that is refused has been revoked.
        const hasOwnLogin = authorization || (format === 'json' && (named || (secret && !own.secret)));
        const { text } = await http.deliver({
          ...{ url: target.href, trusted, method: 'POST', headers, body, timeout, signal },
          ...{ mendable: hasOwnLogin ? LOGIN_FAULTS : [], echoes: format === 'discord' },
        });
        return { text: keys.length || format !== 'json' ? text : `${text} (not signed, since no secret is set)` };
      },
    };
  },
});
