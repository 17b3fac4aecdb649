import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InputError, defineService, runEntries, z } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { startService } from '../support/service.ts';
import { startWebServer } from '../support/web-server.ts';

test('a change to one entry leaves the others running, and one that is refused leaves all as it was', async () => {
  const [told, id] = [[], 'collector.list'];
  const list = defineService({
    manifest: {
      ...{ kind: 'collector', name: 'list', version: '1', summary: 'For a test', runtimes: ['node'] },
      settings: z.object({ items: z.array(z.object({ name: z.string(), v: z.number() })), other: z.number() }),
    },
    async start(context) {
      await runEntries(context, 'items', {
        identify: ({ name }) => name,
        prepare({ v }) {
          if (v === -1) throw new InputError('Not that one.');
        },
        start({ name, v }, part) {
          part.own({ dispose: () => void told.push(`-${name}${v}`) });
          if (v === -2) throw new Error('Broken');
          void part.broker.openSession({ source: name }).publish({ topic: name });
          told.push(`+${name}${v}`);
        },
        prune: (kept) => told.push([...kept].join('')),
      });
    },
  });
  const { api } = await testBroker({ loaders: [quiet, loaderOf(list)] });
  const put = async (items, other = 0) => {
    told.length = 0;
    const values = { other, items: Object.entries(items).map(([name, v]) => ({ name, v })) };
    await api.call('settings.put', { id, values });
    return told.join(' ');
  };
  await put({ a: 1, b: 1 });
  await api.call('services.start', { id });
  expect(await put({ c: 1, a: 1, b: 1 })).toBe('+c1 cab');
  expect(await put({ a: 1, b: 2 })).toBe('-c1 -b1 +b2 ab');
  expect(await put({ a: 1, b: 2 })).toBe('ab');
  await expect(put({ b: -1 })).rejects.toThrow('Not that one.');
  expect(told).toEqual(['ab']);
  await expect(put({ a: 1, b: -2 })).rejects.toThrow('collector.list cannot take these settings: Broken');
  expect(told).toEqual(['-b2', '-b-2', '+b2', 'ab']);
  expect((await api.call('services.list', {})).find((each) => each.id === id)).toMatchObject({
    state: 'running',
    load: { count: 5 },
  });
  // It does not follow this setting.
  expect(await put({ a: 1, b: 2 }, 1)).toBe('-b2 -a1 +a1 +b2 ab');
});

/** Settings that a test gives at the start count as flags, which cannot be changed. */
async function changing(id) {
  const service = await startService(id, {});
  return { ...service, put: (values) => service.api.call('settings.put', { id, values }) };
}

test('a second poll does not have the first read out of turn', async () => {
  const web = await startWebServer((_request, response) => response.end('[{"id":1}]'));
  const { put, events } = await changing('collector.poll');
  const polls = ['a', 'b'].map((topic) => ({ url: `${web.url}/${topic}`, topic }));
  for (const count of [1, 2]) {
    await put({ polls: polls.slice(0, count) });
    await expect.poll(() => events.length).toBe(count);
  }
  expect(web.requests.map(({ url }) => url)).toEqual(['/a', '/b']);
});

test('a log that is edited goes on where it was, and one that was removed begins anew', async () => {
  const path = join(temporaryFolder(), 'app.log');
  const { put, dataOn, clock } = await changing('collector.file');
  const lines = () => expect.poll(() => (clock.advance(500), dataOn('log').map(({ line }) => line)));
  const entry = { path, topic: 'log', from: 'start' };
  writeFileSync(path, 'one\n');
  await put({ files: [entry] });
  await lines().toEqual(['one']);
  appendFileSync(path, 'two\n');
  await put({ files: [{ ...entry, zone: 'Asia/Seoul' }] });
  await lines().toEqual(['one', 'two']);
  await put({ files: [] });
  await put({ files: [entry] });
  await lines().toEqual(['one', 'two', 'one', 'two']);
});

test.for([
  { id: 'channel.webhook', list: 'endpoints', more: {}, number: '' },
  { id: 'channel.gateway', list: 'gateways', more: { kind: 'pager' }, number: ':123' },
])('in $id, mending one of the $list sends what waited for it, and cuts off no other send', async (channel) => {
  const { id, list, more, number } = channel;
  const held = [];
  const web = await startWebServer(({ url }, response) =>
    url === '/slow' ? held.push(response) : response.writeHead(url === '/wrong' ? 503 : 200).end(),
  );
  const { api, put, publish } = await testBroker();
  const set = (paths) => {
    const entries = Object.entries(paths).map(([name, path]) => ({ name, url: web.url + path, ...more }));
    return api.call('settings.put', { id, values: { [list]: entries } });
  };
  const states = async () => (await api.call('deliveries.list', {})).items.map(({ state }) => state).sort();
  await set({ a: '/slow', b: '/wrong' });
  await api.call('services.start', { id });
  for (const name of 'ab') {
    await api.call('recipients.put', { id: name, addresses: [{ channel: id.split('.')[1], to: name + number }] });
    await put(name, `<subscription><event topic="door"/><notify><send to="${name}"/></notify></subscription>`);
  }
  await publish('door');
  await expect.poll(async () => [held.length, await states()]).toEqual([1, expect.arrayContaining(['retrying'])]);
  await set({ a: '/slow', b: '/right' });
  held[0].end();
  await expect.poll(states).toEqual(['sent', 'sent']);
  expect(web.requests.map(({ url }) => url).sort()).toEqual(['/right', '/slow', '/wrong']);
});
