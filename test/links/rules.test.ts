import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Settings } from '../../meta-services/links/tocsin/settings.ts';
import { startWebServer } from '../support/web-server.ts';
import { carried, numbers, relay, site, soon } from './mesh-rig.ts';

test('rules forward, rename and convert for plain consumers, also what another broker has', async () => {
  let stream = '';
  const tcp = createServer((socket) => socket.on('data', (bytes) => (stream += bytes)).on('error', () => {}));
  await once(tcp.listen(0, '127.0.0.1'), 'listening');
  const datagrams = [];
  const udp = createSocket('udp4').on('message', (bytes) => datagrams.push(JSON.parse(String(bytes))));
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (tcp.close(), udp.close()));
  const web = await startWebServer((_request, response) => response.writeHead(503).end());
  const door = await relay(() => tcp.address().port);
  door.cut();
  const hub = await site('hub', {
    rules: [
      { name: 'old', topic: 'plant/#', when: 'f > 100', to: door.url, format: 'xml' },
      {
        ...{ name: 'panel', topic: 'plant/#', to: `udp://127.0.0.1:${udp.address().port}`, send: 'event' },
        ...{ rename: 'panel/{line}/{2+}', fields: [{ name: 'c', value: '(f - 32) * 5 / 9' }] },
      },
      { name: 'erp', topic: 'plant/#', to: `${web.url}/in?key=secret`, authorization: 'Bearer t' },
    ],
  });
  const plant = await site('plant', { brokers: [{ url: hub.native }] });
  await expect.poll(() => carried(plant)).toContain('out: plant/#');
  await soon([hub], () => hub.peer('old')).toMatchObject({ state: 'down' });
  const readings = [{ f: 212, line: 'a/b' }, { f: 50 }, { f: 32, line: 7 }];
  for (const data of readings) await plant.publish('plant/oven/temp', data);

  await expect
    .poll(() => datagrams)
    .toMatchObject([
      { topic: 'panel/a_b/oven/temp', data: { c: 100 } },
      { topic: 'panel/7/oven/temp', data: { c: 0 } },
    ]);
  expect(await hub.counter('unroutable')).toBe(1);
  expect(await hub.peer('panel')).toMatchObject({ dropped: 1, lastDrop: expect.stringContaining('line') });
  await expect
    .poll(() => hub.peer('erp'))
    .toMatchObject({
      kind: 'http',
      address: web.url,
      state: 'down',
      error: expect.stringContaining('503'),
      waiting: 3,
    });
  expect(await hub.peer('old')).toMatchObject({ waiting: 1 });

  await hub.stop();
  door.restore();
  web.requests.length = 0;
  web.answer = ({ body }, response) => response.writeHead(body.includes('50') ? 422 : 204).end();
  await hub.start();
  await soon([hub], () => hub.peer('erp')).toMatchObject({
    state: 'up',
    waiting: 0,
    sent: 2,
    dropped: 1,
    lastDrop: expect.stringContaining('422'),
  });
  expect(web.requests.map(({ body }) => JSON.parse(body))).toEqual(readings);
  expect(web.requests[0].headers).toMatchObject({ authorization: 'Bearer t', 'tocsin-topic': 'plant/oven/temp' });
  await expect.poll(() => stream).toMatch(/^<.*212.*>\s*\n$/);
});

test('rules send to brokers that never subscribed, and cause neither a loop nor a second copy', async () => {
  const hub = await site('hub', { rules: [{ name: 'back', topic: '#', when: 'n = 1', to: 'plant' }] });
  const door = await hub.door();
  door.cut();
  const plant = await site('plant', {
    brokers: [{ url: door.url }],
    rules: [
      { name: 'up', topic: 'line/#', when: 'n < 3', to: 'hub', rename: 'plant/{$topic}' },
      { name: 'plain', topic: 'both/#', to: 'hub' },
    ],
  });
  await plant.send('line/a', [1, 2, 3]);
  expect(await plant.peer('hub')).toMatchObject({ error: 'No linked broker is called hub.', waiting: 2 });
  const [wanted, echoes] = [await hub.listen('both/#'), await plant.listen('plant/#')];
  door.restore();
  await soon([plant], () => carried(plant)).toContain('out: both/#');
  await plant.send('both/x', [4, 5]);
  await expect.poll(() => plant.peers()).toMatchObject([{ name: 'hub', waiting: 0, sent: 4 }]);
  const { events } = await hub.api.call('events.list', { topic: 'plant/#' });
  expect(events.map(({ topic }) => topic)).toEqual(['plant/line/a', 'plant/line/a']);
  await hub.send('plant/own', [6]);
  await expect.poll(() => [numbers(wanted), numbers(echoes)]).toEqual([[4, 5], [6]]);
  await expect.poll(() => hub.peers()).toMatchObject([{ waiting: 0, sent: 1 }]);
});

test.each([
  [{ to: 'udp://example.com' }, 'port'],
  [{ to: 'ftp://example.com' }, 'begins with'],
  [{ to: 'https://user:secret@example.com' }, 'own setting'],
  [{ rename: 'a/{b' }, 'brace'],
  [{ rename: '$tocsin/{1}' }, 'starts with $'],
  [{ rename: 'a/#' }, 'only a filter'],
])('a rule with %j is refused', (wrong, words) => {
  const { error } = Settings.safeParse({ rules: [{ name: 'r', topic: '#', to: 'hub', ...wrong }] });
  expect(error.issues).toMatchObject([
    { path: ['rules', 0, Object.keys(wrong)[0]], message: expect.stringContaining(words) },
  ]);
});
