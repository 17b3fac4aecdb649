import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readFile as read } from '../../test/support/files.ts';

/** One row of a time and durations, each a count of days with a date's format. */
function workbook(flag, days) {
  const relations = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const names = ['time', 'long', 'short'].map(
    (name, at) => `<c r="${'ABC'[at]}1" t="inlineStr"><is><t>${name}</t></is></c>`,
  );
  const cells = days.map((value, at) => `<c r="${'ABC'[at]}2" s="0"><v>${value}</v></c>`);
  const files = {
    'workbook.xml': `<workbook xmlns:r="${relations}"><workbookPr date1904="${flag}"/><sheets><sheet name="s" r:id="r"/></sheets></workbook>`,
    '_rels/workbook.xml.rels': `<Relationships><Relationship Id="r" Type="${relations}/worksheet" Target="s.xml"/><Relationship Id="t" Type="${relations}/styles" Target="styles.xml"/></Relationships>`,
    'styles.xml': '<styleSheet><cellXfs><xf numFmtId="22"/></cellXfs></styleSheet>',
    's.xml': `<worksheet><sheetData><row r="1">${names.join('')}</row><row r="2">${cells.join('')}</row></sheetData></worksheet>`,
  };
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [`xl/${name}`, strToU8(xml)])));
}

test.for([
  ['false', 46_085.5],
  ['1', 44_623.5],
  ['true', 44_623.5],
])('a workbook with date1904=%s keeps its dates and durations', async ([flag, day]) => {
  const { events } = await read(workbook(flag, [day, 1.125, 0.375]));
  expect(events).toMatchObject([{ time: Date.UTC(2026, 2, 4, 12), data: { long: '27:00:00', short: '09:00:00' } }]);
});

test('an OpenDocument file is refused by name', async () => {
  const ods = zipSync({ mimetype: strToU8('application/vnd.oasis.opendocument.spreadsheet') }, { level: 0 });
  await expect(read(ods)).rejects.toThrow('OpenDocument');
});

test('amounts of money and percentages are numbers', async () => {
  const { events } = await read('time;euro;dollar;share\n1;1.000,50 €;-$1,200.25;95%\n');
  expect(events[0].data).toMatchObject({ euro: '1000.50', dollar: '-1200.25', share: '95' });
});

test.for([
  ['Date;Time\n13.03.2026;10.30', 'not read as seconds'],
  ['Date,Time\n2026-03-13,930', 'not read as seconds'],
  ['date,value\n260313,1', 'not read as seconds'],
  ['Date,Time\n,10:45', 'The date is empty'],
])('%j is a bad record', async ([content, words]) => {
  expect(await read(content)).toEqual({ events: [], notes: [], bad: [expect.stringContaining(words)] });
});

test('a format makes a small number beside a date seconds', async () => {
  expect((await read('date,time\n2026-03-13,930', { timeFormat: 'seconds' })).events[0].time).toBe(930_000);
});
