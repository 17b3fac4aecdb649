import { onTestFinished } from 'vitest';
import { connect } from '../../client/node.ts';

/** Gives what connects clients to a test's broker, on its clock. They are closed when the test ends. */
export const joiner =
  ({ broker, token, clock }) =>
  async (options = {}) => {
    const errors = [];
    const client = await connect({
      ...{ url: `tcp://127.0.0.1:${broker.ports.native}`, token, clock, heartbeat: 1e9 },
      onError: ({ message }) => errors.push(message),
      ...options,
    });
    onTestFinished(() => client.close());
    return Object.assign(client, { errors });
  };

export async function take(feed, count = feed.size) {
  const items = [];
  while (items.length < count) items.push((await feed.next()).value);
  return items;
}

export const valuesOf = (events) => events.map(({ data }) => data.v);
export const publishAll = (client, topic, values) =>
  Promise.all(values.map((v) => client.publish({ topic, data: { v, k: 'x' } })));
