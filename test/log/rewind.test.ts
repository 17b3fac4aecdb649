import { expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { START, testBroker } from '../support/broker.ts';

const pattern = (within) =>
  `[by k] (A [when v > lookup('t', k, 'min')]; window(B) [over 5s] [when count(*) > 1]) [within ${within}]`;
const shown = ({ tree, keys, keyCount, now, state, shorthand }) => ({ tree, keys, keyCount, now, state, shorthand });

test('a rewind shows what the live tree showed, through edits, pauses, tables and a restart', async () => {
  let started = await testBroker();
  const call = (name, input) => started.api.call(name, { id: 's', ...input });
  const table = (min) =>
    started.api.call('tables.put', {
      name: 't',
      columns: ['k', 'min'],
      rows: [
        ['x', min],
        ['y', 0],
      ],
    });
  await table(0);
  await started.put('s', pattern('8s'));
  const changes = {
    6: () => table(2),
    11: () => started.put('s', pattern('20s')),
    15: () => call('subscriptions.pause'),
    18: () => call('subscriptions.resume'),
    async 23() {
      await started.broker.stop();
      started = await testBroker({ dataDir: started.dataDir, clock: new ManualClock(started.clock.now() + 3000) });
    },
  };
  const [afterEvents, between] = [[], []];
  for (let n = 0; n < 30; n++) {
    await changes[n]?.();
    started.clock.advance(700);
    await started.publish('AAB'[n % 3], { k: n % 4 ? 'x' : 'y', v: n % 5 });
    afterEvents.push(shown(await call('subscriptions.state')));
    started.clock.advance(800);
    between.push(shown(await call('subscriptions.state')));
    started.clock.advance(1);
  }
  expect(new Set(between.map(({ tree }) => JSON.stringify(tree))).size).toBeGreaterThan(15);
  for (const then of between)
    expect(shown(await call('subscriptions.rewind', { at: then.now })), then.now).toEqual(then);

  let rewound = await call('subscriptions.rewind', { at: String(START + 1) });
  expect(rewound.previous).toBeUndefined();
  for (const then of afterEvents) {
    const before = rewound;
    rewound = await call('subscriptions.rewind', { sequence: rewound.next });
    expect(shown(rewound), then.now).toEqual(then);
    expect(rewound.steps.length > 0).toBe(then.state === 'running');
    if (before.event)
      expect((await call('subscriptions.rewind', { sequence: rewound.previous })).event).toEqual(before.event);
  }
  expect([rewound.next, rewound.caveat]).toEqual([undefined, undefined]);
  expect(await call('subscriptions.rewind', { at: '2h' })).toMatchObject({
    tree: null,
    caveat: expect.stringContaining('before any version'),
  });
});

test('it shows nothing of a version that read other topics, nor of an earlier subscription of that name', async () => {
  const { api, broker, clock, put, publish } = await testBroker();
  await api.call('accounts.put', { name: 'fitter', role: 'operator', subscribe: ['plant/#'] });
  await put('s', '(hr/pay; hr/pay) [within 1h]');
  await publish('hr/pay', { v: 'secret' });
  clock.advance(2000);
  await put('s', 'plant/temp');
  const asked = { id: 's', at: String(START + 1000) };
  expect(JSON.stringify(await api.call('subscriptions.rewind', asked))).toContain('secret');
  const narrow = await broker.api.as({ name: 'fitter', role: 'operator' }).call('subscriptions.rewind', asked);
  expect(JSON.stringify(narrow)).not.toMatch(/secret|hr/);
  await api.call('subscriptions.delete', { id: 's' });
  await put('s', 'plant/temp');
  expect(await api.call('subscriptions.rewind', asked)).toMatchObject({ tree: null });
});
