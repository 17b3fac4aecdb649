import { readFile } from 'node:fs/promises';
import { Entries, InputError, decodeXml, messageOf, type BrokerContext, type Link } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import {
  readBusConfiguration,
  sourceOf,
  type BusConfiguration,
  type ConsumerQueue,
  type Endpoint,
} from './configuration.ts';
import { Consumer } from './consumer.ts';
import { durableNameOf, keepDurables } from './durables.ts';
import { Producer } from './producer.ts';
import type { Settings } from './settings.ts';

async function readConfiguration({ file = '' }: Settings): Promise<BusConfiguration> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new InputError(`The bus's file cannot be read: ${messageOf(error)}.`);
  });
  return readBusConfiguration(decodeXml(bytes), file);
}

export async function startBus(context: BrokerContext<Settings>): Promise<Link> {
  readClientTls(context.settings);
  const first = await readConfiguration(context.settings);
  let [{ delay }, inForce] = [first, context.settings];
  const wantDurables = await keepDurables(context);
  const producers = new Entries(context, {
    identify: ({ name }: Endpoint) => name,
    start: (endpoint, part) => new Producer({ context: part, delay }, endpoint),
  });
  const producerOf = (name: string | undefined): Producer | undefined =>
    producers.running.find(({ endpoint }) => endpoint.name === name);
  const consumers = new Entries(context, {
    identify: (queue: ConsumerQueue) => sourceOf(queue) + queue.ordinal,
    start: (queue, part) => new Consumer({ context: part, delay }, queue, () => producerOf(queue.replyTo)),
  });
  async function run(configuration: BusConfiguration): Promise<void> {
    const durables = configuration.consumers.filter(({ durable }) => durable);
    await wantDurables(durables.map((queue) => ({ name: durableNameOf(context.broker.mesh.id, queue), queue })));
    await producers.set(configuration.producers);
    await consumers.set(configuration.consumers);
    delay = 0;
  }
  await run(first);
  context.followSettings(['file', 'priorities', 'handlerTimeout'], async () => {
    // The settings that are put back after a refusal still run, and their file may be the one that was refused.
    if (context.settings === inForce) return;
    await run(await readConfiguration(context.settings));
    inForce = context.settings;
  });
  return { peers: () => [...consumers.running, ...producers.running].map((each) => each.describe()) };
}
