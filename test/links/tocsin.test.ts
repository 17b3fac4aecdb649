import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { joiner } from '../client/rig.ts';
import { certificate } from '../support/certificate.ts';
import { temporaryFolder } from '../support/folder.ts';
import { carried, numbers, relay, site, soon } from './mesh-rig.ts';
import { range } from './support.ts';

/** A durable subscription, and what gives the numbers of all the events that it has matched. */
async function keeper(at, id, topic) {
  await at.put(id, `<subscription id="${id}"><event topic="${topic}"/><notify mode="persistent-pull"/></subscription>`);
  const got = [];
  return async () => {
    const { matches } = await at.api.call('subscriptions.pull', { id, max: 1000 });
    if (matches.length) await at.api.call('subscriptions.ack', { id, ids: matches.map((match) => match.id) });
    got.push(...numbers(matches.map(({ events }) => events[0])));
    return got;
  };
}

test('only what is wanted crosses, once for all beyond, and as it was published', async () => {
  const hub = await site('hub');
  const door = await hub.door();
  const plant = await site('plant', { brokers: [{ url: door.url }] });
  const office = await site('office', { brokers: [{ url: hub.native }] });
  const all = [hub, plant, office];
  const [far, near] = [await office.listen('line/#', 'n >= 90'), await hub.listen('line/+', 'n >= 95')];
  await expect.poll(() => carried(plant)).toHaveLength(2);
  expect(await carried(plant)).toContain('out: line/# where n >= 90');

  await plant.send('line/1', range(0, 100));
  await plant.send('secret/1', [1000]);
  await expect.poll(() => [numbers(far), numbers(near)]).toEqual([range(90, 100), range(95, 100)]);
  expect(door.text).not.toContain('secret/1');
  await expect
    .poll(() => plant.peer('hub'))
    .toMatchObject({ kind: 'tocsin', state: 'up', sent: 10, spared: 91, waiting: 0, beyond: ['office'] });
  expect(await hub.peer('plant')).toMatchObject({
    state: 'up',
    address: '127.0.0.1',
    received: 10,
    spared: 0,
    beyond: [],
  });

  const whole = await plant.listen('kept/#');
  const copy = await office.listen('kept/#');
  await expect.poll(() => carried(plant)).toContain('out: kept/#');
  const pump = await plant.signIn('tcp', { client: 'pump' });
  const headers = { unit: '°C', serial: 90071992547409931n, nested: { a: [1] } };
  const own = { eventId: 'e1', time: '2020-02-02T00:00:00.000Z', expires: '2030-01-01T00:00:00.000Z', priority: 8 };
  await pump.call('publish', { topic: 'kept/a', ...own, headers, retained: true, base64: '/wAB' });
  await pump.call('publish', { topic: 'kept/b', text: '\u0001😀"'.repeat(100_000), contentType: 'text/plain' });
  await expect.poll(() => [copy.length, whole.length]).toEqual([2, 2]);
  expect([...copy]).toEqual(whole.map((event) => ({ ...event, source: 'tocsin:plant/native:pump' })));
  expect(copy[0]).toMatchObject({ ...own, headers });

  const advertised = () => office.api.call('advertisements.list', {});
  await pump.call('advertise', { topic: 'line/+', fields: [{ name: 'n', type: 'int' }] });
  await soon(all, advertised).toMatchObject([{ topic: 'line/+', source: 'tocsin:plant', fields: [{ name: 'n' }] }]);
  await pump.call('withdraw', { topic: 'line/+' });
  await soon(all, advertised).toEqual([]);

  far.leave();
  await expect.poll(() => carried(plant)).not.toContain('out: line/# where n >= 90');

  // Past what a profile holds, it asks for more in fewer words.
  const many = await office.signIn();
  for (const n of range(0, 1500)) many.send('subscribe', { name: `${n}`, topic: `many/a/${n}` });
  await many.call('describe');
  await soon(all, () => carried(plant)).toContain('out: many/a/#');
  await plant.send('many/a/1499', [7]);
  expect(await many.next()).toMatchObject({ name: '1499', data: { n: 7 } });
});

