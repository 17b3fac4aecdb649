import { InputError, z } from '../../../sdk/internal.ts';
import { DEFAULT_CAPS } from '../../../engine/detection/caps.ts';

const MIB = 2 ** 20;
const bound = (usual: number, summary: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).default(usual).describe(summary);

export const BrokerLimits = z.strictObject({
  maxEventBytes: bound(MIB, "One event's body"),
  maxRequestBytes: bound(16 * MIB, 'One request that holds several events'),
  maxSubscriptions: bound(100_000, 'Stored subscriptions'),
  maxInterests: bound(100_000, 'Topic filters and queues that one client subscribes to'),
  maxFailedLogins: bound(10, 'In a minute, for one name from one address; ten times as many for all names'),
  maxQueues: bound(10_000, 'Point-to-point queues'),
  maxQueueEvents: bound(10_000_000, 'Events in one point-to-point queue'),
  maxQueueBytes: bound(16_384 * MIB, 'Bodies and headers in one point-to-point queue'),
  maxDeliveries: bound(6, 'Refused deliveries of one event, before it goes to the dead-letter queue'),
  maxRetained: bound(100_000, 'Topics with a retained value'),
  maxRetainedBytes: bound(256 * MIB, 'Bodies and headers of retained values'),
  maxTopics: bound(100_000, 'Pairs of a source and a topic that are counted; the quietest are forgotten'),
  maxRecipients: bound(1_000_000, 'Recipients of one business'),
  maxOutbox: bound(5_000_000, 'Notifications that wait for one channel'),
  maxInbox: bound(100_000, 'Matches in the inbox; the oldest are forgotten'),
  maxDeliveryLog: bound(1_000_000, 'Notifications in the delivery log; the oldest that are done with are forgotten'),
  historyBytes: bound(16 * MIB, 'History in memory'),
  maxWaiting: bound(DEFAULT_CAPS.maxWaiting, 'Occurrences that wait for one child of one node under one key'),
  maxOccurrences: bound(DEFAULT_CAPS.maxOccurrences, 'Occurrences that wait in one subscription'),
  maxWaitingBytes: bound(
    DEFAULT_CAPS.maxWaitingBytes,
    'Bodies and headers of the events that wait in one subscription',
  ),
  maxKeys: bound(DEFAULT_CAPS.maxKeys, 'Keys of one subscription'),
  maxWork: bound(DEFAULT_CAPS.maxWork, 'Occurrences that one subscription tries for one event'),
  maxBuffered: bound(DEFAULT_CAPS.maxBuffered, "Events that wait for one subscription's event clock"),
});
export type BrokerLimits = z.output<typeof BrokerLimits>;

/** Checks them, and fills in the defaults. */
export function readLimits(given: unknown = {}): BrokerLimits {
  const { data, error } = BrokerLimits.safeParse(given, { jitless: true });
  if (error) throw new InputError(`The limits are wrong: ${z.prettifyError(error)}`);
  return data;
}
