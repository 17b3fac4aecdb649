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
    history: (await narrow('events.list', { topic: 'matches/leave', bodies: 9999 })).events.map(({ data }) => data),
    inbox: (await narrow('inbox.list', { search: 'press' })).items.map(({ match }) => match),
    own: (await narrow('subscriptions.matches', { id: 'long' })).matches.map(({ events }) => events[0].data),
  };
  for (const found of Object.values(answers)) expect(found).toMatchObject([SHARED]);
  expect((await narrow('inbox.list', { search: SECRET })).items).toEqual([]);
  expect(await narrow('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 0 });
  for (const name of ['state', 'pull'])
    await expect(narrow(`subscriptions.${name}`, { id: 'leave' })).rejects.toMatchObject({ status: 404 });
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
  await call('recipients.put', { id: 'me', name: 'Me' });
  expect(await call('deliveries.resend', { all: true })).toEqual({ count: 0 });
  await call('recipients.put', { id: 'me', addresses: [{ channel: 'pager', to: 'mine' }] });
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
  expect(await narrow('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 2 });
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

test("a shared match does not close the subscriptions that read it, whoever's they are", async () => {
  const { put, narrow, leave } = await start({ subscribe: ['plant/#'] });
  await put('all', 'plant/#');
  await put('leave', 'hr/leave ==> Notify plant/notice [share fields]');
  await leave();
  const { matches } = await narrow('subscriptions.matches', { id: 'all' });
  expect(matches).toMatchObject([{ events: [{ data: { events: [] } }] }]);
  expect((await narrow('broker.pulse')).recent.map(({ subscription }) => subscription)).toEqual(['all', 'leave']);
});

test("a narrow account's link does no more than the account may", async () => {
  const { put, narrow, call, person, request } = await start();
  await person('fitter', ['pager:1']);
  for (const number of [7, 8]) await call('offers.put', { number, title: 'Offer', open: true });
  const path = new URL((await narrow('recipients.link', { id: 'fitter' })).url).pathname;
  const post = async (form) => {
    await request('POST', path, Buffer.from(form), { 'content-type': 'application/x-www-form-urlencoded' });
    const { choices, addresses } = await call('recipients.get', { id: 'fitter' });
    return [choices.map(({ offer }) => offer), addresses[0].stopped];
  };
  await put('leave', 'hr/leave ==> Notify { send [to offer:7] }');
  expect(await post('do=choose&offer=8')).toEqual([[8], false]);
  expect(await post('do=choose&offer=7')).toEqual([[8], false]);
  await put('direct', 'hr/leave ==> Notify { send [to fitter] }');
  expect(await post('do=stop&channel=pager&to=1')).toEqual([[8], false]);
});

test("a narrow account cannot turn others' events away, use up their offer's limit, or break their pattern", async () => {
  const { put, narrow, call, person, publish, leave, pager, settle, request } = await start();
  await call('offers.put', { number: 7, title: 'Offer', oncePer: 'day' });
  await person('reader', ['pager:1'], { choices: [{ offer: 7, values: {} }] });
  await put('leave', '[by team] hr/leave ==> Notify { send [to offer:7] }');
  await narrow('subscriptions.put', { id: 'decoy', text: '[by team] plant/a ==> Notify { send [to offer:7] }' });
  await publish('plant/a', { team: 'press' });
  const body = JSON.stringify({ topic: 'hr/#', fields: [{ name: 'z', type: 'int', required: true }] });
  const { token } = await call('tokens.create', { name: 'narrow' });
  const post = async (topic, text, headers?) =>
    (await request('POST', `/events/${topic}?source=payroll`, Buffer.from(text), headers)).status;
  const own = { authorization: `Bearer ${token}` };
  expect(await post('$tocsin/advertise', body, own)).toBe(202);
  expect([await post('hr/pay', '{}', own), await post('hr/pay', '{}')]).toEqual([400, 202]);
  await leave();
  await settle();
  expect(pager.sent.at(-1).text).toContain(SECRET);

  await put('hot', 'plant/temp');
  await put('both', '(matches/hot; hr/leave) [within 1h]');
  for (const [name, more] of [['delete'], ['pause'], ['put', { text: 'plant/b' }]])
    await expect(narrow(`subscriptions.${name}`, { id: 'hot', ...more })).rejects.toThrow('depend on "hot"');
  const { text } = await call('offers.put', { number: 8, title: 'Offer', text: 'plant/temp' });
  await put('offered', '(matches/offer-8; hr/leave) [within 1h]');
  for (const [name, more] of [['delete'], ['put', { title: 'Offer', text: 'plant/b' }]])
    await expect(narrow(`offers.${name}`, { number: 8, ...more })).rejects.toThrow('depend on "offer-8"');
  expect(await narrow('offers.put', { number: 8, title: 'Renamed', text })).toMatchObject({ title: 'Renamed' });
  await narrow('subscriptions.put', { id: 'relay', text: 'matches/late' });
  expect((await put('late', 'hr/late')).warnings).toMatchObject([
    { message: expect.stringContaining('relay will not get') },
  ]);
});

test("an id that is taken anew does not bring the old subscription's mutes into view", async () => {
  const { put, narrow, call } = await start();
  await put('old', 'hr/leave');
  await call('mutes.create', { subscription: 'old', key: SECRET, for: '1h' });
  await call('subscriptions.delete', { id: 'old' });
  await narrow('subscriptions.put', { id: 'old', text: 'plant/temp' });
  await call('mutes.create', { subscription: 'old', key: 'press', for: '1h' });
  expect((await narrow('mutes.list')).items.map(({ key }) => key)).toEqual(['press']);
});
