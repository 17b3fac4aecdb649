// The longest that events are kept waiting while the filter or the detector is swapped: npm run bench -- swap [SUBSCRIPTIONS] [WAITING]
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ADMIN, startBroker } from '../broker/index.ts';
import { inner } from './support/inner.js';
import { inScratchFolder } from './support/tocsin.js';

const [subscriptions = 10_000, waiting = 100_000] = process.argv.slice(2).map(Number);
const SWAPS = ['filter.gough', 'detector.tree', 'filter.bdd', 'detector.automaton', 'filter.predicate'];

await inScratchFolder(async (dataDir) => {
  const broker = await startBroker({ dataDir, loaders: [inner] });
  const api = broker.api.as(ADMIN);
  const publish = (topic, data) => api.call('events.publish', { topic, body: JSON.stringify(data) });
  const pattern = (n) => `[by k] (order [when shop = ${n} AND amount > 5]; payment [when shop = ${n}]) [within 1h]`;
  await Promise.all(
    Array.from({ length: subscriptions }, (_, n) => api.call('subscriptions.put', { id: `s${n}`, text: pattern(n) })),
  );
  const order = (k) => ({ k, shop: k % subscriptions, amount: 10 });
  for (let k = 0; k < waiting; k++) await publish('order', order(k));

  // Each turn completes the oldest match and begins another, so that as many go on waiting.
  let paid = 0;
  async function longestTurn(work) {
    let [done, longest] = [false, 0];
    const began = performance.now();
    let last = began;
    const working = work().finally(() => (done = true));
    while (!done) {
      await publish('payment', order(paid));
      await publish('order', order(waiting + paid++));
      await nextTurn();
      longest = Math.max(longest, -last + (last = performance.now()));
    }
    await working;
    return { longestPauseMs: Math.round(longest), tookMs: Math.round(performance.now() - began) };
  }

  globalThis.gc();
  const rows = { 'no swap': await longestTurn(() => new Promise((done) => setTimeout(done, 2000))) };
  for (const id of SWAPS)
    rows[id] = await longestTurn(() => api.call('services.activate', { kind: id.split('.')[0], id }));
  const matches = (await api.call('subscriptions.list', {})).reduce((sum, { counters }) => sum + counters.matches, 0);
  await broker.stop();
  console.table(rows);
  console.log(`${subscriptions} subscriptions, ${waiting} waiting occurrences. ${matches} of ${paid} matches came.`);
  process.exitCode = matches === paid ? 0 : 1;
});
