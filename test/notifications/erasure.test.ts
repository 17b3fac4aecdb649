import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { SendError } from '../../sdk/internal.ts';
import { temporaryFolder } from '../support/folder.ts';
import { reachingBroker, until } from './rig.ts';

const textOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== 'lock')
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join();
const found = (folder, ...texts) => texts.filter((text) => textOf(folder).includes(text));

test("a removed recipient's addresses are in no file, though one was the id and stays stopped", async () => {
  const { call, person, alarm, publish, settle, pager, chat, log, dataDir } = await reachingBroker();
  const [id, refusing, waiting, stopped] = ['leaver@example.com', '+12025550117', '+12025550118', '+12025550119'];
  await call('offers.put', { number: 1, title: 'Fires', text: 'fire', oncePer: 'day' });
  const addresses = [`chat:${id}`, `pager:${refusing}`, `pager:${waiting}`];
  await person(id, addresses, { use: 'all', choices: [{ offer: 1, values: {} }] });
  await person('stayer', ['chat:stayer@example.com']);
  await call('groups.put', { name: 'all', add: [id, 'stayer'] });
  await call('mutes.create', { recipient: id, subscription: 'fire', key: 'other', for: '1h' });
  await alarm('fire', '<send to="all"/>');
  pager.answer = ({ to }) => {
    throw new SendError(`No way to ${to.slice(1)}`, { retry: to === waiting });
  };
  await publish('fire', { k: 1 });
  await settle();
  await fetch(chat.sent.find(({ to, links }) => to === id && links.acknowledge).links.acknowledge, { method: 'POST' });
  await call('templates.test', { channel: 'pager', to: refusing });
  await call('recipients.put', {
    id,
    addresses: [...(await call('recipients.get', { id })).addresses, { channel: 'pager', to: stopped, stopped: true }],
  });
  const all = [id, ...[refusing, waiting, stopped].map((number) => number.slice(1))];
  expect(found(dataDir, ...all)).toEqual(all);
  const states = (await log()).map(({ state }) => state);
  expect(states).toEqual(expect.arrayContaining(['sent', 'dead', 'retrying']));

  await call('recipients.delete', { id });
  expect(found(dataDir, ...all, 'stayer@example.com')).toEqual(['stayer@example.com']);
  expect((await log()).map(({ state }) => state)).toEqual(states);
  expect((await person('back', [`pager:${stopped}`])).addresses).toMatchObject([{ stopped: true }]);
});

test('a send that is under way does not write a removed address back', async () => {
  const { person, alarm, publish, settle, pager, chat, log, pass, dataDir } = await reachingBroker();
  await person('one', ['pager:old-number', 'chat:kept-name']);
  await alarm('fire', '<send to="one"/>');
  let fail;
  pager.answer = () => new Promise((_resolve, reject) => (fail = reject));
  await publish('fire', { k: 1 });
  await until(() => pager.tried).toHaveLength(1);
  await person('one', ['chat:kept-name']);
  fail(new Error('old-number is busy'));
  await settle();
  await pass(5000);
  await until(() => chat.sent).toHaveLength(1);
  expect((await log())[0].attempts[0]).toMatchObject({ to: '(removed)', answer: '(removed) is busy' });
  expect(found(dataDir, 'old-number')).toEqual([]);
});

// SQLite leaves copies in a page's free space as it rebalances, which takes thousands of rows to show.
test.each(['a minute later', 'at a stop'])('of thousands who are removed, no copy is left %s', async (when) => {
  const { broker, call, alarm, publish, chat, settle, pass, dataDir } = await reachingBroker();
  const rows = Array.from(
    { length: 4000 },
    (_, n) => `p${(n * 7919) % 4000},${n % 2 ? 'leaves' : 'stays'}-${n}@example.com,all`,
  );
  const load = (some) =>
    call('recipients.import', { file: btoa(['id,chat,groups', ...some].join('\n')), replace: true });
  await load(rows);
  await alarm('fire', '<send to="all"/>');
  await publish('fire', { k: 1 });
  await until(() => chat.sent.length).toBe(4000);
  await settle();
  await load(rows.filter((row) => row.includes('stays')));
  await (when === 'at a stop' ? broker.stop() : pass(60_000));
  expect(textOf(dataDir).match(/leaves-\d+/g)).toBeNull();
  expect(new Set(textOf(dataDir).match(/stays-\d+@example/g)).size).toBe(2000);
});

test("replaced secrets, and a deleted business's addresses, are in no file", async () => {
  const { call, person, alarm, publish, settle, pager, dataDir } = await reachingBroker();
  const endpoints = (secret) => ({
    id: 'channel.webhook',
    values: { endpoints: [{ name: 'ops', url: `http://127.0.0.1/${secret}` }] },
  });
  await call('settings.put', endpoints('first-hook'));
  await call('groups.put', { name: 'crew', url: 'http://127.0.0.1/group-path', token: 'group-token' });
  await call('businesses.put', { name: 'bakery' });
  await person('baker', ['pager:baker-number'], { business: 'bakery' });
  await alarm('fire', '<send to="baker" business="bakery"/>');
  pager.answer = () => Promise.reject(new Error('Busy'));
  await publish('fire', { k: 1 });
  await settle();
  const secrets = ['first-hook', 'group-path', 'group-token', 'baker-number'];
  expect(found(dataDir, ...secrets)).toEqual(secrets);
  await call('settings.put', endpoints('second-hook'));
  expect(found(dataDir, 'first-hook')).toEqual([]);
  await call('groups.delete', { name: 'crew' });
  expect(found(dataDir, 'group-path', 'group-token')).toEqual([]);
  await call('businesses.delete', { name: 'bakery' });
  expect(found(dataDir, 'baker-number')).toEqual([]);
});

test('a folder of format 2 keeps its stops and its audit log, and loses the addresses in them', async () => {
  const dataDir = temporaryFolder();
  await extract({ file: 'test/releases/folders/format-2.tgz', cwd: dataDir });
  const old = new DatabaseSync(join(dataDir, 'tocsin.db'));
  const input = { id: 'leaver@example.com', groups: ['all'], urgent: true, zone: null, add: ['+12025550118'] };
  const head = JSON.stringify({
    note: { time: '2026-01-01T00:00:00.000Z', user: 'admin', call: 'recipients.put', input },
  });
  old.exec(`UPDATE entries SET head = '${head}' WHERE log = (SELECT id FROM logs WHERE name = 'audit');
    INSERT INTO documents VALUES ('business/main/stop', '"pager 12025550117"', '1'), ('a', 'b', 'deleted-long-ago');
    DELETE FROM documents WHERE collection = 'a'`);
  old.close();
  const { broker, call } = await reachingBroker({ dataDir });
  expect((await call('audit.list'))[0].input).toEqual({ ...input, id: '(hidden)', add: '(hidden)' });
  await broker.stop();
  expect(found(dataDir, 'leaver@', '1202555011', 'deleted-long-ago')).toEqual([]);
  const again = await reachingBroker({ dataDir });
  expect((await again.person('back', ['pager:+12025550117'])).addresses).toMatchObject([{ stopped: true }]);
});
