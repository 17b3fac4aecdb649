import { InputError, checkedText, distinct, durationSetting, secretSetting, z } from '../../../sdk/internal.ts';
import { ClientTls, readUrl } from '../../../sdk/node/internal.ts';

/** A bare `host:9100` is a target as Prometheus's own configuration has it. */
export function readTarget(text: string): URL {
  const url = readUrl(text.includes('://') ? text.trim() : `http://${text.trim()}`);
  if (url.username || url.password) throw new InputError('Give the login as a header, and not in the address');
  if (url.pathname === '/') url.pathname = '/metrics';
  return url;
}

const Target = z.strictObject({
  url: checkedText(readTarget).describe('Such as localhost:9100. Without a path, /metrics'),
  job: z
    .string()
    .regex(/^[\w.:-]{1,200}$/, 'Write a name such as node')
    .describe('What kind of thing it is, such as node. Topics are prometheus/JOB/METRIC'),
  every: durationSetting('15s', '1s').describe('How often to scrape it'),
  metrics: z
    .array(z.string().min(1))
    .default([])
    .describe('The names to take, such as node_filesystem_*. Without any, all'),
  instance: z.string().min(1).optional().describe('What to call it. Without this, its host and port'),
  header: secretSetting(
    'A header for the request, such as Authorization: Bearer and a token',
    z.string().regex(/^[\w-]+: *[ -~]+$/, 'Write it as Name: value'),
  ),
  ...ClientTls.shape,
});
export type Target = z.output<typeof Target>;

export const instanceOf = ({ url, instance }: Target): string =>
  instance ?? url.trim().replace(/^\w+:\/\/|[/?].*/g, '');
export const identify = (target: Target): string => `${target.job} ${instanceOf(target)}`;

export const Settings = z.strictObject({
  targets: z.array(Target).check(distinct('job and instance', identify)).default([]).describe('What to scrape'),
  timeout: durationSetting('10s', '100ms').describe('How long a target may take, if it is not due again sooner'),
  maxBytes: z
    .int()
    .min(1)
    .default(16 * 2 ** 20)
    .describe('A target whose answer is longer counts as down'),
  maxSamples: z.int().min(1).default(50_000).describe('So does one from which more samples would be taken'),
});
export type Settings = z.output<typeof Settings>;
