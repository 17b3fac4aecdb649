import { describe, expect, test } from 'vitest';
import { failing, reachingBroker, until } from '../notifications/rig.ts';
import { connectMqtt } from '../support/mqtt.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];

const state = (notify = '', inner = '<send to="one"/>', limit = 90) =>
  `<subscription by="k"><state when="v > ${limit}"><event topic="temp"/></state><notify ${notify}>${inner}</notify></subscription>`;

async function start(options) {
  const started = await reachingBroker(options);
  const { call, person, publish, settle, pager } = started;
  if (!options?.dataDir) await person('one', ['pager:1']);
  const list = async (input) => (await call('alarms.list', input)).alarms;
  return {
    ...{ ...started, list },
    temp: (k, v, more) => publish('temp', { k, v, ...more }).then(settle),
    heard: () => pager.sent.map(({ title }) => title),
    act: async (what, key, more) =>
      call(`alarms.${what}`, { id: (await list()).find((it) => it.key === key).id, ...more }),
  };
}

describe('an alarm', () => {
  test('is listed until it is both over and acknowledged, worst first, and outlives a restart', async () => {
    const first = await start();
    await first.put('hot', state('title="{{ key }} is at {{ event.v }}"'));
    await first.put('door', '[by k] door ==> Notify [severity critical]');
    await first.put('plain', 'door');
    await first.temp('a', 95);
    await first.temp('b', 96);
    await first.publish('door', { k: 'gate' });
    await first.temp('b', 20);
    await first.broker.stop();

    const { request, act, list, temp, heard, call } = await start({ dataDir: first.dataDir, clock: first.clock });
    expect((await (await request('GET', '/api/alarms')).json()).alarms).toMatchObject([
      { subscription: 'door', key: 'gate', title: 'door (gate)', severity: 'critical', active: true, shelved: false },
      { subscription: 'hot', key: 'a', title: 'a is at 95', severity: 'minor', active: true, acknowledged: false },
      { key: 'b', active: false, acknowledged: false },
    ]);
    await act('comment', 'a', { comment: 'Looking' });
    for (const key of ['gate', 'b', 'a']) await act('acknowledge', key);
    expect(await list()).toMatchObject([{ key: 'a', active: true, acknowledged: true }]);
    expect((await act('get', 'a')).timeline.map(({ what, who }) => `${what} ${who ?? ''}`)).toEqual([
      ...['raised ', 'told one', 'comment admin', 'acknowledged admin'],
    ]);
    expect((await call('inbox.count')).open).toBe(0);
    await temp('a', 20);
    expect([await list(), heard(), first.heard()]).toEqual([[], [], ['a is at 95', 'b is at 96']]);
  });

  test('ends, with the reason, when its key is forgotten at a cap', async () => {
    const { put, temp, list, act, pass } = await start({ limits: { maxKeys: 2 } });
    await put('hot', state());
    for (const key of ['a', 'b', 'c']) await temp(key, 95);
    await pass(2000);
    expect((await list({ subscription: 'hot', state: 'active' })).map(({ key }) => key)).toEqual(['c', 'b']);
    expect((await act('get', 'a')).timeline.at(-1)).toMatchObject({ what: 'over', text: expect.stringMatching(/cap/) });
  });

  test('that a limit held back is told when the limit ends, if it is still active, and so is its end', async () => {
    const { put, temp, list, pass, heard } = await start();
    const inner = '<limit once-per="10m"/><send to="one" digest="off"/>';
    await put('hot', state('title="{{ key }} {{ event.v }}" cleared="true"', inner));
    for (const v of [95, 20, 96]) for (const key of ['a', 'b']) await temp(key, v);
    await temp('b', 20);
    expect(await list({ state: 'active' })).toMatchObject([{ title: 'a 96' }]);
    await pass(9 * MINUTE);
    expect(heard()).toHaveLength(4);
    await pass(2 * MINUTE);
    await temp('a', 20);
    expect(heard().slice(4)).toEqual(['a 96', expect.stringMatching(/^Cleared/)]);
  });

  test('ends, and says why, at an edit that may shut its key out', async () => {
    const { put, temp, list, settle, pager } = await start();
    await put('hot', state('cleared="true"'));
    await temp('a', 95);
    await put('hot', state('cleared="true"').replace('topic="temp"', `topic="temp" when="k != 'a'"`));
    await settle();
    expect(await list({ state: 'active' })).toEqual([]);
    expect(pager.sent.at(-1).text).toContain('The subscription was changed');
  });

  test('is raised for one dead web address, though the others of its channel work', async () => {
    const { alarm, publish, call, chat, pass, list } = await start();
    for (const id of ['dead', 'well']) {
      await call('recipients.put', { id, addresses: [{ channel: 'chat', to: `https://hooks.example.com/${id}` }] });
      await alarm(id, `<send to="${id}" digest="off"/>`);
    }
    chat.answer = ({ to }) => to.endsWith('dead') && Promise.reject(new Error('Down'));
    await publish('dead', { k: 1 });
    for (let k = 0; k < 20; k++) await publish('well', { k }).then(() => pass(10_000));
    expect(await list({ subscription: '$tocsin' })).toMatchObject([{ key: 'channel:chat', active: true }]);
  });

  test('is a retained event, with its key as one level, until it is gone', async () => {
    const { put, temp, act, broker } = await start();
    await put('hot', state());
    await temp('hall/#1', 95);
    const client = await connectMqtt(broker, { username: 'admin', password: broker.token });
    const topics = [];
    client.on('message', (topic) => topics.push(topic));
    await client.subscribeAsync('$tocsin/alarms/hot/+');
    await act('acknowledge', 'hall/#1');
    await temp('hall/#1', 20);
    await until(() => client.got).toHaveLength(4);
    expect(new Set(topics)).toEqual(new Set(['$tocsin/alarms/hot/hall%2F%231']));
    const seen = client.got.map((body) => body && JSON.parse(body));
    expect(seen).toMatchObject([{ active: true, acknowledged: false }, { acknowledged: true }, { active: false }, '']);
  });

  test.each(['shelve', 'mute'])('returns after a %s if it is still active, and only then', async (how) => {
    const { put, temp, act, call, pass, heard } = await start();
    await put('hot', state());
    for (const key of ['a', 'b']) {
      if (how === 'mute') await call('mutes.create', { key, for: '10m' });
      await temp(key, 95);
      if (how === 'shelve') await act('shelve', key, { for: '10m' });
    }
    const before = heard().length;
    await temp('b', 20);
    await pass(9 * MINUTE);
    expect([before, heard().length]).toEqual(how === 'mute' ? [0, 0] : [2, 2]);
    await pass(MINUTE);
    expect(heard().slice(before)).toEqual(['hot (a)']);
  });

  test('is not told while another inhibits it, and is told if it outlasts that', async () => {
    const { put, temp, publish, settle, heard, list } = await start();
    await put('offline', '[by site] state(link) [when up = false]');
    await put('hot', state('', '<inhibit by="offline" when="site = other.site"/><send to="one"/>'));
    await publish('link', { site: 'north', up: false });
    for (const [k, site] of Object.entries({ a: 'north', b: 'north', c: 'south' })) await temp(k, 95, { site });
    const { id } = (await list({ subscription: 'offline' }))[0];
    expect((await list({ subscription: 'hot' })).map(({ inhibitedBy }) => inhibitedBy)).toEqual([undefined, id, id]);
    await temp('b', 20);
    expect(heard()).toEqual(['hot (c)']);
    await publish('link', { site: 'north', up: true });
    await settle();
    expect(heard()).toEqual(['hot (c)', 'hot (a)']);
  });

  test('goes on through an edit of its threshold, and ends with its subscription', async () => {
    const { put, temp, heard, list, call, settle } = await start();
    await put('hot', state('cleared="true"'));
    for (const key of ['a', 'b']) await temp(key, 97);
    await put('hot', state('cleared="true"', undefined, 95));
    await temp('a', 98);
    await temp('b', 93);
    expect(heard()).toEqual(['hot (a)', 'hot (b)', 'Cleared: hot (b)']);
    await call('subscriptions.delete', { id: 'hot' });
    await settle();
    expect([heard().at(-1), await list({ state: 'active' })]).toEqual(['Cleared: hot (a)', []]);
  });

  test('is listed though a limit holds its message back, or a warm-up found it', async () => {
    const { put, temp, heard, list, call } = await start();
    await put('hot', state('', '<limit once-per="1h"/><send to="one"/>'));
    for (const v of [95, 20, 95]) await temp('a', v);
    await call('subscriptions.put', { id: 'warm', text: state(), from: '1h' });
    expect([heard(), (await list({ state: 'active' })).map((it) => it.subscription)]).toEqual([
      ['hot (a)'],
      ['warm', 'hot'],
    ]);
  });
});

