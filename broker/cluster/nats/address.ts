import { InputError, quote } from '../../../sdk/internal.ts';

const USUAL_NAME = 'tocsin';
const FILES = ['ca', 'cert', 'key'];

export interface Address {
  servers: string[];
  /** Several clusters can share one NATS. */
  name: string;
  tls: { caFile?: string; certFile?: string; keyFile?: string } | undefined;
  login: { user?: string; pass?: string; token?: string };
}

/** Reads `nats://[USER:PASSWORD@]HOST[:PORT][/NAME][?ca=FILE]`, or several with commas between them. Errors never repeat the password. */
export function readAddress(text: string): Address {
  const urls = text.split(',').map((each) => {
    const written = each.includes('://') ? each.trim() : `nats://${each.trim()}`;
    const url = URL.canParse(written) ? new URL(written) : undefined;
    if (url?.hostname && /^(?:nats|tls):$/.test(url.protocol)) return url;
    const shown = quote(each.replace(/[^/]*@/, ''));
    throw new InputError(`${shown} is not the address of a NATS server. Write it as nats://HOST:4222.`);
  });
  const [name = USUAL_NAME, other] = new Set(urls.flatMap(({ pathname }) => pathname.slice(1) || []));
  if (other) throw new InputError(`The addresses name two clusters, ${quote(name)} and ${quote(other)}. Keep one.`);
  // A dot or a wildcard would change what its subjects mean.
  if (!/^[\w-]{1,64}$/.test(name))
    throw new InputError(`${quote(name)} cannot be a cluster's name. Use letters, digits, - and _.`);
  const { username = '', password = '' } = urls.find((url) => url.username) ?? {};
  const [user, pass] = [username, password].map(decodeURIComponent);
  const files = urls.flatMap(({ searchParams }) => [...searchParams]);
  const [unknown] = files.find(([kind]) => !FILES.includes(kind)) ?? [];
  if (unknown !== undefined)
    throw new InputError(`The address of NATS takes ca, cert and key after its ?, and not ${quote(unknown)}.`);
  const isSecure = files.length > 0 || urls.some(({ protocol }) => protocol === 'tls:');
  return {
    servers: urls.map(({ host }) => host),
    name,
    tls: isSecure ? Object.fromEntries(files.map(([kind, path]) => [`${kind}File`, path])) : undefined,
    login: pass ? { user, pass } : user ? { token: user } : {},
  };
}
