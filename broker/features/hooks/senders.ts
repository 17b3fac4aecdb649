/** How each kind of sender proves that it knows the secret, and by what a delivery is told when it comes again. */
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { UnauthorizedError, describeDuration, isRecord, type Data } from '../../../sdk/internal.ts';
import type { HookKind } from './api.ts';

/** How far a signed time may be from ours, as Stripe's and Standard Webhooks' own libraries have it. */
const TOLERANCE = 300_000;
/** A repeat of an alert is a sign of life, and looks just like a retry. Only its nearness tells a retry. */
const RETRY_SPAN = 15_000;

export interface Delivery {
  headers: Record<string, string | undefined>;
  body: Buffer;
}

interface Sender {
  /** Throws an `UnauthorizedError`, which never tells what would have been right. */
  verify(delivery: Delivery, secret: string, now: number): void;
  /** It is a repeat if any of these has been seen. It is remembered by the first. */
  idsOf(delivery: Delivery, data: Data | undefined, now: number): (string | undefined)[];
  /** For one that reports states: whose. A state that comes back after another is no repeat. */
  subjectOf?(data: Data | undefined): Data | undefined;
}

const digest = (text: string | Buffer): Buffer => createHash('sha256').update(text).digest();
const isAmong = (offered: string[], right: string): boolean =>
  offered.some((each) => timingSafeEqual(digest(each), digest(right)));
const hmac = (key: string | Buffer, prefix: string, body: Buffer): Buffer =>
  createHmac('sha256', key).update(prefix).update(body).digest();

function required({ headers }: Delivery, name: string, alias = name): string {
  const value = headers[name] ?? headers[alias];
  if (value) return value;
  throw new UnauthorizedError(
    `The header ${name} is missing. Give the sender the hook's secret, and check the hook's kind.`,
  );
}

function checkSignature(offered: string[], right: string): void {
  if (!isAmong(offered, right))
    throw new UnauthorizedError('The signature is wrong. Give the sender and the hook the same secret.');
}

function checkTime(seconds: string, now: number): void {
  if (Math.abs(Number(seconds) * 1000 - now) <= TOLERANCE) return;
  throw new UnauthorizedError(
    `It was not signed within ${describeDuration(TOLERANCE)} of now. It is a replay, or one of the two clocks is wrong.`,
  );
}

/** As a bearer's token, or as the password of any name. */
function verifyPassword({ headers }: Delivery, secret: string): void {
  const [, scheme = '', credentials] = /^(?:(bearer|basic) +)?(.+)$/i.exec(headers.authorization ?? '') ?? [];
  if (credentials === undefined)
    throw new UnauthorizedError(
      'The secret is missing. Send "Authorization: Bearer SECRET", or add ?access_token=SECRET.',
    );
  const password = /basic/i.test(scheme)
    ? Buffer.from(credentials, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : credentials;
  if (!isAmong([password], secret)) throw new UnauthorizedError('The secret is wrong.');
}

const byIdempotencyKey: Sender['idsOf'] = ({ headers }) => [headers['idempotency-key']];

const ALERT_GROUPS: Omit<Sender, 'verify'> = {
  idsOf: ({ body }, _data, now) =>
    [0, 1].map((back) => `${digest(body).toString('base64')} ${Math.floor(now / RETRY_SPAN) - back}`),
  subjectOf: (data) => (isRecord(data) ? data.groupKey : undefined),
};

export const SENDERS: Record<HookKind, Sender> = {
  plain: { verify: verifyPassword, idsOf: byIdempotencyKey },
  cloudevents: { verify: verifyPassword, idsOf: byIdempotencyKey },
  alertmanager: { verify: verifyPassword, ...ALERT_GROUPS },

  grafana: {
    verify(delivery, secret, now) {
      const { 'x-grafana-alerting-signature': signature, 'x-grafana-alerting-timestamp': time } = delivery.headers;
      if (signature === undefined) return verifyPassword(delivery, secret);
      checkSignature([signature], hmac(secret, time ? `${time}:` : '', delivery.body).toString('hex'));
      if (time) checkTime(time, now);
    },
    ...ALERT_GROUPS,
  },

  github: {
    verify: (delivery, secret) =>
      checkSignature(
        [required(delivery, 'x-hub-signature-256')],
        `sha256=${hmac(secret, '', delivery.body).toString('hex')}`,
      ),
    idsOf: ({ headers }) => [headers['x-github-delivery']],
  },

  stripe: {
    verify(delivery, secret, now) {
      const parts = required(delivery, 'stripe-signature').split(/\s*,\s*/);
      const time = parts.find((part) => part.startsWith('t='))?.slice(2) ?? '';
      checkSignature(parts, `v1=${hmac(secret, `${time}.`, delivery.body).toString('hex')}`);
      checkTime(time, now);
    },
    // Not the body, in which `pending_webhooks` changes from one attempt to the next.
    idsOf: (_delivery, data) => [isRecord(data) && typeof data.id === 'string' ? data.id : undefined],
  },

  standard: {
    verify(delivery, secret, now) {
      const header = (name: string): string => required(delivery, `webhook-${name}`, `svix-${name}`);
      const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
      const signature = hmac(key, `${header('id')}.${header('timestamp')}.`, delivery.body);
      checkSignature(header('signature').split(' '), `v1,${signature.toString('base64')}`);
      checkTime(header('timestamp'), now);
    },
    idsOf: ({ headers }) => [headers['webhook-id'] ?? headers['svix-id']],
  },
};
