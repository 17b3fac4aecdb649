/** Standard Webhooks 1.0, with a symmetric key. */
import { createHmac } from 'node:crypto';
import { InputError } from '../../../sdk/internal.ts';
import { plainId } from '../../../sdk/node/internal.ts';

const SHORTEST_KEY = 24;

/** Several secrets, with spaces between, let a receiver move from one to the next. */
export function readKeys(secrets = ''): Buffer[] {
  return (secrets.match(/\S+/g) ?? []).map((secret) => {
    const key = Buffer.from(/^whsec_([a-z\d+/]+=*)$/i.exec(secret)?.[1] ?? '', 'base64');
    if (key.length >= SHORTEST_KEY) return key;
    throw new InputError(`A secret is whsec_ and then ${SHORTEST_KEY} or more random bytes in Base64.`);
  });
}

export function signedHeaders(messageId: string, now: number, body: string, keys: Buffer[]): Record<string, string> {
  const [id, timestamp] = [plainId(messageId), String(Math.floor(now / 1000))];
  const sign = (key: Buffer): string =>
    `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    ...(keys.length > 0 && { 'webhook-signature': keys.map(sign).join(' ') }),
  };
}
