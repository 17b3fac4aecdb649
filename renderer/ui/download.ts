import { stringify } from 'csv-stringify/browser/esm/sync';
import { inBatches, inSlices } from './slices.ts';

/** Long enough for a "Save as" dialog to have read it. */
const KEPT_FOR = 60_000;
const BATCH = 100;

/** Without it, Excel takes a CSV file for a Windows code page. */
export const BYTE_ORDER_MARK = '\uFEFF';

export type Cell = string | number | bigint | boolean | null | undefined;

export function downloadText(name: string, text: BlobPart | BlobPart[], type = 'text/plain'): void {
  const href = URL.createObjectURL(new Blob([text].flat(), { type }));
  Object.assign(document.createElement('a'), { href, download: name.replace(/[\\/:*?"<>|#+]+/g, '-') }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_FOR);
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. A negative number stays a number. */
export function csvText(rows: Cell[][]): string {
  const asIs = (value: unknown): { value: string; escape_formulas: false } => ({
    value: String(value),
    escape_formulas: false,
  });
  return stringify(rows, {
    escape_formulas: true,
    record_delimiter: 'windows',
    quoted_match: /[\r\n]/,
    cast: { number: asIs, bigint: asIs, boolean: asIs },
  });
}

export async function downloadCsv(name: string, rows: Cell[][]): Promise<void> {
  const parts = [BYTE_ORDER_MARK];
  await inSlices(inBatches(rows, BATCH, (batch) => parts.push(csvText(batch))));
  downloadText(name, parts, 'text/csv');
}
