/**
 * What a release has stored must open whole in every later one. `folders` has a data folder from each format that was released.
 * To add this format's: KEEP_FOLDER=1 npm test -- unit stored-data. One that is there is never replaced.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { watch, cpSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { create, extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/start.ts';
import { LOG_TABLES } from '../../broker/kernel/blocks/tables.ts';
import { Database } from '../../broker/kernel/store/database.ts';
import { FORMAT_VERSION } from '../../broker/kernel/store/format.ts';
import { failing, fakeChannel, toolsFor, until } from '../notifications/rig.ts';
import { bodies, login } from '../stomp/client.ts';
import { START, loaderOf, quiet, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';

const FOLDERS = join(import.meta.dirname, 'folders');
const TOKEN = 'a-token-for-tests';
const PRESS = { login: 'press', passcode: 'a long one' };
const DURABLE = { 'activemq.subscriptionName': 'news' };
const MQTT = { clientId: 'van', clean: false, username: PRESS.login, password: PRESS.passcode };

async function open(dataDir, time) {
  const pager = fakeChannel('pager');
  const started = await testBroker({
    dataDir,
    clock: new ManualClock(time),
    loaders: [quiet, loaderOf(pager.factory)],
  });
  return { ...started, ...toolsFor(started), pager };
}

/** Stores one of everything, all made up, and gives a copy of the folder as a crash would leave it, with events to replay. */
async function fill() {
  const dataDir = temporaryFolder();
  writeFileSync(join(dataDir, 'token'), TOKEN);
  const { broker, call, put, publish, person, pager, settle } = await open(dataDir, START);
  await call('accounts.put', { name: PRESS.login, password: PRESS.passcode, role: 'analyst' });
  await call('plugins.load', { path: resolve('examples/plugins/rising') });
  await call('services.activate', { kind: 'detector', id: 'automaton' });
  await call('services.stop', { id: 'filter.gough' });
  await call('settings.put', { id: 'notifier.push', values: { keep: 7 } });
  await call('tables.put', { name: 'doors', columns: ['door', 'room'], rows: [['2', 'Büro']] });
  await call('types.put', { topic: 'open', fields: [{ name: 'door', type: 'int', required: true }] });
  await call('history.put', { topic: 'open', maxAge: '30d' });
  await call('businesses.put', { name: 'bakery', title: 'Example Bakery' });
  await call('templates.put', { name: 'short', wordings: { default: { title: 'Fire', text: 'in {{ event.room }}' } } });
  await call('offers.put', { number: 101, title: 'Fires' });
  await call('mutes.create', { subscription: 'pair', for: '30d', comment: 'Painting' });
  await person('night-shift', ['pager:1'], { groups: ['all'] });
  await call('recipients.put', { id: 'day-shift', addresses: [{ channel: 'pager', to: '2', stopped: true }] });

  await put('pair', 'A');
  await put(
    'pair',
    "[by door] open; close ==> Notify[Persistent-Pull] { field [name room] [value lookup('doors', door, 'room')] }",
  );
  await put(
    'climb',
    '<subscription durable="true"><rising of="value" times="2" within="1d"><event topic="level"/></rising></subscription>',
  );
  await put('fire', 'fire ==> Notify { send [to all] [template short] }');
  await put('resting', 'B');
  await call('subscriptions.pause', { id: 'resting' });
  await publish('open', { door: 1 });
  await publish('close', { door: 1 });
  await publish('level', 1);
  // A change to a subscription saves what waits, so what comes after this is only in the log.
  await call('subscriptions.resume', { id: 'pair' });
  await publish('open', { door: 2 });
  await publish('level', 2);
  pager.answer = failing({ retry: true });
  await publish('fire', { room: 'the yard' });
  await settle();

  await call('events.publish', { topic: 'price', body: '7', retained: true });
  const van = await connectMqtt(broker, MQTT);
  await van.subscribeAsync('orders', { qos: 1 });
  await van.endAsync();
  const reader = await login(broker.ports.stomp, { ...PRESS, 'client-id': 'reader' });
  await reader.subscribe('/topic/orders', DURABLE);
  await reader.call('DISCONNECT');
  await until(() => call('clients.list')).toEqual([]);
  const sender = await login(broker.ports.stomp, PRESS);
  await sender.send('/topic/orders', 'order', { persistent: true });
  await sender.send('/queue/jobs', 'job', { persistent: true });

  const copy = temporaryFolder();
  const isKept = (path) => !['lock', 'broker.json', 'tocsin.db-shm', 'node_modules'].includes(basename(path));
  cpSync(dataDir, copy, { recursive: true, filter: isKept });
  return copy;
}

