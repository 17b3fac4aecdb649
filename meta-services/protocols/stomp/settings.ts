import { z } from '../../../sdk/internal.ts';
import { transportSettings } from '../../../sdk/node/internal.ts';

const MIB = 2 ** 20;
const bound = (usual: number, summary: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).default(usual).describe(summary);

export const Settings = transportSettings(61_613, 61_614).extend({
  maxHeaders: bound(200, 'Headers of one frame'),
  maxHeaderBytes: bound(65_536, "One frame's command and headers"),
  minHeartBeat: bound(500, 'The shortest interval of heart-beats, in milliseconds'),
  prefetch: bound(1000, 'Unacknowledged deliveries of a subscription that asks for no other number'),
  maxPrefetch: bound(65_535, 'The most that a subscription can ask for'),
  maxBacklogEvents: bound(100_000, 'Events in memory for a slow subscriber; more wait on disk, or are dropped'),
  maxBacklogBytes: bound(64 * MIB, 'The bodies of those events'),
  maxDeliveries: bound(6, "Refused deliveries of a topic's event, before it is put with the rejected ones"),
  maxDurables: bound(10_000, 'Durable subscriptions'),
  maxDurableEvents: bound(1_000_000, 'Events in one durable subscription; the newest are dropped'),
  maxDurableBytes: bound(4096 * MIB, 'Bodies in one durable subscription'),
  maxTransactionFrames: bound(10_000, "Frames in one connection's open transactions"),
  maxTransactionBytes: bound(16 * MIB, "Bytes in one connection's open transactions"),
});
export type Settings = z.output<typeof Settings>;
