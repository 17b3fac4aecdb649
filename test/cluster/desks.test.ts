/** Alarms, notifications and actions are kept in twelve shards, and must look as those of one broker do. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { Holding } from '../../broker/cluster/detection/holding.ts';
import { moveIntoCluster } from '../../broker/cluster/move.ts';
import { SHARDS, shardOf } from '../../broker/cluster/records.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/start.ts';
import { INCOMING_TOPIC, ManualClock, RECEIPT_TOPIC } from '../../sdk/internal.ts';
import { failing, fakeChannel, toolsFor } from '../notifications/rig.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { awaitEven, awaitSteward, holdBack, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { startWebServer } from '../support/web-server.ts';

/** A name in each shard. */
const spread = (stem) =>
  SHARDS.map((shard) => {
    for (let n = 0; ; n++) if (shardOf(`${stem}-${n}`) === shard) return `${stem}-${n}`;
  });
const twelve = (value) => SHARDS.map(() => value);
const state = (topic, inside, attributes = '') =>
  `<subscription by="k" durable="true"><state when="v > 90"><event topic="${topic}"/></state><notify ${attributes}>${inside}</notify></subscription>`;
const each = (topic, inside) =>
  `<subscription by="k"><event topic="${topic}"/><notify>${inside}</notify></subscription>`;
const to = (name, more = '') => `<send to="${name}" digest="off" ${more}/>`;

function channels() {
  const fakes = {
    pager: fakeChannel('pager', { address: (written) => written.toLowerCase() }),
    chat: fakeChannel('chat', { queueOf: (address) => address }),
    narrow: fakeChannel('narrow', { concurrency: 1 }),
    paced: fakeChannel('paced', { rate: 20 }),
  };
  const loaders = [quiet, loaderOf(...Object.values(fakes).map(({ factory }) => factory))];
  const heard = (address) => Object.values(fakes).flatMap(({ sent }) => sent.filter(({ to }) => to === address));
  const toldOf = (address) => heard(address).map(({ match }) => `${match.subscription}${match.cleared ? ' over' : ''}`);
  return { ...fakes, loaders, heard, toldOf };
}

function using(node) {
  const tools = toolsFor(node);
  return {
    ...{ ...node, ...tools },
    async putAll(stem, text) {
      await Promise.all(spread(stem).map((id) => node.put(id, text)));
      return spread(stem);
    },
    alarms: async (search, more = {}) => (await tools.call('alarms.list', { search, ...more })).alarms,
    states: async (recipient) => (await tools.log({ recipient })).map(({ state }) => state),
    /** All items, five at a time. */
    async paged(name, input = {}) {
      const all = [];
      for (let after, page; !page || (after = page.next);) {
        page = await tools.call(name, { ...input, after, limit: 5 });
        all.push(...(page.items ?? page.actions));
      }
      return all;
    },
  };
}

const sorted = (list) => list.toSorted();

