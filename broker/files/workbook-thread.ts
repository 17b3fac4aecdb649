/** Parses a workbook, which the library does in one piece. On a thread of its own, that holds up no broker's events. */
import { parentPort, workerData } from 'node:worker_threads';
import { strFromU8, unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/node';

const ROWS_IN_A_PART = 1000;
const HOUR = 3_600_000;
/** The days from which a workbook may count. */
const [FROM_1900, FROM_1904] = [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)];
/** A "date" in the count's first year is a time of day, or a duration. */
const LONGEST_DURATION = 366 * 24 * HOUR;

const zip = Buffer.from(workerData as Uint8Array);
const [settings] = Object.values(unzipSync(zip, { filter: ({ name }) => name === 'xl/workbook.xml' }));
const flag = settings && /\bdate1904=["'](1|true)["']/.exec(strFromU8(settings))?.[1];
const start = flag ? FROM_1904 : FROM_1900;
/** The library knows only Excel's spelling of the flag, and not LibreOffice's. */
const correction = flag === 'true' ? FROM_1904 - FROM_1900 : 0;

/** Its rows come in parts, each as JSON, so that they can be taken in one at a time. */
export interface PackedSheet {
  name: string;
  parts: string[];
}

/** A cell as a CSV file would hold it. A sheet's dates have no zone. */
function cellText(cell: unknown): string {
  if (!(cell instanceof Date))
    return String((cell as string | number | boolean | null) ?? '')
      .trim()
      .normalize();
  if (Number.isNaN(cell.getTime())) return '#VALUE!';
  // A day's fraction is a float, which may fall a millisecond short of the second that was typed.
  const time = cell.getTime() + correction + (cell.getUTCMilliseconds() === 999 ? 1 : 0);
  const text = new Date(time).toISOString().replace(/\.000Z$|Z$/, '');
  if (time < start || time - start >= LONGEST_DURATION) return text.replace(/T00:00:00$/, '');
  return text.replace(/^.*T\d\d/, String(Math.floor((time - start) / HOUR)).padStart(2, '0'));
}

function pack({ sheet, data }: { sheet: string; data: unknown[][] }): PackedSheet {
  const rows = data.map((cells, index) => ({ line: index + 1, cells: cells.map(cellText) }));
  const parts = Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_PART) }, (_, index) =>
    JSON.stringify(rows.slice(index * ROWS_IN_A_PART, (index + 1) * ROWS_IN_A_PART)),
  );
  return { name: sheet, parts };
}

parentPort!.postMessage((await readWorkbook(zip)).map(pack));