test('three brokers in a ring, with one link cut and restored, deliver each durable event once', async () => {
  const ring = [];
  const doors = await Promise.all([1, 2, 0].map((next) => relay(() => ring[next]?.broker.ports.native)));
  for (const [index, name] of ['a', 'b', 'c'].entries())
    ring.push(await site(name, { brokers: [{ url: doors[index].url }] }));
  const [a, b] = ring;
  const keepers = await Promise.all(ring.map((each) => keeper(each, 'all', 'ring/#')));
  const states = async () =>
    (await Promise.all(ring.map((each) => each.peers()))).flat().map(({ state, carries }) => `${state} ${carries}`);
  await soon(ring, states).toEqual(Array(6).fill('up out: ring/#'));
  const round = (from) =>
    Promise.all(
      ring.map((each, at) =>
        each.send(
          'ring/x',
          range(from, from + 100).map((n) => n + 1000 * at),
        ),
      ),
    );
  const delivered = async () => (await Promise.all(keepers.map((got) => got()))).map((got) => got.length);

  await round(0);
  await soon(ring, delivered).toEqual([300, 300, 300]);
  // b takes a batch whose receipt is lost, so a must send it again the other way round.
  doors[0].deafen();
  await round(100);
  await expect.poll(async () => (await keepers[1]()).includes(100)).toBe(true);
  doors[0].cut();
  await round(200);
  await soon(ring, delivered).toEqual([900, 900, 900]);
  expect(await a.peer('c')).toMatchObject({ beyond: ['b'] });
  expect(await b.peer('a')).toMatchObject({ state: 'down' });
  expect(await a.counter('failed_batches')).toBeGreaterThan(0);

  doors[0].restore();
  await round(300);
  await soon(ring, states).toEqual(Array(6).fill('up out: ring/#'));
  await round(400);
  await soon(ring, async () =>
    (await Promise.all(ring.map((each) => each.peers()))).flat().some(({ waiting }) => waiting),
  ).toBe(false);
  await soon(ring, delivered).toEqual([1500, 1500, 1500]);
  for (const got of keepers)
    for (const at of [0, 1, 2])
      expect((await got()).filter((n) => Math.floor(n / 1000) === at)).toEqual(range(1000 * at, 1000 * at + 500));
});

test('a link that is down stores and forwards, across restarts of both ends, until the far end is forgotten', async () => {
  const hub = await site('hub');
  const door = await hub.door();
  const plant = await site('plant', { brokers: [{ url: door.url }], forgetAfter: '1h' });
  const both = [hub, plant];
  const [atHub, atPlant] = [await keeper(hub, 'up', 'up/#'), await keeper(plant, 'down', 'down/#')];
  await expect.poll(async () => [await carried(plant), await carried(hub)]).toEqual([['out: up/#'], ['out: down/#']]);

  door.deafen();
  await plant.send('up/x', [0]);
  await expect.poll(atHub).toEqual([0]);
  door.cut();
  await hub.stop();
  await plant.send('up/x', range(1, 300));
  await plant.stop();
  const backup = temporaryFolder();
  cpSync(plant.dataDir, backup, { recursive: true });
  await plant.start();
  await plant.stop();
  await hub.start();
  await hub.send('down/x', range(0, 10));
  expect(await hub.peer('plant')).toMatchObject({ state: 'down', waiting: 10 });
  await plant.start();
  await plant.send('up/x', range(300, 700));
  await plant.send('up/x', [-1], { priority: 9 });
  expect(await plant.peer('hub')).toMatchObject({ state: 'down', waiting: 701 });

  door.restore();
  await soon(both, async () => (await atHub()).length).toBeGreaterThan(700);
  expect(await atHub()).toEqual([0, -1, ...range(1, 700)]);
  await expect.poll(atPlant).toEqual(range(0, 10));

  // From a backup it sends again what was delivered, and its new events have positions that the hub has passed.
  await plant.stop();
  plant.dataDir = backup;
  plant.clock.advance(1000);
  await plant.start();
  await plant.send('up/x', [700]);
  await soon(both, async () => (await atHub()).slice(701)).toEqual([700]);
  await expect.poll(() => plant.peer('hub')).toMatchObject({ state: 'up', waiting: 0 });

  door.silence();
  for (const { clock } of both) clock.advance(31_000);
  expect([await plant.peer('hub'), await hub.peer('plant')]).toMatchObject([{ state: 'down' }, { state: 'down' }]);
  door.cut();
  await plant.send('up/x', [1, 2]);
  plant.clock.advance(3_700_000);
  expect(await plant.counter('forgotten')).toBe(2);
  expect(await plant.peers()).toMatchObject([{ waiting: 0, carries: [] }]);
});

