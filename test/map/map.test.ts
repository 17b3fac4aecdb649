import { expect, test } from 'vitest';
import { FEATURES } from '../../broker/start.ts';
import { failing, reachingBroker } from '../notifications/rig.ts';
import { testBroker } from '../support/broker.ts';
import { soon, testCluster } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

const HOT = `<subscription by="k"><state when="v > lookup('limits', k, 'max')"><event topic="plant/+"/></state><notify>
  <send to="team" template="note"/><call endpoint="tickets"/><publish topic="cmnd/{{ key }}">OFF</publish></notify></subscription>`;

const ways = ({ edges }) => edges.map(({ from, to }) => `${from} > ${to}`);
const nodeOf = ({ nodes }, id) => nodes.find((node) => node.id === id);
const dependantsBy =
  (api) =>
  async (node, more = {}) =>
    (await api.call('map.get', { node, ...more })).dependants.map(
      ({ direct, kind, names }) => `${direct ? '' : 'then '}${kind} ${names.join()}`,
    );

async function plant(answers = {}) {
  const started = await reachingBroker({}, {}, answers);
  const { call, put, person, url } = started;
  await call('tables.put', { name: 'limits', columns: ['k', 'max'], rows: [['a', 5]] });
  await call('templates.put', { name: 'note', wordings: {} });
  // The broker's own listener, which has no such route.
  await call('endpoints.put', { name: 'tickets', url: `${url}/nowhere`, headers: {} });
  await call('hooks.put', { name: 'scale', topic: 'plant/weight' });
  await person('fitter', ['pager:1'], { groups: ['team'] });
  await person('manager', ['chat:1']);
  await call('rotas.put', { name: 'duty', members: ['manager'], start: '2026-01-01T09:00' });
  await put('hot', HOT);
  await put('again', 'repeat(matches/hot) [times 2] ==> Notify { send [to duty] }');
  await put('other', "office [when lookup(which, k, 'max') > 0] ==> Notify { inhibit [by again], send [to nobody] }");
  return started;
}

test('it draws the way from a source to a channel, and says what depends on each thing', async () => {
  const { call, api, publish, broker, token } = await plant();
  const screen = await connectMqtt(broker, { username: 'admin', password: token, clientId: 'screen' });
  await screen.subscribeAsync('matches/again');
  await publish('plant/temp', { k: 'a', v: 1 });
  await publish('spare/one');
  expect(ways(await call('map.get'))).toEqual([
    'action:hot > topic:cmnd/#',
    'group:team > recipient:fitter',
    'hook:scale > topic:plant/+',
    'recipient:fitter > channel:pager',
    'recipient:manager > channel:chat',
    'rota:duty > recipient:manager',
    'source:console:admin > topic:plant/+',
    'source:console:admin > topic:spare/#',
    'subscription:again > rota:duty',
    'subscription:again > subscription:other',
    'subscription:again > topic:matches/again',
    'subscription:hot > action:hot',
    'subscription:hot > endpoint:tickets',
    'subscription:hot > group:team',
    'subscription:hot > template:note',
    'subscription:hot > topic:matches/hot',
    'subscription:other > recipient:nobody',
    'table:limits > subscription:hot',
    'table:limits > subscription:other',
    'topic:matches/again > client:mqtt:screen',
    'topic:matches/hot > subscription:again',
    'topic:office > subscription:other',
    'topic:plant/+ > subscription:hot',
  ]);
  const dependants = dependantsBy(api);
  expect(await dependants('subscription:again')).toEqual(['subscription other', 'client mqtt:screen', 'rota duty']);
  expect((await dependants('table:limits')).slice(0, 2)).toEqual(['subscription hot,other', 'then subscription again']);
  // The chain after `hot` goes on without any of these.
  expect(await dependants('recipient:fitter')).toEqual(['group team', 'then subscription hot']);
  expect(await dependants('channel:pager')).toEqual(['recipient fitter', 'then subscription hot', 'then group team']);
  for (const node of ['group:team', 'template:note', 'endpoint:tickets'])
    expect(await dependants(node)).toEqual(['subscription hot']);
  for (const node of ['hook:scale', 'topic:plant/new', 'service:operator.state'])
    expect((await dependants(node))[0]).toBe('subscription hot');
  expect((await dependants('service:protocol.mqtt'))[0]).toBe('client mqtt:screen');
  expect(await call('map.get', { node: 'group:gone' })).toMatchObject({ nodes: [], dependants: [] });
  await expect(call('map.get', { node: 'hot' })).rejects.toThrow('Write a kind and a name');
  await expect(call('map.get', { node: 'topic:a/#/b' })).rejects.toThrow('#');
});

