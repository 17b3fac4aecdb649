// How long events wait while the broker reads a file and backtests on it.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ADMIN, startBroker } from '../../broker/index.ts';
import { inner } from '../support/inner.js';
import { PATTERN as text, recordsOf, tableOf, workbookOf } from './made-up.js';

const PART = 384 * 1024;

export async function pauses(dataDir, count = 200_000) {
  const records = recordsOf(count);
  const files = {
    'temp.csv': tableOf(records).join('\n'),
    'temp.json': JSON.stringify(records),
    'temp.xlsx': workbookOf(tableOf(records)),
  };
  const broker = await startBroker({ dataDir, loaders: [inner] });
  const api = broker.api.as(ADMIN);
  const rows = {};
  async function measure(name, work) {
    let [done, longest, sent] = [false, 0, 0];
    const began = performance.now();
    let last = began;
    const working = work().finally(() => (done = true));
    while (!done) {
      await api.call('events.publish', { topic: 'other', body: String(sent++) });
      await nextTurn();
      longest = Math.max(longest, -last + (last = performance.now()));
    }
    const result = await working;
    rows[name] = { longestPauseMs: Math.round(longest), tookMs: Math.round(performance.now() - began) };
    if (result?.counters) Object.assign(rows[name], { events: result.eventCount, matches: result.counters.matches });
    return result;
  }

  await measure('nothing', () => sleep(1000));
  for (const [name, content] of Object.entries(files)) {
    const bytes = Buffer.from(content);
    let file;
    for (let at = 0; at < bytes.length; at += PART)
      ({ id: file } = await api.call('files.upload', {
        id: file,
        name,
        base64: bytes.toString('base64', at, at + PART),
      }));
    await measure(`read ${name}`, () => api.call('files.events', { id: file }));
    await measure(`backtest ${name}`, () => api.call('backtests.run', { text, file }));
  }
  for (const record of records) await api.call('events.publish', { topic: 'temp', body: JSON.stringify(record) });
  const { id, eventCount } = await measure('backtest history', () => api.call('backtests.run', { text }));
  await measure('step to the last but one', () => api.call('backtests.step', { id, step: eventCount - 2 }));
  await measure('one more step', () => api.call('backtests.step', { id, step: eventCount - 1 }));
  await broker.stop();
  console.table(rows);
}
