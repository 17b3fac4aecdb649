import { z } from '../../../sdk/internal.ts';
import { transportSettings } from '../../../sdk/node/internal.ts';

const MIB = 2 ** 20;
const count = z.int().min(1);

/** As a session's expiry, this means never. */
export const NEVER = 0xffff_ffff;

export const Settings = transportSettings(1883, 8883).extend({
  maxInflight: count.max(30_000).default(1000).describe('Deliveries that one client has not acknowledged; more wait'),
  receiveMaximum: count.max(65_535).default(10_000).describe('Unfinished publishes that an MQTT 5 client may have'),
  maxTopicAliases: z.int().min(0).max(65_535).default(100).describe('For one connection, each way'),
  maxKeepAlive: count.max(65_535).optional().describe('Seconds. An MQTT 5 client that asks for more is given this'),
  maxBacklogEvents: count
    .default(100_000)
    .describe('Events in memory for one slow client; more wait on disk, or at QoS 0 are dropped'),
  maxBacklogBytes: count.default(32 * MIB).describe('The bodies of those events'),
  maxSessions: count.default(100_000).describe('Persistent sessions; more are refused'),
  maxSessionEvents: count.default(1_000_000).describe('Events in one persistent session; newer ones are dropped'),
  maxSessionBytes: count.default(1024 * MIB).describe('The bodies of those events'),
  maxSessionExpiry: count.max(NEVER).default(NEVER).describe('Seconds that a session is kept for an absent client'),
});
export type Settings = z.output<typeof Settings>;
