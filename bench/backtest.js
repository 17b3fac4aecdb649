// How long events wait while the broker reads a file and backtests on it: npm run bench -- backtest [RECORDS]
import { strToU8, zipSync } from 'fflate';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ADMIN, startBroker } from '../broker/index.ts';
import { inner } from './support/inner.js';
import { inScratchFolder } from './support/tocsin.js';

const [count = 200_000] = process.argv.slice(2).map(Number);
const PART = 384 * 1024;
const text = '[by machine] state(temp) [when value > 90] [for 1m]';
const records = Array.from({ length: count }, (_, n) => ({
  time: 1_767_600_000 + n,
  machine: `press-${n % 20}`,
  value: Math.round(800 + 150 * Math.sin(n / 500 + (n % 20))) / 10,
}));
const table = [Object.keys(records[0]), ...records.map(Object.values)];

function workbookOf(rows) {
  const cell = (value, column, row) => {
    const place = `r="${'ABC'[column]}${row + 1}"`;
    return typeof value === 'number'
      ? `<c ${place}><v>${value}</v></c>`
      : `<c ${place} t="inlineStr"><is><t>${value}</t></is></c>`;
  };
  const lines = rows.map(
    (cells, row) => `<row r="${row + 1}">${cells.map((value, column) => cell(value, column, row)).join('')}</row>`,
  );
  const relations = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  return zipSync({
    'xl/workbook.xml': strToU8(
      `<workbook xmlns:r="${relations}"><sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>`,
    ),
    'xl/_rels/workbook.xml.rels': strToU8(
      `<Relationships><Relationship Id="r1" Type="${relations}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    ),
    'xl/worksheets/sheet1.xml': strToU8(`<worksheet><sheetData>${lines.join('')}</sheetData></worksheet>`),
  });
}

const files = {
  'temp.csv': table.join('\n'),
  'temp.json': JSON.stringify(records),
  'temp.xlsx': workbookOf(table),
};

await inScratchFolder(async (dataDir) => {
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
});
