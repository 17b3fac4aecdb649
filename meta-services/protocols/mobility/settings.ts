import { durationSetting, z } from '../../../sdk/internal.ts';

const count = z.int().min(1);

export const Settings = z.strictObject({
  maxHolds: count.default(10_000).describe('Of all users together; then move-start is refused'),
  maxHoldsPerUser: count.default(1000).describe('Of one user; then move-start is refused'),
  maxEvents: count
    .default(100_000)
    .describe('Notifications in one hold; then new ones are dropped, and its client is told'),
  maxBytes: count.default(256 * 2 ** 20).describe('The size of those notifications'),
  keepFor: durationSetting('7d', '1m').describe('How long a hold is kept while its client stays away'),
});
export type Settings = z.output<typeof Settings>;