test('it shows rates, alarms and faults where they are', async () => {
  const { call, publish, settle, pass } = await plant({ pager: failing({ retry: false }) });
  for (const v of [1, 2, 9]) await publish('plant/temp', { k: 'a', v });
  await settle();
  await call('services.stop', { id: 'operator.repeat', force: true });
  await call('services.stop', { id: 'channel.chat' });
  const faults = async () =>
    Object.fromEntries((await call('map.get')).listed.map(({ id, faults }) => [id, faults[0]]));
  await expect.poll(faults).toEqual({
    'channel:chat': expect.stringContaining('does not run'),
    'channel:pager': '1 dead letter',
    'endpoint:tickets': expect.stringContaining('The last call failed'),
    'recipient:fitter': '1 dead letter',
    'recipient:nobody': expect.stringContaining('Nothing has this name'),
    'subscription:again': expect.stringContaining('Suspended'),
    'subscription:hot': '1 dead letter',
  });
  const map = await call('map.get');
  expect(map.edges).toContainEqual({ from: 'source:console:admin', to: 'topic:plant/+', how: 'feeds', rate: 3 });
  expect(nodeOf(map, 'subscription:hot')).toMatchObject({ rate: 1, alarms: 1 });
  await pass(11_000);
  expect(nodeOf(await call('map.get'), 'topic:plant/+').rate).toBe(0);
});

test("an account sees its own business's people, and an admin those of the one that they ask for", async () => {
  const { call, api, broker } = await plant();
  await call('accounts.put', { name: 'shopper', role: 'analyst', password: 'a long one' });
  await call('businesses.put', { name: 'shop', accounts: ['shopper'] });
  const shop = broker.api.as({ name: 'shopper', role: 'analyst' });
  await shop.call('recipients.put', { id: 'fitter', addresses: [{ channel: 'chat', to: '2' }] });
  await shop.call('subscriptions.put', { id: 'sale', text: 'till ==> Notify { send [to fitter] }' });
  expect(ways(await shop.call('map.get', {}))).toEqual([
    'recipient:fitter > channel:chat',
    'subscription:sale > recipient:fitter',
    'topic:till > subscription:sale',
  ]);
  await expect(shop.call('map.get', { business: 'main' })).rejects.toThrow('for no other');
  expect(await dependantsBy(api)('recipient:fitter', { business: 'shop' })).toEqual(['subscription sale']);
  expect(await dependantsBy(api)('subscription:sale')).toEqual(['business shop']);
});

test('what has no room is folded, whole ways are kept, and a search finds the rest', async () => {
  const features = FEATURES.filter(({ name }) => name === 'map');
  const { api, put, publish } = await testBroker({ features });
  const numbers = Array.from({ length: 40 }, (_, n) => n);
  await Promise.all(numbers.map((n) => put(`s${99 - n}`, `site/${n}/#`)));
  await Promise.all(numbers.map((n) => publish(`site/7/sensor-${n}`)));
  const map = await api.call('map.get', { limit: 3 });
  expect(map.nodes.map(({ id, folded }) => folded ?? id)).toEqual([
    ...['source:console:admin', 37, 'subscription:s60', 'subscription:s61', 'subscription:s92'],
    ...[37, 'topic:site/38/#', 'topic:site/39/#', 'topic:site/7/#'],
  ]);
  expect(ways(map)).toContain('topic: > subscription:');
  const { listed } = await api.call('map.get', { search: 'sensor-39' });
  expect(listed.map(({ id }) => id)).toEqual(['topic:site/7/sensor-39']);
  expect(await dependantsBy(api)(listed[0].id)).toEqual(['subscription s92']);
  expect((await api.call('map.get', { kind: 'subscription' })).listedCount).toBe(40);
});

test('in a cluster, any node gives the figures and clients of all', async (context) => {
  const [a, b] = (await testCluster(context)).nodes;
  await a.put('twice', '[by k] repeat(door) [times 2] ==> Notify { send [to desktop] }');
  const screen = await connectMqtt(b.broker, { username: 'admin', password: b.token, clientId: 'screen' });
  await screen.subscribeAsync('matches/twice');
  // The channel runs on the steward alone, and the other node must detect all the same.
  await soon(async () => (await b.api.call('subscriptions.list', {}))[0]?.state).toBe('running');
  for (const k of [1, 2, 3, 4, 1, 2, 3, 4]) await b.publish('door', { k });
  await soon(async () => nodeOf(await b.api.call('map.get', {}), 'subscription:twice').note).toBe('4 matches');
  expect(ways(await b.api.call('map.get', {}))).toContain('source:console:admin > topic:door');
  expect(await dependantsBy(b.api)('subscription:twice')).toEqual(['channel desktop', 'client mqtt:screen']);
});
