import { InputError, z } from './sdk/index.ts';
import { DEFAULT_CAPS } from './subscribe/caps.ts';

const MIB = 2 ** 20;
const bound = (usual: number, summary: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).default(usual).describe(summary);

export const BrokerLimits = z.strictObject({
  maxEventBytes: bound(MIB, "One event's body"),
  maxRequestBytes: bound(16 * MIB, 'One request that holds several events'),
  maxSubscriptions: bound(100_000, 'Stored subscriptions'),
  maxTopics: bound(100_000, 'Pairs of a source and a topic that are counted; the quietest are forgotten'),
  historyBytes: bound(16 * MIB, 'History in memory'),
  maxWaiting: bound(DEFAULT_CAPS.maxWaiting, 'Occurrences that wait for one child of one node under one key'),
  maxOccurrences: bound(DEFAULT_CAPS.maxOccurrences, 'Occurrences that wait in one subscription'),
  maxKeys: bound(DEFAULT_CAPS.maxKeys, 'Keys of one subscription'),
  maxWork: bound(DEFAULT_CAPS.maxWork, 'Occurrences that one subscription tries for one event'),
  maxBuffered: bound(DEFAULT_CAPS.maxBuffered, "Events that wait for one subscription's event clock"),
});
export type BrokerLimits = z.output<typeof BrokerLimits>;

/** Checks them, and fills in the defaults. */
export function readLimits(given: unknown = {}): BrokerLimits {
  const { data, error } = BrokerLimits.safeParse(given);
  if (error) throw new InputError(`The limits are wrong: ${z.prettifyError(error)}`);
  return data;
}
