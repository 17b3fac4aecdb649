import { expect, test } from 'vitest';
import { reachingBroker, until } from '../notifications/rig.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { PASSWORD, SECRET } from './world.ts';

const LEAVE = '[by team] hr/leave ==> Notify[Pull] [share fields] { field [name days] [value days], send [to leads] }';
const SHARED = { key: 'press', fields: { days: 3 }, events: [] };

async function start(account = {}) {
  const started = await reachingBroker();
  const rights = { role: 'analyst', subscribe: ['#', '!hr/#'], password: PASSWORD, ...account };
  await started.call('accounts.put', { name: 'narrow', ...rights });
  const api = started.broker.api.as({ name: 'narrow', role: rights.role });
  return {
    ...started,
    narrow: (name, input = {}) => api.call(name, input),
    leave: () => started.publish('hr/leave', { team: 'press', days: 3, reason: SECRET }),
    async listen(username, password, selector?) {
      const client = await connectMqtt(started.broker, { username, password, protocolVersion: 5 });
      await client.subscribeAsync('matches/leave', selector && { properties: { userProperties: { selector } } });
      return client.got;
    },
  };
}

test('share="fields" opens the key and the fields, and never the events', async () => {
  const { put, narrow, leave, listen, token, matches, call } = await start();
  await narrow('subscriptions.put', { id: 'long', text: 'matches/leave [when days > 2]' });
  await put('leave', LEAVE);
  const [whole, shared] = [await listen('admin', token), await listen('narrow', PASSWORD)];
  const probing = await listen('narrow', PASSWORD, 'events[0].data.reason IS NULL');
  await leave();
  await until(() => [whole.length, shared.length, probing.length]).toEqual([1, 1, 1]);
  expect(whole[0]).toContain(SECRET);
  expect(JSON.parse(shared[0])).toMatchObject(SHARED);

  const answers = {
    recent: (await narrow('subscriptions.matches', { id: 'leave' })).matches,
    pulled: (await narrow('subscriptions.pull', { id: 'leave' })).matches,
    history: (await narrow('events.list', { topic: 'matches/leave', bodies: 9999 })).events.map(({ data }) => data),
    inbox: (await narrow('inbox.list', { search: 'press' })).items.map(({ match }) => match),
    own: (await narrow('subscriptions.matches', { id: 'long' })).matches.map(({ events }) => events[0].data),
  };
  for (const found of Object.values(answers)) expect(found).toMatchObject([SHARED]);
  expect((await narrow('inbox.list', { search: SECRET })).items).toEqual([]);
  expect(await narrow('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 0 });
  await expect(narrow('subscriptions.state', { id: 'leave' })).rejects.toMatchObject({ status: 404 });
  expect(JSON.stringify([await matches('leave'), await call('inbox.list')]).split(SECRET)).toHaveLength(3);
});

test('an address that a narrow account set beforehand gets only what that account may read, until another vouches for it', async () => {
  const { put, narrow, leave, pager, call, log, settle } = await start();
  await call('templates.put', { name: 'why', wordings: { default: { text: '{{ key }}: {{ event.reason }}' } } });
  await narrow('recipients.put', { id: 'me', addresses: [{ channel: 'pager', to: 'mine' }], groups: ['leads'] });
  await put('closed', 'hr/leave ==> Notify { send [to leads] [template why] }');
  await put('leave', LEAVE.replace('[to leads]', '[to leads] [template why]'));
  await leave();
  await settle();
  expect(pager.sent.map(({ text }) => text)).toEqual(['press:']);
  expect(await log({ state: 'dead' })).toMatchObject([
    { attempts: [{ answer: expect.stringContaining('may not read') }] },
  ]);
  expect(await call('deliveries.resend', { all: true })).toEqual({ count: 0 });
  await call('recipients.put', { id: 'me' });
  expect(await call('deliveries.resend', { all: true })).toEqual({ count: 1 });
  await until(() => pager.sent.at(-1).text).toContain(SECRET);
});

test('a narrow analyst still looks after the people and the alerts of its own topics', async () => {
  const { put, narrow, publish, pager, person, settle } = await start();
  await person('fitter', ['pager:old']);
  await put('closed', 'hr/leave ==> Notify { send [to hr-team] }');
  await put('hot', 'plant/temp ==> Notify { send [to fitter] }');
  await narrow('recipients.put', { id: 'fitter', addresses: [{ channel: 'pager', to: 'new' }] });
  await publish('plant/temp');
  await settle();
  await narrow('mutes.create', { for: '1h' });
  await publish('plant/temp');
  await settle();
  expect(pager.sent.map(({ to }) => to)).toEqual(['new']);
  expect(await narrow('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 1 });
});

test('an operator reads no table through a condition, and no dead letter of a forbidden queue', async () => {
  const { narrow, listen, call } = await start({ role: 'operator', subscribe: ['#', '!queue/hr'] });
  await call('tables.put', { name: 'pay', columns: ['key', 'sum'], rows: [['a', 1]] });
  const when = "lookup('pay', 'a', 'sum') > 0";
  for (const [name, input] of [
    ['events.series', { value: when }],
    ['events.list', { when }],
    ['mutes.create', { when, for: '1h' }],
  ])
    await expect(narrow(name, input)).rejects.toThrow('takes the role analyst');
  await expect(listen('narrow', PASSWORD, when)).rejects.toThrow('Not authorized');
  await call('events.publish', { topic: 'queue/DLQ/hr', body: SECRET });
  expect((await narrow('events.list')).events).toEqual([]);
});

test('an admin whose rights are narrowed cannot widen them', async () => {
  const { narrow } = await start({ role: 'admin' });
  await expect(narrow('accounts.put', { name: 'narrow', subscribe: ['#'] })).rejects.toThrow('may not read them all');
});
