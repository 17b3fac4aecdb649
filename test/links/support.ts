import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

/** Has a server listen on loopback until the test ends, and gives its port. */
export async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Waits for a condition while the broker's clock runs, so that its retries and batches come due. */
export const whileTimePasses = (clock, read, step = 100) =>
  expect.poll(() => (clock.advance(step), read()), { timeout: 60_000 });

/** The distinct values of a field among the events that a pull subscription holds, which are on disk. */
export function collector(api, id, field) {
  const seen = new Set();
  return async () => {
    const { matches } = await api.call('subscriptions.pull', { id, max: 10_000 });
    for (const { events } of matches) seen.add(events[0].data[field]);
    await api.call('subscriptions.ack', { id, ids: matches.map((match) => match.id) });
    return [...seen].sort((a, b) => a - b);
  };
}