test('the far end signs in over TLS, and is held to the rights of its account', async (context) => {
  const tls = await certificate(context);
  const hub = await site('hub', { accounts: ['branch'] }, { 'protocol.native': { tls } });
  const token = await hub.account('branch', { publish: ['branch/#'], subscribe: ['news/#'] });
  const url = `tls://127.0.0.1:${Object.entries(hub.broker.ports).find(([name]) => /^native./.test(name))[1]}`;
  const door = await hub.door();
  const stranger = await site('stranger', {
    brokers: [
      { url, token },
      { url: hub.native, token: 'wrong' },
      { url: door.url, token: await hub.account('viewer') },
      { url: `127.0.0.1:${hub.broker.ports.http}` },
      { url: hub.native.replace('tcp', 'tls') },
      { url: url.replace('tls', 'tcp') },
    ],
  });
  await expect
    .poll(async () => (await stranger.peers()).map(({ error }) => error))
    .toEqual(
      [
        /not trusted.*self.signed.*"ca"/,
        /token is wrong/,
        /may not link to hub/,
        /not the native protocol/,
        /does not speak TLS/,
        /wants tls/,
      ].map((words) => expect.stringMatching(words)),
    );
  expect(await hub.peers()).toEqual([]);

  const join = joiner(hub);
  for (const secure of [url, url.replace('tls', 'wss')]) {
    await expect(join({ url: secure })).rejects.toThrow('not trusted');
    await expect(join({ url: secure, tls: { ca: tls.cert } })).rejects.toThrow('not its path');
    const client = await join({ url: secure, tls: { ca: readFileSync(tls.cert, 'utf8') } });
    expect(client.connection.state).toBe('online');
    await client.close();
  }
  await expect(join({ url: url.replace('tls', 'tcp') })).rejects.toThrow('whether it wants TLS');

  const officeLink = { brokers: [{ url: hub.native, token: hub.token }] };
  const office = await site('office', officeLink);
  const branch = await site('branch', { brokers: [{ url, token, ca: tls.cert }] });
  const [atOffice, atBranch] = [await office.listen('#', 'n > 2'), await branch.listen('#', 'n < 3')];
  // Its account may not read all of #, so it is not told the condition.
  await expect.poll(() => carried(branch)).toEqual(['out: #']);
  await expect.poll(() => carried(office)).toEqual(['out: # where n < 3']);
  await office.send('wages/x', [1]);
  await office.send('news/x', [2]);
  await branch.send('orders/x', [3]);
  await branch.send('branch/x', [4]);
  await expect.poll(() => [numbers(atBranch), numbers(atOffice)]).toEqual([[2], [4]]);
  expect(await hub.counter('withheld')).toBe(1);
  expect((await hub.api.call('rejections.list', {})).rejections).toMatchObject([
    { topic: 'orders/x', reason: expect.stringContaining('may not publish') },
  ]);

  await hub.api.call('accounts.delete', { name: 'branch' });
  await expect.poll(() => branch.peer('hub')).toMatchObject({ state: 'down' });
  await office.stop();
  officeLink.brokers = [];
  await office.start();
  expect((await office.peer('hub')).error).toContain('taken out of the settings');
});

test('a link that talks nonsense is closed, and subscriptions that feed each other come to rest', async () => {
  const a = await site('a');
  const b = await site('b', { brokers: [{ url: (await a.door()).url }] });
  for (const text of ['{', '{"ask":1}']) {
    const client = await a.signIn();
    await client.call('link-open', { broker: 'x', maxFrame: 1e6 });
    client.send('link-in', { text });
    expect(await client.next(({ type }) => type === 'link-closed')).toHaveProperty('detail');
  }
  await a.put('there', '<subscription id="there"><event topic="ping"/><notify topic="pong"/></subscription>');
  await b.put('back', '<subscription id="back"><event topic="pong"/><notify topic="ping"/></subscription>');
  await expect.poll(async () => [await carried(a), await carried(b)]).toEqual([['out: pong'], ['out: ping']]);
  await a.send('ping', [1]);
  await expect.poll(() => a.counter('looped')).toBe(1);

  await a.api.call('services.stop', { id: 'link.tocsin' });
  await soon([b], () => b.peer('a')).toMatchObject({ state: 'down', error: 'Its service link.tocsin is not running.' });
  // It starts while nobody can connect, and takes links once that changes.
  await a.api.call('services.stop', { id: 'protocol.native' });
  for (const id of ['link.tocsin', 'protocol.native']) await a.api.call('services.start', { id });
  await soon([a, b], () => b.peer('a')).toMatchObject({ state: 'up' });
});
