import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineService, z } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

const id = 'collector.feeds';

/** A service that tells what it was started with. */
function feeds() {
  const starts = [];
  const factory = defineService({
    manifest: {
      ...{ kind: 'collector', name: 'feeds', version: '1.0.0', summary: 'For a test', runtimes: ['node'] },
      settings: z.strictObject({
        size: z.int().default(1),
        note: z.string().optional(),
        feeds: z.array(z.strictObject({ url: z.string(), key: z.string().meta({ secret: true }) })).default([]),
      }),
    },
    start({ settings, log }) {
      if (settings.size === 13) throw new Error('Thirteen is too many');
      log.warn(`Started with ${settings.size}`);
      starts.push(settings);
    },
  });
  return { starts, loaders: [quiet, loaderOf(factory)] };
}

test('settings restart their service, are refused if it cannot start with them, and outlive the broker', async () => {
  const { starts, loaders } = feeds();
  const { api, broker, dataDir } = await testBroker({ loaders });
  await api.call('settings.put', { id, values: { size: 2 } });
  await expect(api.call('settings.put', { id, values: { size: 'x' } })).rejects.toThrow('size is wrong');
  await expect(api.call('settings.put', { id, values: { size: 13 } })).rejects.toThrow('Thirteen is too many');
  await expect(api.call('settings.put', { id: 'protocol.http', values: { port: 1 } })).rejects.toThrow('flag');
  expect(starts.map(({ size }) => size)).toEqual([1, 2, 2]);
  expect((await api.call('services.list', {})).find((each) => each.id === id)).toMatchObject({
    state: 'running',
    errors: 4,
  });
  expect((await api.call('services.log', { id, limit: 3 })).map(({ message }) => message)).toEqual([
    'It is running.',
    'Started with 2',
    expect.stringContaining('Thirteen'),
  ]);
  await api.call('settings.put', { id: 'limits', values: { maxEventBytes: 10 } });
  await broker.stop();

  const again = await testBroker({ loaders, dataDir });
  expect(starts.at(-1).size).toBe(2);
  await expect(again.publish('a', { long: 'enough' })).rejects.toThrow('the limit is 10');
});

test('a secret is never given back or logged, and stays with its entry when another is removed', async () => {
  const { starts, loaders } = feeds();
  const { api } = await testBroker({ loaders });
  const entries = [
    { url: 'a', key: 'first secret' },
    { url: 'b', key: 'second secret' },
  ];
  const { values } = await api.call('settings.put', { id, values: { feeds: entries } });
  await api.call('settings.put', { id, values: { feeds: values.feeds.slice(1) } });
  expect(starts.at(-1).feeds).toEqual([entries[1]]);
  expect(JSON.stringify([values, await api.call('audit.list', {})])).not.toContain('secret');
});

test('the console wins over the file name by name, until the file changes that service and is forced', async () => {
  const { starts, loaders } = feeds();
  const config = join(temporaryFolder(), 'tocsin.xml');
  const write = (size) =>
    writeFileSync(
      config,
      `<tocsin apply="manual"><service id="${id}"><setting name="size" value="${size}"/><setting name="note" value="hush-hush" secret="true"/></service></tocsin>`,
    );
  write(3);
  const { api } = await testBroker({ loaders, config });
  const { values } = await api.call('settings.get', { id });
  expect(values).toEqual({ size: 3, note: expect.stringMatching(/^\(hidden\)/) });
  expect((await api.call('settings.put', { id, values: { ...values, size: 4 } })).changed).toEqual(['size']);
  expect(starts.at(-1)).toMatchObject({ size: 4, note: 'hush-hush' });
  expect((await api.call('configuration.status', {})).overridden).toEqual([`settings ${id}`]);

  write(5);
  await expect(api.call('configuration.apply', {})).rejects.toMatchObject({ status: 409 });
  await api.call('configuration.apply', { force: true });
  expect(starts.at(-1).size).toBe(5);
});
