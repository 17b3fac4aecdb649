import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { columnIn } from '../../test/support/files.ts';
import { sheetOf, textCell, workbookOf } from '../../test/support/workbook.ts';
import { readRecords } from './records.ts';

async function read(bytes, options = {}) {
  const records = [];
  for await (const batch of readRecords({ name: 'a', bytes }, { onRemark: expect.unreachable, ...options }))
    records.push(...batch.map(({ line, data }) => [line, data]));
  return records;
}

const header = (r) => `<row r="${r}">${textCell('site', ` r="A${r}"`)}${textCell('value', ` r="B${r}"`)}</row>`;
const reading = (r) => `<row r="${r}">${textCell('Köln', ` r="A${r}"`)}<c r="B${r}"><v>21.5</v></c></row>`;
const styled = (from, count) =>
  Array.from({ length: count }, (_, n) => from + n)
    .map((r) => `<row r="${r}" s="1" customFormat="1"><c r="A${r}" s="1"/><c r="XFD${r}" s="1"/></row>`)
    .join('');
const DATA = { site: 'Köln', value: '21.5' };

test.for([
  ['empty rows below', header(1) + reading(2) + styled(3, 36_000), [2]],
  ['empty rows above', styled(1, 36_000) + header(36_001) + reading(36_002), [36_002]],
  ['empty rows within', header(1) + reading(2) + styled(3, 36_000) + reading(1_048_576), [2, 1_048_576]],
  ['no places', (header(1) + reading(2) + reading(3)).replace(/ r="\w+"/g, ''), [2, 3]],
  ['no places for rows', (header(1) + reading(2)).replace(/ r="\d+"/g, ''), [2]],
  ['no places for cells', (header(1) + reading(5)).replace(/ r="[AB]\d+"/g, ''), [5]],
  ['no places, and an empty row', `${header(1)}<row><c/></row>${reading(3)}`.replace(/ r="\w+"/g, ''), [3]],
])('a sheet with %s', async ([, rows, lines]) => {
  expect(await read(workbookOf([`<sheetData>${rows}</sheetData>`]))).toEqual(lines.map((line) => [line, DATA]));
});

test.for(['A1', 'A1:XFD1048576'])('a sheet that says it is %s is as large as its cells', async (size) => {
  const sheet = `<dimension ref="${size}"/><sheetData>${header(1)}${reading(2)}</sheetData>`;
  expect(await read(workbookOf([sheet]))).toEqual([[2, DATA]]);
});

test('namespace prefixes make no difference', async () => {
  const sheet = `<sheetData>${header(1)}${reading(2)}</sheetData>`;
  expect(await read(workbookOf([sheet], { prefix: 'x' }))).toEqual([[2, DATA]]);
});

test('a row may be shorter or longer than the header, and an empty cell with no place keeps its column', async () => {
  const sheet = sheetOf([['site', 'value'], ['a'], ['b', '2', 'note'], ['-', '3']]).replace(textCell('-'), '<c/>');
  expect(await read(workbookOf([sheet]))).toEqual([
    [2, { site: 'a', value: '' }],
    [3, { site: 'b', value: '2', column3: 'note' }],
    [4, { site: '', value: '3' }],
  ]);
});

test.for([
  ['false', 46_085.5],
  ['1', 44_623.5],
  ['true', 44_623.5],
])('a workbook with date1904=%s keeps its dates and durations', async ([flag, day]) => {
  const cells = [day, 1.125, 0.375].map((days) => `<c s="1"><v>${days}</v></c>`).join('');
  const more = '<c s="2"><v>400.5</v></c><c s="1" t="d"><v>2026-03-04T12:00:00</v></c><c t="e"><v>#N/A</v></c>';
  const sheet = sheetOf([['at', 'long', 'short', 'hours', 'iso', 'error']]).replace(
    '</row>',
    `$&<row>${cells}${more}</row>`,
  );
  const at = '2026-03-04T12:00:00';
  expect(await read(workbookOf([sheet], { settings: `date1904="${flag}"` }))).toEqual([
    [2, { at, long: '27:00:00', short: '09:00:00', hours: '9612:00:00', iso: at, error: '' }],
  ]);
});

test('a workbook that unpacks to too much is refused, also if it says otherwise', async () => {
  const options = { maxUnpacked: { gzip: 2 ** 20, workbook: 2 ** 20 } };
  const bomb = workbookOf([' '.repeat(2 ** 21)]);
  await expect(read(bomb, options)).rejects.toThrow('1 MiB at most');
  const SIZE_IN_DIRECTORY = 24;
  bomb.writeUInt32LE(100, bomb.lastIndexOf('PK\x01\x02') + SIZE_IN_DIRECTORY);
  await expect(read(bomb, options)).rejects.toThrow('damaged');

  const far = Array.from({ length: 100 }, (_, n) => `<row r="${n + 1}"><c r="XFD${n + 1}"><v>1</v></c></row>`);
  await expect(read(workbookOf([`<sheetData>${far.join('')}</sheetData>`]), options)).rejects.toThrow('1 MiB at most');
});

test.for([
  ['OpenDocument', zipSync({ mimetype: strToU8('application/vnd.oasis.opendocument.spreadsheet') })],
  ['no xlsx workbook', zipSync({ 'a.csv': strToU8('a,b') })],
  ['damaged', workbookOf([sheetOf([['a']])]).subarray(0, -30)],
  ['damaged', workbookOf([`<sheetData>${header(1)}<row><c t="s"><v>7</v></c></row></sheetData>`])],
])('archive %# is refused as %s', async ([words, bytes]) => {
  await expect(read(bytes)).rejects.toThrow(words);
});

test('a sheet that has only a header gives way to one that has times', async () => {
  const sheet = (...rows) =>
    `<sheetData>${rows.map((row) => `<row>${row.map((cell) => textCell(cell)).join('')}</row>`).join('')}</sheetData>`;
  const bytes = workbookOf([sheet(['time', 'v']), sheet(['2026-01-13 10:00', '1'], ['2026-01-13 11:00', '2'])]);
  expect(await columnIn('column2', bytes)).toEqual(['1', '2']);
});
