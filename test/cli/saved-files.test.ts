import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readDocument } from '../../engine/language/index.ts';
import { reachingBroker } from '../notifications/rig.ts';
import { testBroker } from '../support/broker.ts';
import { expectRefusal, folderWith, jsonLines, tocsin } from './tocsin.ts';

test('--decimal settles a lookup table that leaves it open, and overrules no other', async () => {
  const cwd = folderWith({ 'a.csv': 'time,key\n1,x\n', 'open.csv': 'key;n\nx;1,234\n', 'sure.csv': 'key,n\nx,2.5\n' });
  const pattern = "a [when lookup('open', key, 'n') = 1.234 AND lookup('sure', key, 'n') = 2.5]";
  const args = ['backtest', pattern, 'a.csv', '--table', 'open.csv', '--table', 'sure.csv'];
  expectRefusal(await tocsin(args, { cwd }), 1, /^open.csv:2: .*--decimal comma/);
  expect(jsonLines((await tocsin([...args, '--decimal', 'comma'], { cwd })).stdout)).toHaveLength(1);
});

test('a backtest says when a lookup table has its key in another column, or JSON has numbers in quotes', async () => {
  const cwd = folderWith({
    'a.json': '[{"time":1,"key":"x","v":"7"}]',
    't.csv': 'n,Key\n2,x\n',
    'u.csv': 'Key,n\nx,2\n',
  });
  const told = async (when) =>
    (await tocsin(['backtest', `a [when ${when}]`, 'a.json', '--table', 't.csv', '--table', 'u.csv'], { cwd })).stderr;
  expect(await told("lookup('t', key, 'n') = 2")).toContain('by its first column, "n". If "key" is its key');
  expect(await told("lookup('u', key, 'n') = 2")).toMatch(/^1 record read, .* 1 match\.\n$/);
  expect(await told('v > 5')).toContain('The field "v" holds text, such as "7"');
});

test('a configuration takes any letter case, and a guess at an encoding in its folder is told', async () => {
  const subscriptions = folderWith({ 'a.xml': Buffer.from('<event topic="Zürich"/>', 'latin1') });
  const xml = `<TOCSIN Apply="Manual"><Listener Protocol="UDP" STATE="Stopped" OS="Linux"/><Subscriptions Folder="${subscriptions}"/></TOCSIN>`;
  expect(await tocsin(['check', 'c.xml'], { cwd: folderWith({ 'c.xml': xml }) })).toEqual({
    status: 0,
    stdout: 'c.xml: ok\n',
    stderr: expect.stringMatching(/a\.xml: .*read as windows-1252\. If that is wrong, save the file as UTF-8\.\n$/),
  });
});

test('a lookup table is put as any file, and the console is told of a guess at an encoding', async () => {
  const { api, request } = await testBroker();
  async function firstRow(body, headers?) {
    expect((await request('PUT', '/api/tables/t', body, headers)).status).toBe(200);
    return (await api.call('tables.get', { name: 't' })).rows[0];
  }
  expect(await firstRow(readFileSync('test/fixtures/plant.xlsx'))).toContain('e1');
  expect(await firstRow(gzipSync(iconv.encode('a;b\nKöln;1,5\n', 'windows-1252')))).toEqual(['Köln', '1.5']);
  const declared = { 'content-type': 'text/csv; charset=windows-1250' };
  expect(await firstRow(iconv.encode('a,b\nŁódź,1\n', 'windows-1250'), declared)).toEqual(['Łódź', '1']);

  const { id } = await api.call('files.upload', { name: 'a.txt', base64: btoa('Köln; b') });
  expect(await api.call('files.text', { id })).toEqual({
    text: 'Köln; b',
    remarks: ['a.txt: It is not UTF-8, and is read as windows-1252. If that is wrong, save the file as UTF-8.'],
  });
});

test('XML copied from a web page keeps no-break spaces only in its values', () => {
  const { document } = readDocument(
    '<subscription\xa0id="a">\n\xa0\xa0<event\xa0topic="a\xa0b"\xa0/>\n</subscription>',
  );
  expect(document.root.children).toMatchObject([{ tag: 'event', attributes: { topic: 'a\xa0b' } }]);
});

test.for([
  ['a row of totals, and a number that is open', 'ID;Pager;Paid\n1001;0049;1,234\n1002;77;2,345\nTotal;;3,579\n'],
  ['whole numbers with a point', 'id,pager\n1001.0,0049\n1002.0,77.0\n'],
  ['names in mixed letter case', '[{"ID":1001,"Pager":"0049"},{"id":1002,"pager":"77"}]'],
])('recipients with %s read like clean ones', async ([, file]) => {
  const { call } = await reachingBroker();
  await call('recipients.import', { file: Buffer.from(file).toString('base64') });
  expect((await call('recipients.list')).items).toMatchObject([
    { id: '1001', addresses: [{ channel: 'pager', to: '0049' }] },
    { id: '1002', addresses: [{ channel: 'pager', to: '77' }] },
  ]);
});
