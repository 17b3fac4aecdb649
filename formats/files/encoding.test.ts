import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readRecords } from './records.ts';

async function read(bytes, options = {}) {
  const [sites, remarks] = [[], []];
  const onRemark = ({ message }) => remarks.push(message);
  for await (const batch of readRecords({ name: 'a', bytes }, { ...options, onRemark }))
    sites.push(...batch.map(({ data }) => data.site));
  return { sites, remarks };
}

const PLAIN = '2026-01-05 10:00;plain;21\r\n';
const LAYOUTS = {
  alone: (site) => [site],
  first: (site) => [site, ...Array(2000).fill('plain')],
  last: (site) => [...Array(5000).fill('plain'), site],
  throughout: (site) => Array(300).fill(site),
};
const tableOf = (sites) => `time;site;value\r\n${sites.map((site) => PLAIN.replace('plain', site)).join('')}`;

test.for(['\uFFFD', 'K\uFFFDln \uFFFD\uFFFD', '°', '温度', '😀'])('%s in UTF-8 is read as that', async (site) => {
  for (const sites of Object.values(LAYOUTS).map((layout) => layout(site)))
    expect(await read(Buffer.from(tableOf(sites)))).toEqual({ sites, remarks: [] });
});

test.for([1, 2, 3])('a first character that the end of a chunk cuts after %i bytes', async (before) => {
  const start = 'time;site\n1;';
  const site = `${'a'.repeat(2 * 65_536 - start.length - before)}😀`;
  expect(await read(Buffer.from(`${start}${site}\n`))).toEqual({ sites: [site], remarks: [] });
});

test.for(
  Object.entries({
    'windows-1252': ['Kühlraum 21 °C für 5 €', '°C', '€', 'µg/m³', 'Größe', 'España', 'Tromsø', 'Genève', '£ each'],
    'windows-1250': ['Oběhové čerpadlo, síť a řízení'],
    'windows-1251': ['Нижний Новгород', 'Температура'],
    shift_jis: ['東京タワー', '大阪工場'],
    'euc-kr': ['서울 공장', '부산'],
    gbk: ['上海工厂', '北京'],
  }).flatMap(([encoding, sites]) => sites.map((site) => [site, encoding])),
)('%s in %s is recognised, wherever it stands', async ([site, encoding]) => {
  for (const sites of Object.values(LAYOUTS).map((layout) => layout(site))) {
    expect(await read(iconv.encode(tableOf(sites), encoding))).toEqual({
      sites,
      remarks: [expect.stringContaining('--encoding')],
    });
  }
});

test.for(['utf-8', 'utf-16le', 'utf-16be'])('a mark shows %s', async (encoding) => {
  const sites = ['Köln \uFFFD 😀'];
  const bytes = iconv.encode(tableOf(sites), encoding, { addBOM: true });
  expect(await read(bytes)).toEqual({ sites, remarks: [] });
});

test('a stray zero is not taken for a sign of another kind of file', async () => {
  const sites = ['Köln\0Süd'];
  expect(await read(Buffer.from(tableOf(sites)))).toEqual({ sites, remarks: [] });
});

test('--encoding overrules a guess, but not a mark', async () => {
  const sites = ['Köln'];
  for (const bytes of [
    iconv.encode(tableOf(sites), 'cp850'),
    iconv.encode(tableOf(sites), 'utf-16be', { addBOM: true }),
  ])
    expect(await read(bytes, { encoding: 'cp850' })).toEqual({ sites, remarks: [] });
});

test.for([
  [Buffer.concat([Buffer.from(tableOf(['Köln'])), Buffer.from('1;K\xf6ln;2\n', 'latin1')]), undefined, 'UTF-8'],
  [iconv.encode(tableOf(['plain', 'café']), 'windows-1252'), 'cp949', 'CP949'],
])('bytes %# that do not fit are refused, with their line and the flag', async ([bytes, encoding, name]) => {
  await expect(read(bytes, { encoding })).rejects.toThrow(
    `a:3: This line is not valid ${name}. Mend it, or give --encoding.`,
  );
});
