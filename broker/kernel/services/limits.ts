import { InputError, durationSetting, z } from '../../../sdk/internal.ts';
import { DEFAULT_CAPS } from '../../../engine/detection/caps.ts';

const MIB = 2 ** 20;
const bound = (usual: number, summary: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).default(usual).describe(summary);

export const BrokerLimits = z.strictObject({
  maxEventBytes: bound(MIB, "One event's body; a larger one is refused"),
  maxRequestBytes: bound(16 * MIB, 'One request that holds several events; a larger one is refused'),
  maxSubscriptions: bound(100_000, 'Stored subscriptions; more are refused'),
  maxInterests: bound(100_000, 'Topic filters and queues that one client subscribes to; more are refused'),
  maxFailedLogins: bound(
    10,
    'Wrong passwords in a minute for one name from one address, and ten times as many for all names; then passwords are refused until the minute is over, while tokens still work',
  ),
  maxQueues: bound(10_000, 'Point-to-point queues in use; more are refused'),
  maxQueueEvents: bound(10_000_000, 'Events in one point-to-point queue; more are refused'),
  maxQueueBytes: bound(16_384 * MIB, 'Bodies and headers in one point-to-point queue; more are refused'),
  maxSpillBytes: bound(1024 * MIB, 'Events on disk for one slow receiver whose memory is full; newer ones are dropped'),
  maxTotalSpillBytes: bound(4096 * MIB, 'The same, for all slow receivers together'),
  maxDeliveries: bound(6, 'Refused deliveries of one event, before it goes to the dead-letter queue'),
  maxIdempotencyKeys: bound(
    100_000,
    'Idempotency keys and CloudEvents of the last 24 hours; an account over its equal share loses its oldest',
  ),
  maxRetained: bound(100_000, 'Topics with a retained value; more are refused'),
  maxRetainedBytes: bound(256 * MIB, 'Bodies and headers of retained values; more are refused'),
  maxTopics: bound(
    100_000,
    'Pairs of a source and a topic whose rates and last values are kept; the quietest are forgotten',
  ),
  maxRecipients: bound(1_000_000, 'Recipients of one business, which are all held in memory; more are refused'),
  maxOutbox: bound(
    5_000_000,
    'Notifications that wait for one channel, and matches that wait to be fanned out; new ones are dropped',
  ),
  maxActions: bound(
    100_000,
    'Actions that wait, alarms with actions still to come, and finished actions in their log; new ones are dropped with an alarm, and the oldest finished are forgotten',
  ),
  maxAlarms: bound(20_000, 'Alarms in the list; those that are over give way first, and then new ones are left out'),
  maxInbox: bound(
    100_000,
    "Matches in the inbox, and ten times as many entries in alarms' timelines; the oldest are forgotten, unless a notification still needs them",
  ),
  maxDeliveryLog: bound(
    1_000_000,
    'Finished notifications in the delivery log, and as many dead letters; the oldest are forgotten',
  ),
  historyAge: durationSetting('7d').describe('For how long events are kept, unless their topic has a rule of its own'),
  historyBytes: bound(
    2048 * MIB,
    'Those events on disk, compressed, and never over a quarter of the room there; the busiest topics give way first',
  ),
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
