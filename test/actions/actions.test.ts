import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printXml } from '../../engine/language/index.ts';
import { urlOf } from '../../broker/features/alerting/actions/endpoints.ts';
import { readyForms } from '../../renderer/draft/ready-actions.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { ManualClock } from '../../sdk/internal.ts';
import { block } from '../docs/pages.ts';
import { reachingBroker, until } from '../notifications/rig.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { startWebServer } from '../support/web-server.ts';

const state = (inner, notify = '') =>
  `<subscription by="k"><state when="v > 90"><event topic="temp"/></state><notify ${notify}>${inner}</notify></subscription>`;
const ready = (title) =>
  readyForms({ ends: true, isAlarm: true, keyed: true })
    .find((form) => form.title === title)
    .actions.map(printXml)
    .join('');

async function start(options?) {
  const started = await reachingBroker(options);
  const { call, publish, broker } = started;
  return {
    ...started,
    temp: (k, v) => publish('temp', { k, v }),
    actions: async (input?) => (await call('actions.list', input)).actions.reverse(),
    troubles: async () => (await call('alarms.list', { subscription: '$tocsin' })).alarms.map(({ key }) => key),
    async device(topic, login?) {
      const client = await connectMqtt(broker, login);
      await client.subscribeAsync(topic, { qos: 1 });
      return client;
    },
  };
}

test("the manual's example switches an MQTT client off and on, and calls an endpoint", async () => {
  const [{ put, call, publish, device, clock }, web] = await Promise.all([start(), startWebServer()]);
  await call('endpoints.put', {
    name: 'tickets',
    url: `${web.url}/api/?key=1`,
    headers: { Authorization: 'Bearer secret' },
  });
  const text = block('actions', '<publish').body;
  await put('overheat', text);
  const press = await device('cmnd/press-4/POWER');
  for (const value of [95, 96, 20]) await publish('plant/temp', { machine: 'press-4', value });
  await until(() => press.got).toEqual(['OFF', 'ON']);
  expect(web.requests).toMatchObject([
    {
      ...{ method: 'POST', url: '/api/new?key=1', body: '{"title": "press-4 is overheating", "value": 95}' },
      headers: { authorization: 'Bearer secret', 'content-type': 'application/json' },
    },
  ]);
  clock.advance(1000);
  const { matches } = await call('backtests.matches', { text, from: '1h' });
  expect(matches.map(({ actions }) => actions[0].body)).toEqual(['OFF', 'ON']);
  expect((await call('actions.list')).actions).toHaveLength(3);
});

test('an end acts without an all-clear, also when an edit or a deletion brings it after a restart', async () => {
  const first = await start();
  await first.person('one', ['pager:1']);
  const text = state(
    `${ready('Tasmota switch')}<publish on="acknowledged" topic="cmnd/horn">QUIET</publish><send to="one"/>`,
  );
  for (const id of ['hot', 'edited']) await first.put(id, id === 'hot' ? text : text.replace('"temp"', '"other"'));
  for (const [k, v] of [
    ['a', 95],
    ['a', 20],
    ['b', 95],
  ])
    await first.temp(k, v).then(first.settle);
  await first.publish('other', { k: 'c', v: 95 });
  await until(() => first.actions({ state: 'done' })).toHaveLength(4);
  await first.settle();
  expect(first.pager.sent.map(({ title }) => title)).toEqual(['hot (a)', 'hot (b)', 'edited (c)']);
  expect((await first.matches('hot')).map(({ cleared }) => cleared)).toEqual([undefined, undefined]);
  await first.broker.stop();

  const { call, put, device, settle, pager, actions } = await start({ dataDir: first.dataDir, clock: first.clock });
  const client = await device('cmnd/#');
  await call('alarms.acknowledge', { id: (await call('alarms.list')).alarms.find(({ key }) => key === 'b').id });
  await call('subscriptions.delete', { id: 'hot' });
  await put('edited', 'elsewhere');
  await until(() => client.got).toEqual(['QUIET', 'ON', 'ON']);
  expect((await actions()).slice(-2).map(({ publish }) => publish)).toEqual(['cmnd/b/POWER', 'cmnd/c/POWER']);
  await settle();
  expect(pager.sent).toEqual([]);
});

