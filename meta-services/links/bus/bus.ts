import { readFile } from 'node:fs/promises';
import {
  InputError,
  decodeXml,
  messageOf,
  parseDuration,
  topicMatches,
  type BrokerContext,
  type Link,
} from '../../../sdk/internal.ts';
import { readAuthority } from '../../../sdk/node/internal.ts';
import { readBusConfiguration } from './configuration.ts';
import { Consumer } from './consumer.ts';
import { Producer } from './producer.ts';
import type { Settings } from './settings.ts';

export async function startBus(context: BrokerContext<Settings>, file: string): Promise<Link> {
  const { username, password, ca, priorities, handlerTimeout } = context.settings;
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new InputError(`The bus's file cannot be read: ${messageOf(error)}.`);
  });
  const configuration = readBusConfiguration(decodeXml(bytes), file);
  const bus = {
    context,
    session: context.broker.openSession({ source: 'bus' }),
    login: { username, password, ca: await readAuthority(ca) },
    delay: configuration.delay,
    handlerTimeout: parseDuration(handlerTimeout),
    priorityOf: (topic: string) => priorities.find((each) => topicMatches(each.topic, topic))?.priority,
  };
  const producers = configuration.producers.map((endpoint) => new Producer(bus, endpoint));
  const consumers = configuration.consumers.map(
    (queue) =>
      new Consumer(
        bus,
        queue,
        producers.find(({ endpoint }) => endpoint.name === queue.replyTo),
      ),
  );
  return { peers: () => [...consumers, ...producers].map((each) => each.describe()) };
}
