import {
  HIDDEN_PREFIX,
  InputError,
  NAME_RULE,
  closest,
  isName,
  locateProblem,
  quote,
  readDocument,
  type Problem,
} from '../../../../sdk/internal.ts';
import { DISCORD_HOST, askDiscordToConfirm, readUrl } from '../../../../sdk/node/internal.ts';
import { maskSecrets, restoreSecrets } from '../../../kernel/services/secrets.ts';
import type { Collection, Collections } from '../../../kernel/store/collection.ts';
import type { EndpointInfo } from '../api/index.ts';

const MAX_ENDPOINTS = 1000;
const MAX_HEADERS = 50;
const OF_THE_CONNECTION = /^(?:host|connection|content-length|transfer-encoding|keep-alive|upgrade|expect)$/i;

export interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

function checkHeaders(headers: Endpoint['headers']): void {
  if (Object.keys(headers).length > MAX_HEADERS) throw new InputError(`Give ${MAX_HEADERS} headers at most.`);
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw new InputError(`${quote(name)} is not the name of a header. Write one such as Authorization.`);
    if (OF_THE_CONNECTION.test(name)) throw new InputError(`The broker sets the header ${name} itself. Remove it.`);
    if (/[^\t -~]/.test(value))
      throw new InputError(`The header ${name} holds a line break, or a character that is not ASCII. Remove that.`);
  }
}

/** The endpoint's own path and query stay, and the call's follow them. */
export function urlOf(endpoint: Endpoint, path: string): string {
  const url = new URL(endpoint.url);
  const [own = '', ...query] = path.split('?');
  if (own) url.pathname = url.pathname.replace(/\/$/, '') + own;
  url.search = [url.search.slice(1), query.join('?')].filter(Boolean).join('&');
  if (DISCORD_HOST.test(url.hostname) && url.pathname.includes('/webhooks/')) askDiscordToConfirm(url);
  return url.href;
}

/** Where a `<call>` can go. Only an admin sets them, and nobody gets their secrets back. */
export class Endpoints {
  private constructor(readonly stored: Collection<Endpoint>) {}

  static async load(collections: Collections): Promise<Endpoints> {
    return new Endpoints(await collections.open({ name: 'endpoints', noun: 'endpoint', max: MAX_ENDPOINTS }));
  }

  show(name: string): EndpointInfo {
    const endpoint = this.stored.get(name);
    const { username, password, search } = new URL(endpoint.url);
    const schema = {
      properties: { url: { secret: Boolean(username || password || search) }, headers: { secret: true } },
    };
    return { name, ...(maskSecrets(endpoint, schema, () => false) as Endpoint) };
  }

  put(name: string, given: Endpoint): void {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    const old = this.stored.find(name);
    const endpoint = restoreSecrets(given, old) as Endpoint;
    const { origin } = readUrl(endpoint.url);
    const keepsSecret = Object.values(given.headers).some((value) => value.startsWith(HIDDEN_PREFIX));
    if (old && keepsSecret && origin !== new URL(old.url).origin)
      throw new InputError('The headers were given for another host. Type their values again.');
    checkHeaders(endpoint.headers);
    this.stored.put(name, endpoint);
  }

  /** Only warnings, since an admin may add the endpoint later. */
  warnings(text: string): Problem[] {
    const { document } = readDocument(text);
    return (document?.root.children.flatMap(({ children }) => children) ?? []).flatMap((element) => {
      const name = element.tag === 'call' && element.attributes.endpoint?.trim();
      if (!name || this.stored.find(name)) return [];
      const likely = closest(name, this.stored.keys);
      const advice = likely ? `Did you mean ${quote(likely)}?` : 'An admin can add it under Settings.';
      const message = `There is no endpoint ${quote(name)}, so each call fails. ${advice}`;
      return { ...locateProblem(document!, { element, attribute: 'endpoint' }, message), severity: 'warning' };
    });
  }
}
