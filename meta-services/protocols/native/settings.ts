import { z } from '../../../sdk/internal.ts';
import { transportSettings } from '../../../sdk/node/internal.ts';

const count = z.int().min(1);

export const Settings = transportSettings(4773, 4774).extend({
  maxPending: count.default(1000).describe("One connection's unanswered requests; then it is not read"),
  maxSubscriptions: count.default(10_000).describe('Of one connection'),
  maxStreams: count.default(100_000).describe('Publishers whose place is remembered; the longest unheard is forgotten'),
  maxBacklogMessages: count.default(100_000).describe('Messages in memory for a slow client; more wait on disk'),
  maxBacklogBytes: count.default(64 * 2 ** 20).describe('The size of those messages'),
});
export type Settings = z.output<typeof Settings>;
