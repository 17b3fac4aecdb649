/** Parses a workbook, which the library does in one piece. On a thread of its own, that holds up no broker's events. */
import { parentPort, workerData } from 'node:worker_threads';
import readWorkbook from 'read-excel-file/node';

const ROWS_IN_A_PART = 1000;

/** Its rows come in parts, each as JSON, so that they can be taken in one at a time. */
export interface PackedSheet {
  name: string;
  parts: string[];
}

/** A cell as a CSV file would hold it. A sheet's dates have no zone, and its times of day fall in 1899. */
function cellText(cell: unknown): string {
  if (!(cell instanceof Date))
    return String((cell as string | number | boolean | null) ?? '')
      .trim()
      .normalize();
  if (Number.isNaN(cell.getTime())) return '#VALUE!';
  // A day's fraction is a float, which may fall a millisecond short of the second that was typed.
  const time = cell.getTime() + (cell.getUTCMilliseconds() === 999 ? 1 : 0);
  return new Date(time).toISOString().replace(/^1899-.*T|T00:00:00\.000Z$|\.000Z$|Z$/g, '');
}

function pack({ sheet, data }: { sheet: string; data: unknown[][] }): PackedSheet {
  const rows = data.map((cells, index) => ({ line: index + 1, cells: cells.map(cellText) }));
  const parts = Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_PART) }, (_, index) =>
    JSON.stringify(rows.slice(index * ROWS_IN_A_PART, (index + 1) * ROWS_IN_A_PART)),
  );
  return { name: sheet, parts };
}

parentPort!.postMessage((await readWorkbook(Buffer.from(workerData as Uint8Array))).map(pack));
