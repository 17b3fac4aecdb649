import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { InputError, messageOf } from '../api/index.ts';

export function authoritySetting(): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .optional()
    .describe("A PEM file with the certificates to trust, in place of the usual authorities'");
}

/** The `ca` option for a TLS client. */
export async function readAuthority(path: string | undefined): Promise<Buffer | undefined> {
  try {
    return path ? await readFile(path) : undefined;
  } catch (error) {
    throw new InputError(`The certificates to trust cannot be read: ${messageOf(error)}.`);
  }
}
