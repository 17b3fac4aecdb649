/** The subscriptions that servers keep for this bus. One that nobody reads any more would fill its server's disk. */
import { Entries, Line, type BrokerContext, type Dialling, type Disposable } from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/internal.ts';
import type { ConsumerQueue } from './configuration.ts';
import { dial, type Connected } from './connection.ts';
import type { Settings } from './settings.ts';

const DURABLES = 'durables';

/** `name` is its client id too. */
export interface Durable {
  name: string;
  queue: ConsumerQueue;
}

/**
 * It has no address in it, so that a server that moves keeps the subscription. It has the selector, since Artemis would
 * go on with the old one.
 */
export function durableNameOf(
  broker: string,
  { destination: { kind, name, options }, ordinal }: ConsumerQueue,
): string {
  return `tocsin-${broker}-${digestOf(JSON.stringify([kind, name, options.selector])).slice(0, 8)}-${ordinal}`;
}

const keyOf = ({ name, queue }: Durable): string => `${name} ${queue.host}:${queue.port}/${queue.virtualHost}`;

function unsubscribe(name: string, { client, dialect }: Connected, done: () => void): void {
  const { onStompError: fail } = client;
  client.onStompError = (frame) =>
    /No durable subscription/i.test(frame.headers.message ?? '') ? done() : fail(frame);
  client.watchForReceipt('removed', done);
  if (dialect.removesOpen) {
    // RabbitMQ deletes the queue only behind a topic, so it is opened as one even if it was on an exchange.
    const headers = dialect.subscribe({ kind: 'topic', name, virtualTopic: undefined, options: {} }, 1, name);
    client.subscribe(headers.destination, () => undefined, { ...headers, id: name, ack: 'client-individual' });
  }
  client.unsubscribe(name, { ...dialect.remove(name), receipt: 'removed' });
}

/** Gives what is told of all that are wanted now. It has any other removed, as soon as its server can be reached. */
export async function keepDurables(context: BrokerContext<Settings>): Promise<(wanted: Durable[]) => Promise<void>> {
  const { storage } = context.broker;
  const stored = await storage.list<Durable>(DURABLES);
  const forget = (key: string): void => (stored.delete(key), storage.delete(DURABLES, key));
  const leaving = new Entries(context, {
    identify: keyOf,
    start(durable: Durable, part) {
      const { name, queue } = durable;
      const done = (): void => {
        context.log.info(`The durable subscription to ${queue.name} is removed from ${queue.url}.`);
        forget(keyOf(durable));
        line.dispose();
      };
      const connect = (dialling: Dialling): Disposable =>
        dial({ ...queue, clientId: name }, part, dialling, (connected) => unsubscribe(name, connected, done));
      const line = new Line(part, `Removing the durable subscription to ${queue.name} at ${queue.url}`, connect);
    },
  });
  return (wanted) => {
    const [names, keys] = [wanted.map(({ name }) => name), wanted.map(keyOf)];
    // Under its old address it may well be the same subscription.
    for (const [key, { name }] of stored) if (names.includes(name) && !keys.includes(key)) forget(key);
    for (const durable of wanted) {
      stored.set(keyOf(durable), durable);
      storage.put(DURABLES, keyOf(durable), durable);
    }
    return leaving.set([...stored.values()].filter(({ name }) => !names.includes(name)));
  };
}
