import type { Message, Producer } from 'kafkajs';
import {
  topicMatches,
  type Dialling,
  type Forwarder,
  type Refusal,
  type Sending,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { Client, RETRY, causeOf, explain, faultOf } from './client.ts';
import { Partitioners } from './library.ts';
import { recordOf } from './mapping.ts';
import type { Cluster } from './settings.ts';

const WINDOW = 1000;
/** Half of what Kafka takes in one batch by default. */
const BATCH_BYTES = 2 ** 19;
/** What Kafka says of a record itself. Any other error is the connection's or the set-up's, and the record waits. */
const OF_THE_RECORD = [
  'MESSAGE_TOO_LARGE',
  'RECORD_LIST_TOO_LARGE',
  'INVALID_RECORD',
  'INVALID_TIMESTAMP',
  'CORRUPT_MESSAGE',
];

interface Waiting {
  topic: string;
  record: Message & { value: Buffer };
  answer(refusal: Refusal | void): void;
}

/** One connection's records. One request is under way at a time, which keeps their order, and the next fills meanwhile. */
class Batcher {
  private readonly waiting: Waiting[] = [];
  private isSending = false;

  constructor(
    private readonly producer: Producer,
    private readonly client: Client,
    private readonly down: Dialling['down'],
  ) {}

  /** If the connection fails it never settles, and the forwarder takes the event back. */
  send(topic: string, record: Waiting['record']): Promise<Refusal | void> {
    if (!this.isSending) queueMicrotask(() => void this.drain().catch((error: unknown) => this.down(explain(error))));
    this.isSending = true;
    return new Promise((answer) => this.waiting.push({ topic, record, answer }));
  }

  private async drain(): Promise<void> {
    const { waiting, client } = this;
    while (waiting.length && client.isOpen) {
      let bytes = 0;
      const over = waiting.findIndex(({ record }, at) => (bytes += record.value.length) > BATCH_BYTES && at > 0);
      const batch = waiting.splice(0, over < 0 ? waiting.length : over);
      for (const topic of new Set(batch.map((each) => each.topic)))
        await this.produce(
          topic,
          batch.filter((each) => each.topic === topic),
        );
    }
    this.isSending = false;
  }

  private async produce(topic: string, batch: Waiting[]): Promise<void> {
    try {
      await this.producer.send({ topic, messages: batch.map(({ record }) => record), acks: -1 });
      for (const each of batch) each.answer();
    } catch (error) {
      if (!OF_THE_RECORD.includes(causeOf(error).type ?? ''))
        throw faultOf(`The topic ${topic} takes no record`, error);
      if (batch.length === 1) return batch[0]!.answer(`The topic ${topic} refuses it: ${explain(error)}.`);
      // Kafka refuses a batch whole, and does not say for which record.
      const half = batch.length >> 1;
      await this.produce(topic, batch.slice(0, half));
      await this.produce(topic, batch.slice(half));
    }
  }
}

/** Produces what the forwarder holds, and gives what closes the connection. An event is settled once all replicas have it. */
export function dialOutlet(
  cluster: Cluster,
  forwarder: Forwarder,
  broker: string,
  { up, down }: Dialling,
): () => Promise<void> {
  const client = new Client(cluster);
  // That of Java's client, so that a key goes to the partition where others expect it.
  const producer = client.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, retry: RETRY });
  const batcher = new Batcher(producer, client, down);
  let sending: Sending | undefined;
  async function send(event: TocsinEvent): Promise<Refusal | void> {
    const routes = cluster.out.filter(({ topic }) => topicMatches(topic, event.topic));
    // What two routes send to one topic goes once.
    const distinct = routes.filter(({ to }, at) => routes.findIndex((route) => route.to === to) === at);
    if (!distinct.length) return 'No entry of out covers its topic any more.';
    const answers = distinct.map((route) => batcher.send(route.to, recordOf(event, route, broker)));
    return (await Promise.all(answers)).find(Boolean);
  }
  producer.connect().then(
    () => {
      if (!client.isOpen) return;
      sending = forwarder.attach({ window: WINDOW, send });
      up();
    },
    (error: unknown) => down(explain(error)),
  );
  return () => (sending?.dispose(), client.close(() => producer.disconnect()));
}
