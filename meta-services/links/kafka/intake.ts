import type { Admin, EachBatchPayload } from 'kafkajs';
import {
  UnavailableError,
  type BrokerContext,
  type Counter,
  type Dialling,
  type Session,
} from '../../../sdk/internal.ts';
import { Client, RETRY, explain, faultOf } from './client.ts';
import { eventOf } from './mapping.ts';
import { countCovered, type Mark, type Positions } from './positions.ts';
import { nameOf, type Cluster } from './settings.ts';

/** Records in one turn of the event loop. */
const TURN = 1000;
/** How long a server holds a fetch that finds nothing. A stop waits for that. */
const FETCH_WAIT = 500;
const HEARTBEAT = 3000;
const NO_OFFSET = '-1';

/** Consumes a cluster's topics. KafkaJS commits only the offsets that are resolved, and here that is once they are on disk. */
export class Intake {
  received = 0;
  private readonly refused: Counter;
  private readonly repeats: Counter;
  private readonly gaps: Counter;

  constructor(
    private readonly context: BrokerContext,
    private readonly cluster: Cluster,
    private readonly session: Session,
    private readonly positions: Positions,
  ) {
    this.refused = context.counter('refused_records', 'Records that the broker did not take');
    this.repeats = context.counter('repeats', 'Records that came again, and were counted once');
    this.gaps = context.counter('gaps', "Times that a partition no longer had the group's offset");
  }

  /** Gives what closes it. */
  dial({ up, down }: Dialling): () => Promise<void> {
    const { cluster, positions } = this;
    const { group: groupId, sessionTimeout } = cluster;
    const client = new Client(
      cluster,
      (message, about) => message.startsWith('Offset out of range') && this.gap(about),
    );
    const admin = client.kafka.admin({ retry: RETRY });
    const consumer = client.kafka.consumer({
      ...{ groupId, sessionTimeout, heartbeatInterval: Math.min(HEARTBEAT, sessionTimeout / 5) },
      ...{ maxWaitTimeInMs: Math.min(FETCH_WAIT, sessionTimeout / 10), allowAutoTopicCreation: false },
      retry: { ...RETRY, restartOnFailure: () => Promise.resolve(false) },
    });
    let isMember = false;
    consumer.on(consumer.events.GROUP_JOIN, () => ((isMember = true), up()));
    consumer.on(consumer.events.CRASH, ({ payload }) => down(explain(payload.error)));
    consumer.on(consumer.events.COMMIT_OFFSETS, ({ payload }) => {
      for (const { topic, partitions } of payload.topics)
        for (const { partition, offset } of partitions) positions.committed(topic, Number(partition), offset);
    });
    const join = async (): Promise<void> => {
      await consumer.connect();
      for (const topic of new Set(cluster.in)) {
        // A new partition, and one whose offset has been deleted, are read from their start, which loses least.
        await consumer.subscribe({ topics: [topic], fromBeginning: true }).catch((error: unknown) => {
          throw faultOf(`The topic ${topic} cannot be read`, error);
        });
        if (!positions.of(topic)) await this.chooseStart(admin, topic, client);
      }
      await admin.disconnect();
      if (client.isOpen)
        await consumer.run({ eachBatchAutoResolve: false, eachBatch: (payload) => this.take(payload, client) });
    };
    join().catch((error: unknown) => down(explain(error)));
    // One that leaves without a word holds up its group for the session's timeout.
    return () => client.close(async () => isMember && consumer.disconnect());
  }

  /** Kafka's own "latest" is chosen anew at each start until a record has come, which loses all that came in between. */
  private async chooseStart(admin: Admin, topic: string, client: Client): Promise<void> {
    if (this.cluster.from === 'earliest') return;
    await admin.connect();
    const ends = await admin.fetchTopicOffsets(topic);
    const [known] = await admin.fetchOffsets({ groupId: this.cluster.group, topics: [topic] });
    const isNew = known?.partitions.every(({ offset }) => offset === NO_OFFSET) ?? true;
    const marks = ends
      .filter(({ low, high }) => isNew && low !== high)
      .map(({ partition, high }): [number, Mark] => [partition, { offset: String(BigInt(high) - 1n) }]);
    if (!client.isOpen) return;
    this.positions.put(topic, Object.fromEntries(marks));
    await this.context.broker.storage.saved();
  }

  private gap({ topic, partition }: Record<string, unknown>): void {
    this.gaps.add();
    this.context.log.warn(
      `${nameOf(this.cluster)} no longer has the group's offset in ${String(topic)}, partition ${String(partition)}. Records were deleted unread, or the topic was made anew. It is read from its start.`,
    );
  }

  private async take(payload: EachBatchPayload, client: Client): Promise<void> {
    const { topic, partition, messages, highWatermark } = payload.batch;
    const { storage, cluster: nodes } = this.context.broker;
    const mark = this.positions.of(topic)?.[partition];
    const had = mark ? countCovered(mark, messages[0]!, highWatermark) : 0;
    if (had) {
      if (mark!.time !== undefined) this.repeats.add(had);
      await storage.saved();
      return payload.resolveOffset(mark!.offset);
    }
    // A commit may fail, and leave an earlier mark's records to come again with these.
    let time = mark?.time ?? -1;
    for (let at = 0; at < messages.length && client.isOpen; at += TURN) {
      const waits = new Set<Promise<void> | undefined>();
      let [offset, outage] = [undefined as string | undefined, undefined as UnavailableError | undefined];
      for (const record of messages.slice(at, at + TURN)) {
        try {
          waits.add(this.session.publish(eventOf(topic, partition, record)));
          this.received++;
        } catch (error) {
          if (error instanceof UnavailableError) {
            outage = error;
            break;
          }
          // It is the record's own fault, and it is among the rejected events.
          this.refused.add();
        }
        [offset, time] = [record.offset, Math.max(time, Number(record.timestamp))];
      }
      const published = Promise.all([...waits].filter((wait) => wait !== undefined));
      // A cluster's events do not share a commit with its store, and a mark must never be ahead of them.
      if (nodes) await published;
      if (offset) this.positions.mark(topic, partition, { offset, time });
      await Promise.all([published, storage.saved()]);
      if (offset) payload.resolveOffset(offset);
      if (outage) throw outage;
      await payload.heartbeat();
    }
  }
}
