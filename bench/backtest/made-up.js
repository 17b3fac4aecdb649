// Made-up readings of twenty presses, one a second.
import { strToU8, zipSync } from 'fflate';

export const PATTERN = '[by machine] state(temp) [when value > 90] [for 1m]';

export const recordAt = (n) => ({
  time: 1_767_600_000 + n,
  machine: `press-${n % 20}`,
  value: Math.round(800 + 150 * Math.sin(n / 500 + (n % 20))) / 10,
});

export const recordsOf = (count) => Array.from({ length: count }, (_, n) => recordAt(n));

export const tableOf = (records) => [Object.keys(records[0]), ...records.map(Object.values)];

/** Each number below `count` once, in no order. The factor is a prime. */
export const scattered = (n, count) => (n * 179_424_673) % count;

export function workbookOf(rows) {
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
    '[Content_Types].xml': strToU8('<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>'),
    'xl/workbook.xml': strToU8(
      `<workbook xmlns:r="${relations}"><sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>`,
    ),
    'xl/_rels/workbook.xml.rels': strToU8(
      `<Relationships><Relationship Id="r1" Type="${relations}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    ),
    'xl/worksheets/sheet1.xml': strToU8(`<worksheet><sheetData>${lines.join('')}</sheetData></worksheet>`),
  });
}
