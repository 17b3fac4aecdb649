import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FEATURES } from '../../broker/start.ts';
import { testBroker } from '../support/broker.ts';

test('start.ts lists every folder of a feature', () => {
  expect(FEATURES.map(({ name }) => name).sort()).toEqual(readdirSync('broker/features').sort());
});

test.each([...FEATURES.map(({ name }) => [name, [name]]), ['any feature', FEATURES.map(({ name }) => name)]])(
  'without %s, the rest starts, detects, and has no route that is not there',
  async (_name, omitted) => {
    const features = FEATURES.filter(({ name }) => !omitted.includes(name));
    const [whole, less] = await Promise.all([testBroker(), testBroker({ features })]);
    await less.put('pair', '(A; B) [within 1m] ==> Notify { send [to desktop] }');
    await less.publish('A');
    await less.publish('B');
    expect(await less.matches('pair')).toHaveLength(1);
    expect((await less.request('GET', '/metrics')).status).toBe(200);
    expect((await less.api.call('events.list', {})).events.length).toBeGreaterThan(2);

    const gone = Object.keys(whole.broker.api.calls).filter((name) => !less.broker.api.calls[name]);
    expect(gone.length).toBeGreaterThan(0);
    const described = await (await less.request('GET', '/api/openapi.json')).text();
    for (const name of gone) {
      await expect(less.api.call(name, {})).rejects.toMatchObject({ status: 404 });
      expect(described).not.toContain(`"${name}"`);
    }
  },
);