test('an alarm that goes on through a warm-up is not called over until it is', async () => {
  const { put, temp, heard, call, settle, pass } = await start();
  await put('hot', state('cleared="true"'));
  await temp('a', 97);
  await temp('b', 92);
  await call('subscriptions.put', { id: 'hot', text: state('cleared="true"', undefined, 95), from: '1h' });
  await settle();
  expect(heard().slice(2)).toEqual(['Cleared: hot (b)']);
  await temp('a', 20);
  await pass(MINUTE);
  expect(heard().slice(3)).toEqual(['Cleared: hot (a)']);
});

describe('a message', () => {
  test('that is retried never follows its all-clear, and one that cleared in quiet hours is no alarm', async () => {
    const { put, temp, pager, pass, heard, call } = await start();
    await put('hot', state('cleared="true"'));
    pager.answer = failing({ retry: true });
    await temp('a', 95);
    pager.answer = () => {};
    await temp('a', 20);
    await pass(5 * MINUTE);
    await call('recipients.put', { id: 'one', quiet: { from: '00:00', to: '07:00' } });
    await temp('b', 95);
    await temp('b', 20);
    await call('recipients.put', { id: 'one', quiet: null });
    await pass(0);
    expect(heard()).toEqual(['Cleared: hot (a)', 'Cleared: hot (b)']);
  });

  test('of an alarm that is over at once is still sent, before its all-clear', async () => {
    const { put, publish, settle, heard } = await start();
    await put('hot', state('cleared="true"'));
    await Promise.all([95, 20].map((v) => publish('temp', { k: 'a', v })));
    await settle();
    expect(heard()).toEqual(['hot (a)', 'Cleared: hot (a)']);
  });

  test('that is a digest has just what is still open and unmuted, and an answer to it is for no other', async () => {
    const { alarm, publish, call, pass, chat, person } = await start();
    await person('one', ['chat:1']);
    await alarm('fire', '<send to="one" digest="10m"/>');
    for (let k = 0; k < 30; k++) await publish('fire', { k: `k${k}`, v: k });
    await pass(MINUTE);
    await call('mutes.create', { when: 'v < 22 OR v = 29', for: '1h' });
    const ids = (await call('inbox.list', { search: 'k22' })).items.map(({ id }) => id);
    await call('inbox.acknowledge', { ids });
    await pass(HOUR / 2);
    const [{ count, text, links }] = chat.sent;
    expect([count, text.match(/k\d+/g)]).toEqual([6, ['k23', 'k24', 'k25', 'k26', 'k27', 'k28']]);
    await fetch(links.acknowledge, { method: 'POST' });
    expect((await call('inbox.count')).open).toBe(23);
  });

  test('that is urgent is not held in a storm', async () => {
    const { alarm, publish, settle, heard } = await start();
    await alarm('fire', '<send to="one" urgent="true"/>');
    for (let k = 0; k < 6; k++) await publish('fire', { k });
    await settle();
    expect(heard()).toHaveLength(6);
  });

  test('that was muted can be acknowledged, and then does not escalate', async () => {
    const { alarm, publish, call, pass, heard } = await start();
    await alarm('fire', '<send to="one" after="10m"/>');
    await call('mutes.create', { for: '5m' });
    await publish('fire', { k: 1 });
    expect(await call('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 1 });
    await pass(11 * MINUTE);
    expect(heard()).toEqual([]);
  });

  test('to an empty group is a dead letter, and one that is sent again goes out under a mute', async () => {
    const { alarm, publish, call, settle, heard, log } = await start();
    await call('groups.put', { name: 'crew' });
    await alarm('fire', '<send to="crew"/>');
    await publish('fire', { k: 1 });
    await settle();
    expect(await log()).toMatchObject([
      { state: 'dead', attempts: [{ answer: expect.stringContaining('no members') }] },
    ]);
    await call('groups.put', { name: 'crew', add: ['one'] });
    await call('mutes.create', { for: '1h' });
    await call('deliveries.resend', { all: true });
    await settle();
    expect(heard()).toEqual(['fire (1)']);
  });

  test('to a web address that hangs holds up no other on its host', async () => {
    const { alarm, publish, call, chat } = await start();
    for (const id of ['hung', 'well']) {
      await call('recipients.put', { id, addresses: [{ channel: 'chat', to: `https://hooks.example.com/${id}` }] });
      await alarm(id, `<send to="${id}" digest="off"/>`);
    }
    const waiting = [];
    chat.answer = ({ to }) => to.endsWith('hung') && waiting.length < 8 && new Promise((done) => waiting.push(done));
    for (let k = 0; k < 20; k++) await publish('hung', { k });
    await until(() => waiting).toHaveLength(8);
    await publish('well', { k: 1 });
    await until(() => chat.sent.map(({ title }) => title)).toEqual(['well (1)']);
    for (const done of waiting) done();
  });

  test('to the many addresses of a host that hangs goes 16 at a time, and holds up no other host', async () => {
    const { alarm, publish, call, chat } = await start();
    const addresses = (to) => [{ channel: 'chat', to }];
    for (let n = 0; n < 100; n++)
      await call('recipients.put', { id: `r${n}`, groups: ['all'], addresses: addresses(`https://hung.example/${n}`) });
    await call('recipients.put', { id: 'well', addresses: addresses('https://well.example/') });
    await alarm('hung', '<send to="all" digest="off"/>');
    await alarm('well', '<send to="well" digest="off"/>');
    const waiting = [];
    chat.answer = ({ to }) => to.includes('hung') && new Promise((done) => waiting.push(done));
    await publish('hung', { k: 1 });
    await until(() => waiting).toHaveLength(16);
    await publish('well', { k: 1 });
    await until(() => chat.sent.map(({ title }) => title)).toEqual(['well (1)']);
    expect(waiting).toHaveLength(16);
    chat.answer = () => {};
    for (const done of waiting) done();
    await until(() => chat.sent).toHaveLength(101);
  });
});
