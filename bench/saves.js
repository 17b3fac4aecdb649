// What it costs to save one more subscription, among few and among many. npm run bench -- saves [COUNT]
import { ADMIN, startBroker } from '../broker/index.ts';
import { inner } from './support/inner.js';
import { inScratchFolder, median } from './support/tocsin.js';

const [count = 10_000] = process.argv.slice(2).map(Number);
const TIMED = 200;

await inScratchFolder(async (dataDir) => {
  const broker = await startBroker({ dataDir, loaders: [inner] });
  const api = broker.api.as(ADMIN);
  const put = (id) =>
    api.call('subscriptions.put', { id, text: `[by k] (placed [when shop = '${id}']; !paid) [within 1h]` });

  async function saveOneMore() {
    const times = [];
    for (let n = 0; n < TIMED; n++) {
      const began = performance.now();
      await put('timed');
      times.push(performance.now() - began);
      await api.call('subscriptions.delete', { id: 'timed' });
    }
    return median(times);
  }

  let saved = 0;
  const rows = [];
  await saveOneMore();
  for (const among of [10, count / 10, count]) {
    while (saved < among - 1) await put(`s${saved++}`);
    rows.push({ among, ms: Number((await saveOneMore()).toFixed(2)) });
  }
  console.table(rows);
  await broker.stop();
});