test('the shards of three nodes look like one broker', async (context) => {
  const { pager, narrow, paced, loaders, heard, toldOf } = channels();
  const { nodes } = await testCluster(context, 3, { loaders });
  const { call, person, put, putAll, publish, alarms, log, states, paged, metric, broker, api } = using(nodes[1]);
  const web = await startWebServer();
  const text = (from, words) =>
    pager.session.publish({ topic: INCOMING_TOPIC, data: { channel: 'pager', from, to: '', text: words } });

  // Lists, their order and their pages.
  await person('ann', ['pager:ann', 'chat:ann-chat']);
  const announced = new Set();
  const watching = new AbortController();
  onTestFinished(() => watching.abort());
  const item = ({ data }) => data?.active && announced.add(data.id);
  await api.watch('events.watch', { topic: '$tocsin/alarms/#' }, { item, end() {} }, watching.signal);
  const hot = await putAll('hot', state('temp', `${to('ann')}<publish topic="fan">on</publish>`));
  await Promise.all(['a', 'b'].map((k) => publish('temp', { k, v: 95 })));
  await soon(() => states('ann')).toEqual([...twelve('sent'), ...twelve('sent')]);
  await soon(() => announced.size).toBe(24);
  const listed = await call('alarms.list');
  expect(listed).toMatchObject({ total: 24, active: { minor: 24 }, unanswered: { minor: 24 } });
  const pages = await Promise.all([0, 5, 10, 15, 20].map((offset) => alarms('', { offset, limit: 5 })));
  expect(pages.flat()).toEqual(listed.alarms);
  for (const name of ['inbox.list', 'deliveries.list', 'actions.list']) {
    const [all, whole] = [await paged(name), await call(name)];
    expect(all.map(({ id }) => id)).toEqual((whole.items ?? whole.actions).map(({ id }) => id));
    expect(sorted(all.map((it) => it.subscription ?? it.match.subscription))).toEqual(sorted([...hot, ...hot]));
  }
  expect(await call('alarms.report')).toMatchObject({ raised: 24 });
  expect(await metric('sends_total')).toContainEqual({ labels: { channel: 'pager', outcome: 'sent' }, value: 24 });
  expect((await call('map.get', { node: `subscription:${hot[5]}` })).chosen.alarms).toBe(2);
  await call('accounts.put', { name: 'porter', role: 'operator', subscribe: ['door'] });
  const porter = broker.api.as({ name: 'porter', role: 'operator' });
  for (const name of ['alarms.list', 'inbox.list', 'deliveries.list', 'actions.list'])
    expect(JSON.stringify(await porter.call(name, {}))).not.toContain('hot-');
  await expect(porter.call('alarms.acknowledge', { id: listed.alarms[0].id })).rejects.toThrow('There is no alarm');

  // Answers by call, link and text, and receipts.
  const about = (id) => pager.sent.find(({ match }) => match.subscription === id && match.key === 'a');
  const alarmOf = ({ match }) =>
    listed.alarms.find((it) => it.subscription === match.subscription && it.key === match.key).id;
  const timeline = async (message) =>
    (await call('alarms.get', { id: alarmOf(message) })).timeline.map(({ what, who }) => `${what} ${who ?? ''}`.trim());
  const others = hot.map(about);
  for (const [at, { links }] of others.entries()) {
    const url = links.acknowledge.replace(/^http:..[^/]+/, nodes[at % 3].url);
    expect([(await fetch(url)).status, (await fetch(url, { method: 'POST' })).status]).toEqual([200, 200]);
  }
  expect(await call('inbox.count')).toEqual({ open: 12, dead: 0 });
  await call('alarms.comment', { id: alarmOf(others[3]), comment: 'On my way' });
  expect(await timeline(others[3])).toEqual(['raised', 'told ann', 'acknowledged ann', 'comment admin']);
  const other = pager.sent.findLast(({ match }) => match.key === 'b');
  await text('ann', `ACK ${String(parseInt(other.id.split('-').at(-1), 36) % 10_000).padStart(4, '0')}`);
  await soon(() => pager.sent.at(-1).text).toBe(`Acknowledged ${other.match.subscription}.`);
  for (const { id, match } of pager.sent.filter(({ match }) => match)) {
    const data = { channel: 'pager', reference: `ref-${id}`, delivered: match.key === 'a', text: 'Said so' };
    await pager.session.publish({ topic: RECEIPT_TOPIC, data });
  }
  await soon(async () => (await log({ state: 'delivered' })).length).toBe(12);
  await soon(() => heard('ann-chat').length).toBe(11);
  expect(await call('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 11 });

  // An inhibition, a mute and a shelf.
  await person('bob', ['pager:bob']);
  await put('site', state('site', ''));
  const down = await putAll('down', state('ping', `<inhibit by="site" when="key = other.key"/>${to('bob')}`));
  await publish('site', { k: 'a', v: 95 });
  await soon(() => alarms('site')).toHaveLength(1);
  const [site] = await alarms('site');
  const mute = await call('mutes.create', { key: 'muted', for: '1h' });
  for (const k of ['a', 'muted']) await publish('ping', { k, v: 95 });
  await soon(async () => sorted((await alarms('down-')).map((it) => it.inhibitedBy ?? it.muted))).toEqual(
    sorted([...twelve(site.id), ...twelve(true)]),
  );
  expect(heard('bob')).toEqual([]);
  const shelved = (await alarms('down-')).find(({ key }) => key === 'a');
  expect(await call('alarms.shelve', { id: shelved.id, for: '1h' })).toMatchObject({
    shelved: true,
    inhibitedBy: site.id,
  });
  await publish('site', { k: 'a', v: 20 });
  await soon(() => sorted(toldOf('bob'))).toEqual(sorted(down.filter((id) => id !== shelved.subscription)));
  await call('alarms.unshelve', { id: shelved.id });
  await call('mutes.delete', { id: mute.id });
  await soon(() => sorted(toldOf('bob'))).toEqual(sorted([...down, ...down]));

  // An alarm that is over at once is still told before its end, also where the channel has queues of its own.
  await person('cy', ['chat:cy']);
  const blips = await putAll('blip', state('blip', to('cy'), 'cleared="true"'));
  await Promise.all([95, 20].map((v) => publish('blip', { k: 'a', v })));
  await soon(() => states('cy')).toEqual([...twelve('sent'), ...twelve('sent')]);
  for (const id of blips) expect(toldOf('cy').filter((it) => it.split(' ')[0] === id)).toEqual([id, `${id} over`]);

  // A group's system is asked once for all shards, and its addresses are read as their channel reads them.
  web.answer = (_request, response) =>
    response.end(
      JSON.stringify([
        { id: 'x', pager: 'XENA' },
        { id: 'y', pager: 'YVES' },
      ]),
    );
  await call('groups.put', { name: 'staff', url: web.url });
  await text('yves', 'STOP');
  await soon(() => heard('yves').length).toBe(1);
  await putAll('news', each('news', to('staff')));
  await publish('news', { k: 1 });
  await soon(async () => [await states('x'), await states('y'), web.requests.length]).toEqual([
    twelve('sent'),
    twelve('dropped'),
    1,
  ]);

  // A channel that needs an address is no place to send to.
  await putAll('lost', each('lost', to('pager')));
  await publish('lost', { k: 1 });
  await soon(() => states('pager')).toEqual(twelve('dead'));
  expect((await log({ recipient: 'pager' }))[0].attempts[0].answer).toContain('The channel pager needs an address');
  expect(await call('deliveries.discard', { all: true })).toEqual({ count: 12 });

  // An offer's limit is one for all the subscriptions that send to it.
  await call('offers.put', { number: 1, title: 'Sales', oncePer: 'day' });
  await person('dee', ['pager:dee'], { choices: [{ offer: 1, values: {} }] });
  await putAll('sale', each('sale', to('offer:1')));
  for (const k of ['a', 'a', 'b']) await publish('sale', { k });
  await soon(async () => [sorted(heard('dee').map(({ match }) => match.key)), await metric('outbox_jobs')]).toEqual([
    ['a', 'b'],
    [{ labels: {}, value: 0 }],
  ]);
  expect(await states('dee')).toEqual(['sent', 'sent']);

  // So are a channel's rate and its concurrency, and what is urgent goes first.
  const [times, answers] = [[], []];
  paced.answer = () => void times.push(performance.now());
  narrow.answer = () => new Promise((resolve) => answers.push(resolve));
  await person('eve', ['paced:eve', 'narrow:eve-narrow'], { use: 'all' });
  await person('fay', ['narrow:fay']);
  const [fire] = await putAll('bulk', each('bulk', to('eve')));
  await put(fire, each('fire', to('fay', 'urgent="true"')));
  await publish('bulk', { k: 1 });
  await soon(() => times.length).toBe(11);
  expect(times[10] - times[0]).toBeGreaterThan(250);
  await narrow.session.publish({
    topic: INCOMING_TOPIC,
    data: { channel: 'narrow', from: 'who', to: '', text: 'HELP' },
  });
  await publish('fire', { k: 1 });
  await soon(async () => [await states('who'), await metric('outbox_under_way')]).toMatchObject([
    ['waiting'],
    [{ value: 12 }],
  ]);
  expect(await call('channels.list')).toContainEqual(expect.objectContaining({ name: 'narrow', waiting: 13 }));
  for (let count = 1; count <= 13; count++) {
    await soon(() => narrow.tried.length).toBe(count);
    answers.shift()();
  }
  expect(narrow.tried.slice(1, 5).map(({ to }) => to)).toEqual(expect.arrayContaining(['fay', 'who']));

  // Escalation, a handover and quiet hours.
  const hour = (ahead) => new Date(Date.now() + ahead * 3_600_000).toISOString().slice(11, 16);
  for (const id of ['day', 'night']) await person(id, [`pager:${id}`]);
  await person('boss', ['pager:boss'], { zone: 'UTC', quiet: { from: hour(-1), to: hour(1) } });
  await call('rotas.put', { name: 'duty', members: ['day'], start: '2026-01-01T09:00' });
  const leaks = await putAll('leak', state('leak', `${to('duty')}<send to="boss" after="100ms"/>`));
  await publish('leak', { k: 'a', v: 95 });
  await soon(async () => [await states('day'), await states('boss')]).toEqual([twelve('sent'), twelve('held')]);
  await call('rotas.put', { name: 'duty', members: ['night'] });
  await call('recipients.put', { id: 'boss', quiet: null });
  await soon(() => ['day', 'night', 'boss'].map((id) => sorted(toldOf(id)))).toEqual(
    [0, 1, 2].map(() => sorted(leaks)),
  );

  // Erasing a person, and deleting a business.
  await call('businesses.put', { name: 'shop' });
  await person('gus@example.com', ['pager:gus-number']);
  await person('hal', ['pager:hal'], { business: 'shop' });
  await putAll('memo', each('memo', to('gus@example.com') + to('hal', 'business="shop"')));
  await publish('memo', { k: 1 });
  await soon(async () => [
    await states('gus@example.com'),
    (await log({ business: 'shop', state: 'sent' })).length,
  ]).toEqual([twelve('sent'), 12]);
  await call('recipients.delete', { id: 'gus@example.com' });
  expect(JSON.stringify(await log())).not.toContain('gus');
  await call('businesses.delete', { name: 'shop' });
  await call('businesses.put', { name: 'shop' });
  expect([await log({ business: 'shop' }), await paged('inbox.list', { business: 'shop' })]).toEqual([[], []]);

  // The dead letters of all nodes are one trouble.
  await soon(() => alarms('dead-letters')).toMatchObject([{ subscription: '$tocsin', key: 'dead-letters' }]);
});

test('a notification waits for the partition that is detecting its inhibitor', async (context) => {
  const { loaders, heard, toldOf } = channels();
  const { nodes } = await testCluster(context, 2, { loaders });
  const { person, put, putAll, publish, alarms } = using(nodes[0]);
  await person('bob', ['pager:bob']);
  await put('site', state('site', ''));
  const down = await putAll('down', state('ping', `<inhibit by="site" when="key = 'behind'"/>${to('bob')}`));
  const isInhibitor = ({ unwritten }) => unwritten.some(({ letter }) => letter.subscription === 'site');
  const release = holdBack(Holding.prototype, 'commit', isInhibitor);
  const flush = vi.spyOn(Holding.prototype, 'flush');
  onTestFinished(() => flush.mockRestore());
  await publish('site', { k: 'north', v: 95 });
  await publish('ping', { k: 'behind', v: 95 });
  await soon(() => alarms('')).toHaveLength(12);
  await soon(() => flush.mock.calls.length + heard('bob').length).toBeGreaterThan(0);
  release();
  await publish('ping', { k: 'elsewhere', v: 95 });
  await soon(() => sorted(toldOf('bob'))).toEqual(sorted(down));
  expect((await alarms('behind')).filter(({ inhibitedBy }) => inhibitedBy)).toHaveLength(12);
  expect(heard('bob').map(({ match }) => match.key)).toEqual(twelve('elsewhere'));

  // The shards are told only what has changed, and the last inhibitor's end is among that.
  const inhibitors = async () => new Set((await alarms('behind')).map(({ inhibitedBy }) => inhibitedBy));
  await publish('site', { k: 'south', v: 95 });
  await soon(() => alarms('south')).toHaveLength(1);
  await inhibitors();
  await publish('site', { k: 'north', v: 20 });
  await soon(inhibitors).toEqual(new Set([(await alarms('south'))[0].id]));
  await publish('site', { k: 'south', v: 20 });
  await soon(() => heard('bob')).toHaveLength(24);
});

test('nothing is lost or sent twice as a broker becomes a cluster, and nodes come and go', async (context) => {
  const { pager, narrow, loaders, toldOf } = channels();
  const single = using(await testBroker({ loaders, clock: new ManualClock(Date.now()) }));
  await single.person('ann', ['pager:ann']);
  await single.person('bob', ['narrow:bob']);
  const HOT = state(
    'temp',
    `${to('ann')}${to('bob')}<publish topic="fan" on="cleared">off</publish>`,
    'cleared="true"',
  );
  const hot = await single.putAll('hot', HOT);
  await single.put('frail', state('temp', '').replace('durable="true"', 'durable="false"'));
  await single.put('echo', 'echo ==> Notify { publish [topic echo] }');
  narrow.answer = failing({ retry: true });
  await single.publish('temp', { k: 'a', v: 95 });
  await single.publish('echo');
  await soon(() => single.states('bob')).toEqual(twelve('retrying'));
  await soon(() => single.alarms('loop:')).toHaveLength(1);
  const [inbox, before] = [await single.paged('inbox.list'), await single.alarms('hot-')];
  await single.broker.stop();

  const { address } = await startNats(context);
  narrow.answer = () => undefined;
  await moveIntoCluster(single.dataDir, schemasOf(FEATURES), { address }, console);
  const first = using(await testNode(address, { loaders }));
  await soon(() => first.states('bob')).toEqual(twelve('sent'));
  expect(await first.paged('inbox.list')).toEqual(inbox);
  expect(sorted((await first.alarms('hot-')).map(({ id }) => id))).toEqual(sorted(before.map(({ id }) => id)));
  await first.publish('echo');
  await soon(() => first.call('actions.list', { state: 'cut' })).toMatchObject({ actions: { length: 2 } });
  await soon(() => first.alarms('loop:')).toMatchObject([{ count: 2 }]);
  expect(await first.alarms('frail')).toMatchObject([{ active: false }]);

  // Shards move while the channel is slow to answer, and while their subscriptions are edited.
  let answer;
  const slow = new Promise((resolve) => (answer = resolve));
  pager.answer = () => slow;
  await first.publish('temp', { k: 'b', v: 95 });
  await soon(() => pager.tried.length).toBe(12 + 8);
  const second = using(await testNode(address, { loaders }));
  await first.putAll('hot', HOT.replace('cleared="true"', 'cleared="true" severity="major"'));
  await awaitEven([first, second]);
  answer();
  await soon(() => second.states('ann')).toEqual([...twelve('sent'), ...twelve('sent')]);
  expect(sorted(toldOf('ann'))).toEqual(sorted([...hot, ...hot]));
  expect((await second.call('alarms.list')).active).toMatchObject({ major: 25 });

  // The steward stops, and gives its sends the time that a single broker would.
  const tried = pager.tried.length;
  const stopping = new Promise((resolve) => (answer = resolve));
  pager.answer = () => stopping;
  await second.publish('temp', { k: 'a', v: 20 });
  await soon(() => pager.tried.length).toBe(tried + 8);
  const stopped = first.broker.stop();
  await second.call('cluster.status');
  answer();
  await stopped;
  await awaitSteward(second);

  // The next steward knows the links and the receipts of what the others have sent.
  const { id, links } = pager.sent.find(({ match }) => match.key === 'a');
  await pager.session.publish({
    topic: RECEIPT_TOPIC,
    data: { channel: 'pager', reference: `ref-${id}`, delivered: true, text: '' },
  });
  await soon(() => second.call('deliveries.get', { id })).toMatchObject({ state: 'delivered' });
  expect((await fetch(links.acknowledge.replace(/^http:..[^/]+/, second.url))).status).toBe(200);

  // Each alarm ends once, though its subscription is deleted while the shards move again.
  const joining = testNode(address, { loaders });
  await soon(async () => (await second.call('cluster.status')).cluster.nodes).toHaveLength(2);
  for (const id of hot) await second.call('subscriptions.delete', { id });
  await awaitEven([second, await joining]);
  const all = sorted([...hot, ...hot].flatMap((id) => [id, `${id} over`]));
  await soon(async () =>
    [...(await second.states('ann')), ...(await second.states('bob'))].filter((it) => it === 'sent'),
  ).toHaveLength(95);
  expect([sorted(toldOf('ann')), sorted(toldOf('bob'))]).toEqual([all, all]);
  await soon(async () =>
    (await second.call('actions.list', { state: 'done' })).actions.filter(({ publish }) => publish === 'fan'),
  ).toHaveLength(24);
});