test("a key's actions keep their order through retries and a restart, and hold up no other key", async () => {
  const web = await startWebServer(({ url }, response) => response.writeHead(url === '/a' ? 503 : 200).end());
  const first = await start();
  await first.call('endpoints.put', { name: 'web', url: web.url });
  await first.put(
    'hot',
    state(
      ['match', 'cleared']
        .map((on) => `<call endpoint="web" path="/{{ key }}" on="${on}">{{ event.v }}</call>`)
        .join(''),
    ),
  );
  for (const [k, v] of [
    ['a', 91],
    ['a', 1],
    ['a', 92],
    ['b', 93],
  ])
    await first.temp(k, v);
  const tries = async ({ actions }) => (await actions()).map((each) => `${each.state} ${each.tries}`);
  await until(() => tries(first)).toEqual(['waiting 1', 'waiting 0', 'waiting 0', 'done 1']);
  first.clock.advance(1500);
  await until(() => tries(first)).toContain('waiting 2');
  await first.broker.stop();

  web.answer = (_request, response) => response.end();
  first.clock.advance(5000);
  const second = await start({ dataDir: first.dataDir, clock: first.clock });
  await until(() => tries(second)).toEqual(['done 3', 'done 1', 'done 1', 'done 1']);
  const own = web.requests.filter(({ url }) => url === '/a');
  expect(own.map(({ body }) => body)).toEqual(['91', '91', '91', '1', '92']);
  expect(new Set(own.map(({ headers }) => headers['idempotency-key'])).size).toBe(3);
  expect(await second.troubles()).toEqual([]);
});

test('a final failure raises an alarm and lets the next go, and no secret is ever shown', async () => {
  const web = await startWebServer(({ headers }, response) => response.writeHead(403).end(`Not ${headers['x-key']}`));
  const { call, put, temp, actions, troubles, request, broker } = await start();
  const stored = await (
    await request('PUT', '/api/endpoints/web', { url: web.url, headers: { 'X-Key': 'topsecret' } })
  ).json();
  await call('endpoints.put', stored);
  await expect(call('endpoints.put', { ...stored, url: 'http://127.0.0.1:1' })).rejects.toThrow('another host');
  await expect(call('endpoints.put', { ...stored, headers: { a: 'b\nc' } })).rejects.toThrow('line break');
  await call('accounts.put', { name: 'ann', role: 'analyst' });
  await expect(broker.api.as({ name: 'ann', role: 'analyst' }).call('endpoints.list', {})).rejects.toThrow(
    'role admin',
  );
  expect((await call('subscriptions.check', { text: state('<call endpoint="wep"/>') })).problems[0].message).toContain(
    'Did you mean',
  );
  await put('hot', state('<call endpoint="web"/><publish topic="next"/>'));
  await temp('a', 95);
  await until(actions).toMatchObject([{ state: 'failed', answer: '403 Forbidden: Not (hidden)' }, { state: 'done' }]);
  expect([await troubles(), web.requests[0].headers['x-key']]).toEqual([['action:hot'], 'topsecret']);
  expect(JSON.stringify([stored, await call('endpoints.list'), await call('audit.list')])).not.toContain('topsecret');
  await expect(call('endpoints.delete', { name: 'web' })).rejects.toThrow('calls');
  await call('subscriptions.delete', { id: 'hot' });
  await call('endpoints.delete', { name: 'web' });
  expect(await call('endpoints.list')).toEqual([]);
});

test('a call whose login is refused raises an alarm, and goes once the endpoint is mended', async () => {
  const web = await startWebServer(({ headers }, response) =>
    response.writeHead(headers.key === 'new' ? 200 : 401).end(),
  );
  const { call, put, temp, actions, troubles, clock } = await start();
  await call('endpoints.put', { name: 'web', url: web.url, headers: { key: 'old' } });
  await put('hot', state('<call endpoint="web"/>'));
  await temp('a', 95);
  for (let tries = 1; tries <= 5; tries++) {
    await expect.poll(actions, { timeout: 5000 }).toMatchObject([{ state: 'waiting', tries }]);
    expect(await troubles()).toEqual(tries < 5 ? [] : ['action:hot']);
    if (tries < 5) clock.advance(10_000);
  }
  await call('endpoints.put', { name: 'web', url: web.url, headers: { key: 'new' } });
  await until(actions).toMatchObject([{ state: 'done' }]);
});