async function expectWhole(dataDir, format = FORMAT_VERSION) {
  const { broker, token, call, publish, matches, pager } = await open(dataDir, START + 3_600_000);
  expect(token).toBe(TOKEN);
  const states = Object.fromEntries((await call('subscriptions.list')).map(({ id, state }) => [id, state]));
  expect(states).toEqual({ climb: 'running', fire: 'running', pair: 'running', resting: 'paused' });
  expect(JSON.stringify(await call('versions.list', { id: 'pair' }))).toContain('topic=\\"A\\"');
  const services = Object.fromEntries((await call('services.list')).map((service) => [service.id, service]));
  expect(services).toMatchObject({ 'detector.automaton': { active: true }, 'filter.gough': { state: 'stopped' } });
  expect((await call('settings.get', { id: 'notifier.push' })).values).toMatchObject({ keep: 7 });
  await expect(publish('open', { door: 'front' })).rejects.toThrow('does not fit');
  expect((await call('events.list', { topic: 'open' })).events).toHaveLength(2);
  expect((await call('audit.list')).map((entry) => entry.call)).toContain('accounts.put');
  expect(JSON.stringify(await call('businesses.list'))).toContain('Example Bakery');
  expect(await call('offers.get', { number: 101 })).toMatchObject({ title: 'Fires' });
  if (format >= 3) expect((await call('recipients.get', { id: 'day-shift' })).addresses[0].stopped).toBe(true);
  expect(JSON.stringify(await call('mutes.list'))).toContain('Painting');
  expect((await call('inbox.list')).items).toMatchObject([{ match: { subscription: 'fire' }, state: 'open' }]);
  await until(() => pager.sent).toMatchObject([{ title: 'Fire', text: expect.stringContaining('in the yard') }]);
  for (const [topic, count] of [
    ['open', 0],
    ['fire', 1],
  ]) {
    await call('accounts.put', { name: topic, role: 'operator', subscribe: [topic] });
    for (const list of ['inbox.list', 'deliveries.list'])
      expect((await broker.api.as({ name: topic, role: 'operator' }).call(list, {})).items).toHaveLength(count);
  }

  await publish('close', { door: 2 });
  await publish('level', 3);
  const pulled = await call('subscriptions.pull', { id: 'pair' });
  expect(pulled.matches).toMatchObject([{ key: '1' }, { key: '2', fields: { room: 'Büro' } }]);
  await until(() => matches('climb')).toMatchObject([{ events: [{ data: 1 }, { data: 2 }, { data: 3 }] }]);

  const van = await connectMqtt(broker, MQTT);
  await until(() => van.got).toEqual(['order']);
  await van.subscribeAsync('price');
  await until(() => van.got).toEqual(['order', '7']);
  const reader = await login(broker.ports.stomp, { ...PRESS, 'client-id': 'reader' });
  await reader.subscribe('/topic/orders', DURABLE);
  await reader.subscribe('/queue/jobs', { id: 'jobs' });
  expect(bodies(await reader.take(2)).sort()).toEqual(['job', 'order']);
  return { call };
}

test('what is stored now opens whole', async () => {
  const dataDir = await fill();
  const file = join(FOLDERS, `format-${FORMAT_VERSION}.tgz`);
  if (process.env.KEEP_FOLDER && !existsSync(file))
    await create({ file, cwd: dataDir, gzip: true, portable: true }, ['.']);
  await expectWhole(dataDir);
  expect(existsSync(file), `There is no folder of format ${FORMAT_VERSION}. See the top of this file.`).toBe(true);
});

test.each(readdirSync(FOLDERS))('%s opens whole', async (name) => {
  const dataDir = temporaryFolder();
  await extract({ file: join(FOLDERS, name), cwd: dataDir });
  await expectWhole(dataDir, Number(/\d+/.exec(name)[0]));
});

test('windows and states that wait in a folder of format 2 go on with all their events', async () => {
  // The release wrote it, with events on A for the key x, whose v is 1, 2 and 3, at as many minutes.
  const dataDir = temporaryFolder();
  await extract({ file: join(import.meta.dirname, 'waiting-2.tgz'), cwd: dataDir });
  const { clock, publish, matches } = await open(dataDir, START + 4 * 60_000);
  await publish('A', { k: 'x', v: 7 });
  await publish('B', { k: 'x' });
  clock.advance(4 * 60_000);
  const seen = async (id) => (await matches(id)).map(({ time, fields }) => `${time.slice(11, 16)} ${fields.seen}`);
  expect(await Promise.all(['sliding', 'ticking', 'nested', 'lasting'].map(seen))).toEqual([
    ['00:04 1,2,3,7'],
    ['00:05 1,2,3,7'],
    ['00:04 1,2,3'],
    ['00:07 2'],
  ]);
  // It was true before, and so does not occur again.
  expect(await seen('raised')).not.toContain('00:04 1,2,3,7');
});

