import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readLookupFile as read } from '../../test/support/files.ts';
import { sheetOf, workbookOf } from '../../test/support/workbook.ts';

const CLEAN = 'site,limit\nKöln,91.5\nGenève,8\n';
const TABLE = {
  columns: ['site', 'limit'],
  rows: [
    ['Köln', '91.5'],
    ['Genève', '8'],
  ],
};

test.for([
  ['a row of totals', `${CLEAN}Total,99.5\n`, /^t:4: This row of totals is skipped/],
  ['a row of units', CLEAN.replace('\n', '\n,°C\n'), /^t:2: .*row of units/],
  ['export details as wide as it', `Exported,2026-03-01\n\n${CLEAN}`, /^t:3: .*delete the lines above the header\.$/],
  ['a code page, packed', gzipSync(iconv.encode(CLEAN, 'windows-1252')), /save the file as UTF-8\.$/],
  [
    'a cover sheet',
    workbookOf(
      [
        [['Limits'], ['For March']],
        [TABLE.columns, ...TABLE.rows],
      ].map(sheetOf),
    ),
    /Only the sheet "s1"/,
  ],
])('a table with %s reads like a clean one, and says so', async ([, content, remark]) => {
  const { table, remarks } = await read(content);
  expect(table).toEqual(TABLE);
  expect(remarks).toContainEqual(expect.stringMatching(remark));
});

test.for([
  ['a key "total" that is no sum', `${CLEAN}total,70\n`, ['total', '70'], /^t:4: .*read like any other/],
  ['a sum that is not last', `${CLEAN}total,99.5\nBern,1\n`, ['total', '99.5'], /^t:4: .*read like any other/],
  ['a date', 'site,since\nBern,13.01.2026\n', ['Bern', '13.01.2026'], /"13.01.2026" stays text/],
  ['a key with a point', 'id,site\n7.0,Bern\n', ['7.0', 'Bern'], /so 7 does not find it/],
  ['no header', 'Köln,95\nBern,90\n', ['Bern', '90'], /"95" is read as a column's name/],
  ['a title in two cells', `Limits,for March\n${CLEAN}`, ['site', 'limit'], /The row "site" is read as data/],
])('a table with %s keeps the row, with a remark', async ([, content, row, remark]) => {
  const { table, remarks } = await read(content);
  expect(table.rows).toContainEqual(row);
  expect(remarks).toContainEqual(expect.stringMatching(remark));
});

test('names of groups above the header are skipped, and a column with no name is not taken for them', async () => {
  const rows = 'Köln,DE,91.5\nGenève,CH,8\n';
  const { table, remarks } = await read(`Place,,Values\nsite,land,limit\n${rows}`);
  expect(table.columns).toEqual(['site', 'land', 'limit']);
  expect(remarks).toEqual([expect.stringMatching(/^t:2: This line is read as the header/)]);
  expect((await read(`site,,limit\n${rows}`)).table.rows).toHaveLength(2);
  expect((await read('site,,boss\nKöln,DE,day\nGenève,CH,night\n')).table.rows).toHaveLength(2);
});

test.for([
  'site,limit\n"Köln ","91,5"\nGenève\xa0,8\n',
  'site;limit\nKöln ;91,5 °C\nGenève;8 °C\n',
  '[{"site":"Köln ","limit":"91,5"},{"site ":"Genève","limit":8}]',
  '{"count":2,"result":{"rows":[{"site":"Köln","limit":91.5},{"site":"Genève","limit":8}]}}',
  `${CLEAN},99.5\n`,
  CLEAN.replace('Köln', 'Köln\0'),
])('%j reads like a clean table', async (content) => {
  expect((await read(content)).table).toEqual(TABLE);
});

test('an object of objects is not taken for one row', async () => {
  await expect(read('{"Bern":{"limit":1},"Köln":{"limit":2}}')).rejects.toThrow('t:1: This is one object');
});

test('a flag is named only to someone who can give it', async () => {
  await expect(read('a;b\nx;1,234\n', {})).rejects.toThrow(/Give --decimal point or --decimal comma\.$/);
  await expect(read('a;b\nx;1,234\n')).rejects.toThrow(/settles it\. Write it with no mark between thousands/);
});
