/** TLS for a connection that this broker dials. */
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import { z } from 'zod';
import { InputError, messageOf } from '../api/index.ts';
import { secretSetting } from '../settings.ts';
import { authoritySetting } from './authority.ts';
import { readChain } from './certificates.ts';

/** Spread its `shape` into the settings of whatever dials. */
export const ClientTls = z.object({
  ca: authoritySetting(),
  cert: z.string().optional().describe('A PEM file with the certificate to show, for a server that asks for one'),
  key: z.string().optional().describe("A PEM file with that certificate's key. Without it, the key is in cert"),
  keyPassword: secretSetting('For a key that is encrypted'),
  serverName: z
    .string()
    .optional()
    .describe("The name to ask for (SNI), and to find in the server's certificate. Without it, the address's host"),
});
export type ClientTls = z.output<typeof ClientTls>;

/** Node's names, for `tls.connect`. */
export type ClientTlsOptions = Partial<Record<'ca' | 'cert' | 'key' | 'passphrase' | 'servername', string>>;

function read(setting: string, path: string | undefined, check?: (pem: string) => unknown): string | undefined {
  if (!path) return undefined;
  try {
    const pem = readFileSync(path, 'utf8');
    check?.(pem);
    return pem;
  } catch (error) {
    const why = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new InputError(`TLS cannot use ${path} as ${setting}: ${why}. Give a whole PEM file.`);
  }
}

/**
 * Call it for each connection, so that a renewed certificate is used at the next, and once before, to refuse wrong
 * settings. Throws an `InputError` that names the file.
 */
export function readClientTls(settings: ClientTls, host = ''): ClientTlsOptions {
  if (settings.key && !settings.cert) throw new InputError('There is a key, and no certificate. Give that as cert.');
  const keyFile = settings.key || settings.cert;
  const identity = {
    cert: read('cert', settings.cert, readChain),
    key: read('key', keyFile),
    passphrase: settings.keyPassword,
  };
  try {
    if (keyFile) createSecureContext(identity);
  } catch (error) {
    throw new InputError(
      `TLS cannot use the certificate ${settings.cert} and the key ${keyFile}: ${messageOf(error)}. Give two PEM files that belong together, and keyPassword if the key is encrypted.`,
    );
  }
  // Node sends no name unless it is given one, and an IP address is none.
  const servername = settings.serverName || (host && !isIP(host.replace(/^\[|\]$/g, '')) ? host : undefined);
  return { ca: read('ca', settings.ca, readChain), ...identity, servername };
}
