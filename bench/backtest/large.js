// The peak resident memory of a backtest of a file, and of one a tenth as large, in order of time and out of it.
import { appendFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { backtest } from './command.js';
import { PATTERN, recordAt, scattered } from './made-up.js';

const ROW_BYTES = 250;
const ROWS_AT_ONCE = 20_000;

/** A row is its start, words that fill it up, and its end. */
const KINDS = {
  jsonl: { header: '', start: (record) => `${JSON.stringify(record).slice(0, -1)},"note":"`, end: '"}\n' },
  csv: { header: 'time,machine,value,note\n', start: (record) => `${Object.values(record).join()},`, end: '\n' },
};

function write(path, { header, start, end }, count, numberAt) {
  writeFileSync(path, header);
  for (let from = 0; from < count; from += ROWS_AT_ONCE) {
    let text = '';
    for (let n = from; n < Math.min(count, from + ROWS_AT_ONCE); n++) {
      const record = recordAt(numberAt(n, count));
      text += `${start(record)}reading ${record.time}`.padEnd(ROW_BYTES - end.length, ' as usual') + end;
    }
    appendFileSync(path, text);
  }
}

export function large(folder, megabytes = 2000, kind = 'jsonl') {
  const path = join(folder, `temp.${kind}`);
  const rows = [];
  for (const size of [megabytes / 10, megabytes]) {
    const records = Math.round((size * 1e6) / ROW_BYTES);
    for (const [order, numberAt] of Object.entries({ 'in order': (n) => n, 'out of order': scattered })) {
      write(path, KINDS[kind], records, numberAt);
      const { ms, ...result } = backtest([PATTERN, path], records);
      rows.push({
        order,
        MB: Math.round(statSync(path).size / 1e6),
        records,
        seconds: Math.round(ms / 100) / 10,
        ...result,
      });
      rmSync(path);
    }
    if (rows.at(-1).matches !== rows.at(-2).matches) throw new Error('The order of the records changed the matches.');
  }
  console.table(rows);
}
