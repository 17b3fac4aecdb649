import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readXmlRecords } from '../../formats/files/xml.ts';
import { expectRefusal, folderWith, jsonLines, serve, tocsin } from '../cli/tocsin.ts';
import { login } from '../stomp/client.ts';
import { BOILER, entry, numbered, record } from './samples.ts';

const later = BOILER.replace('1767607200000', '1767607260000').replace('12.5', '14');
const korean = iconv.encode((later + BOILER).replaceAll('utf-8', 'EUC-KR'), 'euc-kr');

test('a backtest reads records as the broker does', async () => {
  const pattern = `<event topic="Plant/BoilerCheck" when="Bar > 12 AND Site = '부산' AND $priority = 7"/>`;
  const { status, stdout, stderr } = await tocsin(['backtest', 'high.xml', 'log.xml'], {
    cwd: folderWith({ 'high.xml': pattern, 'log.xml': korean }),
  });
  expect(jsonLines(stdout).flatMap(({ events }) => events)).toMatchObject([
    { id: 'log.xml:25', time: '2026-01-05T10:00:00.000Z', data: { Boiler: 'B-2', Bar: 12.5 } },
    { id: 'log.xml:5', time: '2026-01-05T10:01:00.000Z', data: { Boiler: 'B-2', Bar: 14 } },
  ]);
  expect(stderr).not.toMatch(/No record has/);
  expect(status).toBe(0);
});

test('publish sends each record with its priority and headers', async () => {
  const { data, ready } = await serve();
  const watcher = await login(ready.ports.stomp);
  await watcher.subscribe('/topic/Plant.BoilerCheck', { selector: 'Bar = 14' });
  const { stderr } = await tocsin(['publish', '--data', data, 'log.xml'], { cwd: folderWith({ 'log.xml': korean }) });
  expect(stderr).toMatch(/2 events published/);
  expect(await watcher.rest()).toMatchObject([
    { headers: { priority: '7', Site: '부산', timestamp: '1767607260000' } },
  ]);
});

test.for([
  ['<seq><event topic="a"/></seq>', /holds no typed records/],
  [`\n<!DOCTYPE a>${BOILER}`, /^log.xml:2: A DTD is refused/],
  [`<a>\n<!-- ${numbered(1)}`, /^log.xml:2: The comment .* is never closed/],
])('file %# is refused with its cause', async ([content, cause]) => {
  expectRefusal(await tocsin(['backtest', 'a', 'log.xml'], { cwd: folderWith({ 'log.xml': content }) }), 1, cause);
});

test.for([1, 7, 100_000])('a broken record spoils no other, in chunks of %i', async (size) => {
  const lines = [
    '<all>',
    numbered(1),
    `<!-- ${numbered(0)} -->`,
    numbered('\nx'),
    numbered(3).slice(0, 60),
    record(entry('n', 'string', '<![CDATA[</START_CLASS>]]>')),
    '<START_CLASS>',
  ];
  const text = lines.join('\n');
  async function* chunks() {
    for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
  }
  const [records, remarks] = [[], []];
  for await (const batch of readXmlRecords(chunks(), { file: 'f', onRemark: (remark) => remarks.push(remark) }))
    records.push(...batch);
  expect(records.map(({ line, data }) => [line, data.n])).toEqual([
    [2, 1],
    [7, '</START_CLASS>'],
  ]);
  expect(remarks).toMatchObject([
    { line: 4, bad: true, message: expect.stringMatching(/"x" is no int/) },
    { bad: true },
    { line: 8, bad: true },
  ]);
});