test('a call to a chat is not done because its answer is a 200', async () => {
  const web = await startWebServer(({ body }, response) => response.setHeader('x-slack-req-id', '1').end(body));
  const { call, put, temp, actions } = await start();
  await call('endpoints.put', { name: 'web', url: web.url });
  const answers = ['{"ok":false,"error":"channel_not_found"}', 'Microsoft Teams endpoint returned HTTP error 429'];
  await put('hot', state(answers.map((answer) => `<call endpoint="web">${answer}</call>`).join('')));
  await temp('a', 95);
  await until(async () => (await actions()).map(({ tries }) => tries)).toEqual([1, 1]);
  expect((await actions()).map((each) => each.state)).toEqual(['failed', 'waiting']);
  const discord = 'https://discord.com/api/webhooks/1/token';
  expect(urlOf({ url: discord, headers: {} }, '')).toBe(`${discord}?wait=true`);
});

test('a loop is cut with an alarm, and a switch that is worked again and again is not', async () => {
  const { put, publish, temp, device, actions, troubles } = await start();
  await put('hot', state(ready('Tasmota switch')));
  await put('mirror', 'cmnd/a/POWER ==> Notify { publish [topic lamp] "{{ event }}" }');
  const lamp = await device('lamp');
  for (let i = 0; i < 40; i++) await temp('a', i % 2 ? 20 : 95);
  await until(() => lamp.got.join()).toBe(Array(20).fill('OFF,ON').join());
  expect(await troubles()).toEqual([]);

  await put('ping', 'ping ==> Notify { publish [topic pong] }');
  await put('pong', 'pong ==> Notify { publish [topic ping] }');
  await publish('ping', {});
  await until(troubles).toEqual(['loop:ping']);
  expect((await actions({ subscription: 'ping' })).map((each) => each.state)).toEqual([
    'done',
    'done',
    'done',
    'done',
    'cut',
  ]);

  const flip = (on, v) => `<publish on="${on}" topic="temp">{"k": "{{ key }}", "v": ${v}}</publish>`;
  await put('hot', state(flip('match', 20) + flip('cleared', 95)));
  await temp('b', 95);
  await until(troubles).toContain('loop:hot');
});

test('a loop over a bridge is cut', async () => {
  const far = await start();
  const brokers = [{ url: `127.0.0.1:${far.broker.ports.mqtt}`, in: ['pong'], out: ['ping'] }];
  const near = await start({ settings: { 'link.mqtt-bridge': { brokers } } });
  await far.put('far', 'ping ==> Notify { publish [topic pong] "1" }');
  await near.put('near', 'pong ==> Notify { publish [topic ping] "1" }');
  await until(() => near.call('links.list')).toMatchObject([{ state: 'up' }]);
  await near.publish('pong', {});
  await until(near.troubles).toEqual(['loop:near']);
  expect(await far.actions()).toHaveLength(4);
});

test('a loop that drops the header is cut, and a source that is as quick loses nothing', async () => {
  const web = await startWebServer();
  const { call, put, publish, clock, actions, troubles, metric } = await start();
  await call('endpoints.put', { name: 'web', url: web.url });
  for (const id of ['ping', 'pong', 'sensor']) await put(id, `${id} ==> Notify { publish [topic out] "1" }`);
  await put('call', 'call ==> Notify { call [endpoint web] }');
  const answered = { call: -1, pong: -1, ping: 0 };
  /** The far side is simulated. It answers each action of a subscription with one event that has no header. */
  async function answer(subscription, topic) {
    const { length } = await actions({ subscription, state: 'done' });
    if (length > answered[subscription]) await publish(topic, {});
    answered[subscription] = length;
  }
  /** Until nothing is under way over several trips to the store. */
  async function settle() {
    for (let idle = 0; idle < 3; idle = (await metric('actions_under_way'))[0].value ? 0 : idle + 1)
      await actions({ limit: 1 });
  }
  const ROUNDS = 32;
  for (let round = 0; round < ROUNDS; round++) {
    await Promise.all([answer('call', 'call'), answer('pong', 'ping'), publish('sensor', {})]).then(settle);
    await answer('ping', 'pong').then(settle);
    clock.advance(900);
  }
  expect((await troubles()).sort()).toEqual(['loop:call', 'loop:ping']);
  expect((await actions({ state: 'cut' })).map(({ subscription }) => subscription).sort()).toEqual(['call', 'ping']);
  await until(() => actions({ subscription: 'sensor', state: 'done' })).toHaveLength(ROUNDS);
});

