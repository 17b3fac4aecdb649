/** Reads and checks a listener's PEM files: for its start, for each renewal, and for `tocsin doctor`. */
import { X509Certificate, createPrivateKey } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { InputError, messageOf } from '../api/index.ts';

/** Paths, or what the files hold. */
export interface Pems {
  cert: string;
  key: string;
  ca?: string | undefined;
}

export interface Certificates {
  pems: Pems;
  /** When the listener's own certificate ends. */
  expires: number;
}

/** Node skips what it cannot read in a list of authorities, so a file that was cut short would pass unnoticed. */
export function readChain(pem: string): X509Certificate[] {
  const blocks = pem.split(/(?=-----BEGIN )/).filter((block) => /^-----BEGIN (?!.*(?:KEY|PARAMETERS)-)/.test(block));
  if (!blocks.length) throw new Error('it holds no certificate');
  return blocks.map((block) => new X509Certificate(block));
}

async function load<Parsed>(setting: string, path: string, parse: (pem: string) => Parsed): Promise<[string, Parsed]> {
  try {
    const pem = await readFile(path, 'utf8');
    return [pem, parse(pem)];
  } catch (error) {
    throw new InputError(`TLS cannot use ${path} as tls.${setting}: ${messageOf(error)}. Give a whole PEM file.`);
  }
}

/** Throws an `InputError` that names the file. */
export async function loadCertificates(paths: Pems): Promise<Certificates> {
  const [cert, [own]] = await load('cert', paths.cert, readChain);
  const [key, privateKey] = await load('key', paths.key, createPrivateKey);
  const [ca] = paths.ca === undefined ? [] : await load('ca', paths.ca, readChain);
  try {
    // OpenSSL compares the two only if they are of one algorithm.
    if (!own!.checkPrivateKey(privateKey)) throw new Error("the key is not the certificate's");
    createSecureContext({ cert, key, ca });
  } catch (error) {
    throw new InputError(
      `TLS cannot use the certificate ${paths.cert} and the key ${paths.key}: ${messageOf(error)}. Give two PEM files that belong together.`,
    );
  }
  return { pems: { cert, key, ca }, expires: Date.parse(own!.validTo) };
}
