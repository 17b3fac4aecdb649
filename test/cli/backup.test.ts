import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { create, extract } from 'tar';
import { expect, test } from 'vitest';
import { MANIFEST, backUp } from '../../broker/kernel/backup/backup.ts';
import { restore } from '../../broker/kernel/backup/restore.ts';
import { temporaryFolder } from '../support/folder.ts';
import { changeDatabase, rewrite, spoilPages, stoppedFolder } from './stopped-folder.ts';
import { FREE_PORTS, expectRefusal, folderWith, pullAll, serve, shown, tocsin } from './tocsin.ts';

const put = (call, id, pattern) =>
  call(`/api/subscriptions/${id}`, {
    method: 'PUT',
    body: `<subscription>${pattern}<notify mode="persistent-pull"/></subscription>`,
  });

test('a backup under load restores one moment of the broker, with its token, its plug-ins and what waits', async () => {
  const { call, data, ready } = await serve();
  const post = (path, body) => call(path, { method: 'POST', body: JSON.stringify(body) });
  await post('/api/services', { path: resolve('examples/plugins/rising') });
  await put(call, 'rise', '<rising of="n" times="2"><event topic="oven"/></rising>');
  await put(call, 'all', '<event topic="count"/>');
  for (const n of [1, 2]) await post('/events/oven', { n });
  let [accepted, busy] = [0, true];
  const load = (async () => {
    while (busy) if ((await post('/events/count', { n: accepted })).ok) accepted++;
  })();
  await expect.poll(() => accepted).toBeGreaterThan(5);

  const [cwd, before] = [join(temporaryFolder(), "Monday's backups"), accepted];
  mkdirSync(cwd);
  const made = await tocsin(shown('admin', 'backup'), { cwd, env: { TOCSIN_DATA: data } });
  busy = false;
  await load;
  expect(made).toMatchObject({ status: 0, stderr: expect.stringContaining('1 plug-in') });
  const [file, ...litter] = readdirSync(cwd);
  expect(litter).toEqual([]);
  if (process.platform !== 'win32') expect(statSync(join(cwd, file)).mode & 0o777).toBe(0o600);
  expectRefusal(await tocsin(['restore', file, '--data', data], { cwd }), 1, /another Tocsin is using it/);
  expect((await tocsin(shown('admin', 'restore'), { cwd })).status).toBe(0);

  const copy = await serve(join(cwd, 'restored'));
  expect(copy.ready.token).toBe(ready.token);
  const counts = (await pullAll(copy.call, 'all')).map(({ events }) => events[0].data.n);
  expect(counts.length).toBeGreaterThanOrEqual(before);
  expect(counts).toEqual(counts.map((_, index) => index));
  await copy.call('/events/oven', { method: 'POST', body: '{"n":3}' });
  expect(await pullAll(copy.call, 'rise')).toMatchObject([{ events: [1, 2, 3].map((n) => ({ data: { n } })) }]);
});

async function backupOf(data = stoppedFolder()) {
  const file = join(temporaryFolder(), 'backup.tar.gz');
  await backUp(data, file);
  return file;
}

/** Gives what changes the files inside a backup. */
const repacked = (change) => (file) => {
  const cwd = temporaryFolder();
  extract({ file, cwd, sync: true });
  change((name) => join(cwd, name));
  create({ file, cwd, sync: true, gzip: true }, readdirSync(cwd));
};
const withManifest = (values) =>
  repacked((path) =>
    writeFileSync(path(MANIFEST), JSON.stringify({ ...JSON.parse(readFileSync(path(MANIFEST), 'utf8')), ...values })),
  );

test.for([
  ['is cut short', (file) => rewrite(file, (bytes) => bytes.subarray(0, -4)), /damaged/],
  ['has a bit flipped', (file) => rewrite(file, (bytes) => ((bytes[200] ^= 1), bytes)), /damaged/],
  ['is some text', (file) => writeFileSync(file, 'time,value\n'), /no backup/],
  ['is not there', (file) => rmSync(file), /no such file/],
  ['is another archive', repacked((path) => rmSync(path(MANIFEST))), /no backup.*has no tocsin-backup/],
  ['has a damaged database', repacked((path) => spoilPages(path('tocsin.db'))), /damaged/],
  ['lacks a plug-in', withManifest({ plugins: ['gone'] }), /has no plugins.gone/],
  ['is from a newer release', withManifest({ release: '999.0.0' }), /from Tocsin 999.*newer Tocsin/],
  ['has a newer format', withManifest({ format: 999 }), /format version 999.*newer Tocsin/],
])('nothing is restored from a file that %s', async ([, spoil, message]) => {
  const [file, target] = [await backupOf(), temporaryFolder()];
  spoil(file);
  await expect(restore(file, target)).rejects.toThrow(message);
  expect(readdirSync(target).filter((name) => name !== 'lock')).toEqual([]);
});

test('neither overwrites anything', async () => {
  const data = stoppedFolder();
  const file = await backupOf();
  const contents = () => [file, join(data, 'tocsin.db')].map((path) => readFileSync(path, 'base64'));
  const before = contents();
  await expect(backUp(data, file)).rejects.toThrow(/there already/);
  await expect(restore(file, data)).rejects.toThrow(/has data already/);
  expect(contents()).toEqual(before);
});

test('no broker starts on a restore that broke off, and the next restore finishes it', async () => {
  const target = folderWith({ token: 'half\n' });
  mkdirSync(join(target, '.restoring'));
  expectRefusal(await tocsin(['serve', ...FREE_PORTS, '--data', target]), 1, /restore.*not finished/);
  await restore(await backupOf(), target);
  expect(readFileSync(join(target, 'token'), 'utf8')).toBe('secret\n');
  expect(existsSync(join(target, '.restoring'))).toBe(false);
});

test.for([
  ['has no data', (data) => rmSync(join(data, 'tocsin.db')), /no broker's data/],
  ["is a node's", (data) => mkdirSync(join(data, 'cluster')), /data is in NATS/],
  ['is damaged', (data) => spoilPages(join(data, 'tocsin.db')), /malformed/],
  ['has lost a plug-in', () => {}, /plug-in cannot be copied/],
  [
    'is from a newer release',
    (data) => changeDatabase(data, (database) => database.exec('PRAGMA user_version = 999')),
    /newer Tocsin/,
  ],
])('a folder that %s leaves no backup', async ([, spoil, message]) => {
  const [data, target] = [
    stoppedFolder(`INSERT INTO documents VALUES ('plugins', 'lost', '{"folder":"abc"}')`),
    temporaryFolder(),
  ];
  spoil(data);
  await expect(backUp(data, join(target, 'backup.tar.gz'))).rejects.toThrow(message);
  expect(readdirSync(target)).toEqual([]);
});