test("an action has its owner's rights, and its event and its log are for those who may read its cause", async () => {
  const { call, broker, temp, actions, device } = await start();
  const password = 'a long one';
  await call('accounts.put', { name: 'ann', role: 'analyst', subscribe: ['temp'], publish: ['cmnd/a/#'] });
  await call('accounts.put', { name: 'plug', role: 'operator', subscribe: ['cmnd/#'], password });
  const put = (id, text) => broker.api.as({ name: 'ann', role: 'analyst' }).call('subscriptions.put', { id, text });
  for (const topic of ['cmnd/b/POWER', 'other/{{ key }}'])
    await expect(put('hot', state(`<publish topic="${topic}"/>`))).rejects.toThrow('may not publish');
  await expect(put('hot', state('<publish topic="$tocsin/{{ key }}"/>'))).rejects.toThrow("the broker's own");
  const plug = await device('cmnd/#', { username: 'plug', password });
  const publish = (body) => `<publish topic="cmnd/{{ key }}/POWER">${body}</publish>`;
  await put('closed', state(publish('closed')));
  await put('open', state(publish('{{ event.v }}') + publish('open'), 'share="fields"'));
  for (const key of ['a', 'b']) await temp(key, 95);
  await until(() => actions({ state: 'waiting' })).toEqual([]);
  await until(() => plug.got).toEqual(['open']);
  expect((await actions({ state: 'failed' })).map(({ key, answer }) => [key, /may not publish/.test(answer)])).toEqual(
    Array(3).fill(['b', true]),
  );
  expect(await broker.api.as({ name: 'plug', role: 'operator' }).call('actions.list', {})).toEqual({ actions: [] });
});

test('at the limit new actions are dropped with an alarm, and what was begun is still undone', async () => {
  const { put, temp, actions, troubles } = await start({ limits: { maxActions: 1 } });
  await put('hot', state(ready('Tasmota switch')));
  for (const [k, v] of [
    ['a', 95],
    ['b', 95],
    ['b', 20],
    ['a', 20],
  ])
    await temp(k, v);
  expect([(await actions()).map(({ key, body }) => key + body), await troubles()]).toEqual([
    ['aOFF', 'aON'],
    ['actions'],
  ]);
});

test("PagerDuty's ready form gives the three events of one incident", async () => {
  const { call } = await start();
  const events = (await call('actions.preview', { text: state(ready('PagerDuty')), key: 'a"b' })).map(({ body }) =>
    JSON.parse(body),
  );
  expect(events).toMatchObject(
    ['trigger', 'acknowledge', 'resolve'].map((event_action) => ({ event_action, dedup_key: 'subscription/a"b' })),
  );
  expect(events[0].payload).toMatchObject({ severity: 'warning', source: 'a"b', custom_details: {} });
});

test('a real Alertmanager raises and resolves an alert from the ready form', async (context) => {
  const program = findProgram('prometheus-alertmanager');
  needs(context, program, 'prometheus-alertmanager');
  const [[port], cwd] = [await freePorts(1), temporaryFolder()];
  writeFileSync(join(cwd, 'config.yml'), 'route: {receiver: none}\nreceivers: [{name: none}]\n');
  const flags = [
    '--config.file=config.yml',
    '--storage.path=.',
    '--cluster.listen-address=',
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  await startPeer(program, flags, { cwd, ready: /Listening/ });
  const url = `http://127.0.0.1:${port}`;
  const alerts = async () => (await fetch(`${url}/api/v2/alerts`)).json();
  // Alertmanager holds the alerts' times against its own clock.
  const { call, put, temp, clock, actions } = await start({ clock: new ManualClock(Date.now() - 60_000) });
  await call('endpoints.put', { name: 'alertmanager', url });
  await put('hot', state(ready('Alertmanager'), 'severity="critical" title="{{ key }} is hot"'));
  await temp('press "4"', 95);
  await until(alerts).toMatchObject([
    {
      labels: { alertname: 'hot', key: 'press "4"', severity: 'critical' },
      annotations: { summary: 'press "4" is hot' },
    },
  ]);
  clock.advance(1000);
  await temp('press "4"', 20);
  await until(alerts).toEqual([]);
  await until(actions).toMatchObject([{ state: 'done' }, { state: 'done' }]);
});
