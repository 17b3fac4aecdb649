// For each kind of file, the time that one takes, and one ten times as large. The command's start is taken off both.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { median, startTocsin } from '../support/tocsin.js';
import { backtest } from './command.js';
import { PATTERN, recordsOf, scattered, tableOf, workbookOf } from './made-up.js';

const csv = (records) => tableOf(records).join('\n');
const lines = (records, line) => records.map(line).join('\n');
const clock = ({ time }) => new Date(time * 1000).toISOString().slice(11, 19);
const day = ({ time }) => new Date(time * 1000).getUTCDate();
const entry = (name, type, value) =>
  `<HASHTABLE><KEY type="string">${name}</KEY><VALUE type="${type}">${value}</VALUE></HASHTABLE>`;
const typed = ({ time, machine, value }) =>
  `<START_CLASS type="class" classname="plant.StructuredEvent"><typeName type="string">temp</typeName>` +
  `<timestamp type="long">${time}000</timestamp><dataFields type="hashtable">` +
  `${entry('machine', 'string', machine)}${entry('value', 'double', value)}</dataFields></START_CLASS>`;

/** Each gives a file's content. Those in which something other than the count of records grows give that count too. */
const KINDS = {
  csv,
  'csv, out of order': (records) => csv(records.map((_, n) => records[scattered(n, records.length)])),
  'csv, UTF-16 with decimal commas': (records) =>
    Buffer.from(`\uFEFF${lines(tableOf(records), (row) => row.join(';').replace('.', ','))}`, 'utf16le'),
  'csv, dates settled by the last': (records) =>
    `time,value\n${lines(records, (each, n) => `${n < records.length - 1 ? 3 : 13}/4/2026 ${clock(each)},1`)}`,
  'csv, every row but one bad': (records) => [csv(records.map((each, n) => (n ? { ...each, time: 'soon' } : each))), 1],
  'csv, more columns': ({ length }) => [
    csv(recordsOf(100).map((each) => ({ ...each, ...Array(Math.ceil(length / 25)).fill(7) }))),
    100,
  ],
  'csv, longer lines': ({ length }) => [
    csv(recordsOf(3).map((each) => ({ ...each, note: 'word '.repeat(length * 4) }))),
    3,
  ],
  gzip: (records) => gzipSync(csv(records)),
  xlsx: (records) => workbookOf(tableOf(records)),
  'json, one array on one line': (records) => JSON.stringify(records),
  'json lines': (records) => lines(records, (each) => JSON.stringify(each)),
  'json, longer lines': ({ length }) => [
    lines(recordsOf(3), (each) => JSON.stringify({ ...each, list: Array(length * 4).fill(1.5) })),
    3,
  ],
  'xml, one document': (records) => `<configuration>${records.map(typed).join('')}</configuration>`,
  syslog: (records) =>
    lines(records, (each) => `Jan ${day(each)} ${clock(each)} ${each.machine} plc[7]: at ${each.value}`),
  'access log': (records) =>
    lines(
      records,
      (each) => `192.0.2.7 - - [${day(each)}/Jan/2026:${clock(each)} +0000] "GET /${each.machine} HTTP/1.1" 200 512`,
    ),
};

export async function growth(folder, count = 30_000, only = '') {
  const [path, single] = [join(folder, 'temp'), join(folder, 'temp.csv')];
  writeFileSync(single, csv(recordsOf(1)));
  const start = median([1, 2, 3, 4, 5].map(() => backtest([PATTERN, single], 1).ms));
  const rows = {};
  async function compare(kind, size, msOf) {
    if (!kind.includes(only)) return;
    const ms = median([await msOf(size), await msOf(size), await msOf(size)]);
    const tenfold = await msOf(size * 10);
    process.stderr.write('.');
    rows[kind] = { ms: Math.round(ms), tenfoldMs: Math.round(tenfold), ratio: Math.round((tenfold / ms) * 10) / 10 };
  }

  for (const [kind, make] of Object.entries(KINDS)) {
    await compare(kind, count, (size) => {
      const [content, records = size] = [make(recordsOf(size))].flat();
      writeFileSync(path, content);
      return backtest([PATTERN, path], records).ms - start;
    });
  }
  // These two have limits, which the larger file must stay within.
  await compare('lookup table', Math.min(count, 20_000), (size) => {
    writeFileSync(path, csv(recordsOf(size)));
    return backtest([PATTERN, single, '--table', path], 1).ms - start;
  });
  const broker = await startTocsin(join(folder, 'data'));
  await compare('recipients', Math.min(count, 5000), async (size) => {
    const file = `id,name,email\n${lines(recordsOf(size), (_, n) => `r${n},Recipient ${n},r${n}@example.org`)}`;
    const began = performance.now();
    await broker.call('POST', '/api/recipients?dryRun', file);
    return performance.now() - began;
  });
  await broker.stop();
  console.log(`\nThe command starts in ${Math.round(start)} ms.`);
  console.table(rows);
}