test('a folder of format 2 with much kept history migrates whole, however often that is killed', async () => {
  const dataDir = temporaryFolder();
  await extract({ file: join(FOLDERS, 'format-2.tgz'), cwd: dataDir });
  const query = (sql) => {
    const database = new DatabaseSync(join(dataDir, 'tocsin.db'), { timeout: 10_000 });
    const [row] = database.prepare(sql).all();
    database.close();
    return row && Object.values(row)[0];
  };
  // Made-up events, in two logs whose filters overlap, with sequence numbers that the broker had set aside.
  for (const [id, topic, maxAge, step] of [
    [900, 'old/#', '30d', 1],
    [901, 'old/2', '1s', 3],
  ]) {
    const rule = JSON.stringify({ topic, maxAge, maxBytes: 2 ** 30 });
    query(`INSERT INTO documents VALUES ('history', '"${topic}"', '${rule}')`);
    query(`INSERT INTO logs VALUES (${id}, 'history/${topic}', ${60_000 / step}, 0)`);
    query(`WITH RECURSIVE counter(n) AS (SELECT ${1000 + step} UNION ALL SELECT n + ${step} FROM counter WHERE n < 61000)
      INSERT INTO entries SELECT ${id}, n, ${START}, 0, json_object('event', json_object('topic', 'old/' || ((n + 1) % 3),
        'source', 's', 'sequence', n, 'arrival', ${START})), CAST(n AS BLOB) FROM counter`);
  }
  const moved = () => 60_000 - query('SELECT count(*) FROM entries WHERE log = 900');
  for (const [round, changes] of [1, 3, 0, 0].entries()) {
    // However late the kill comes, the move has then not passed this event.
    query(`CREATE TRIGGER stall BEFORE DELETE ON entries WHEN old.position = ${1000 + 12_000 * (round + 1)}
      BEGIN SELECT (WITH RECURSIVE ever(n) AS (SELECT 1 UNION ALL SELECT n FROM ever) SELECT count(*) FROM ever); END`);
    const child = fork('bench/support/stepped-broker.js', [dataDir], { execArgv: [] });
    onTestFinished(() => void child.kill('SIGKILL'));
    const watcher = watch(dataDir);
    let wanted = changes;
    // The first two while the tables change, and the others once more events have moved.
    if (changes) await new Promise((done) => watcher.on('change', () => --wanted === 0 && done()));
    else await expect.poll(moved, { interval: 100, timeout: 60_000 }).toBeGreaterThan(12_000 * round);
    watcher.close();
    child.kill('SIGKILL');
    await once(child, 'exit');
    query('DROP TRIGGER stall');
  }
  expect(moved()).toBeLessThan(48_000);
  const { call } = await expectWhole(dataDir, 2);
  const { points } = await call('events.series', { topic: 'old/#', value: 'value', every: '1d' });
  expect(points.map(({ count, value }) => [count, value])).toEqual(
    [30_999.5, 31_000.5, 31_001.5].map((mean) => [20_000, mean]),
  );
});

test('a digest that waits in a folder of format 2 keeps all its matches', async () => {
  const dataDir = temporaryFolder();
  await extract({ file: join(FOLDERS, 'format-2.tgz'), cwd: dataDir });
  const database = new DatabaseSync(join(dataDir, 'tocsin.db'));
  // As that format has one of 25: the first, 19 more, and the last.
  database.exec(`WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 24)
    INSERT INTO alerts SELECT position + 1000 + n, business, id || n, subscription, key, time, state, NULL, NULL, 1, 0, note
    FROM alerts, counter;
    UPDATE deliveries SET count = 25, lastAlert = alert + 1024, last = json_array(alert + 1024),
      more = (SELECT group_concat(',[' || position || ']', '') FROM alerts WHERE position BETWEEN alert + 1001 AND alert + 1019)`);
  database.close();
  const { pager } = await open(dataDir, START + 3_600_000);
  await until(() => pager.sent).toMatchObject([{ count: 25, title: '25 matches of fire' }]);
});

test('an older format is brought up to date with its data, or left as it was if a step fails', () => {
  const folder = temporaryFolder();
  const inspect = (sql) => {
    const database = new DatabaseSync(join(folder, 'tocsin.db'));
    database.exec(sql);
    const all = (query) => database.prepare(query).all().flatMap(Object.values);
    const facts = [
      'PRAGMA user_version',
      `SELECT name FROM sqlite_schema WHERE name = 'alerts'`,
      'SELECT value FROM documents',
    ];
    const found = facts.flatMap(all);
    database.close();
    return found;
  };
  new Database(folder, schemasOf(FEATURES)).close();
  // Format 1, but for a table that is in the way of the step's last statements.
  inspect(
    `INSERT INTO documents VALUES ('a', 'b', 'kept'); DROP TABLE alerts; DROP TABLE jobs; DROP TABLE alarm_log; DROP TABLE told; DROP TABLE actions; DROP TABLE digest_items; PRAGMA user_version = 1;
     ${[...LOG_TABLES.matchAll(/TABLE \w+/g)].map((table) => `DROP ${table};`).join('')}`,
  );
  expect(() => new Database(folder, schemasOf(FEATURES))).toThrow('deliveries already exists');
  expect(inspect('DROP TABLE deliveries')).toEqual([1, 'kept']);
  new Database(folder, schemasOf(FEATURES)).close();
  expect(inspect('')).toEqual([FORMAT_VERSION, 'alerts', 'kept']);
});
