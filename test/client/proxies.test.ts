import { once } from 'node:events';
import { createServer } from 'node:net';
import { join as joinPath, resolve } from 'node:path';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { ForbiddenError, InputError, LimitError, UnauthorizedError } from '../../client/node.ts';
import { ManualClock } from '../../sdk/internal.ts';
import { reachingBroker } from '../notifications/rig.ts';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { joiner, publishAll, take, valuesOf } from './rig.ts';

const edge = (id, pattern, notify = '') =>
  `<subscription id="${id}" at="publisher" clock="event" lateness="0s">${pattern}${notify}</subscription>`;
const PAIR = '<repeat times="2"><event topic="plant/temp" when="v > 90"/></repeat>';

test('a publisher sends only what somebody wants, as that changes', async () => {
  const started = await testBroker();
  const { api, put, broker } = started;
  const publisher = await joiner(started)({ name: 'press', publishes: ['plant/#'] });
  const sentOf = async (topic) => {
    await publisher.flush();
    const before = publisher.status.sent;
    await publishAll(publisher, topic, [1, 2, 3, 4]);
    await publisher.flush();
    return publisher.status.sent - before;
  };
  expect([await sentOf('plant/a'), await sentOf('office/a')]).toEqual([0, 4]);
  await put('high', `<subscription><event topic="plant/a" when="v > 3 AND $source = 'native:press'"/></subscription>`);
  expect(await sentOf('plant/a')).toBe(1);
  expect(await started.matches('high')).toHaveLength(1);
  const low = await publisher.events('plant/+', { when: 'v = 1' });
  expect(await sentOf('plant/a')).toBe(2);
  low.close();
  await api.call('subscriptions.pause', { id: 'high' });
  expect(await sentOf('plant/a')).toBe(0);

  const mqtt = await connectAsync(`mqtt://127.0.0.1:${broker.ports.mqtt}`);
  onTestFinished(() => mqtt.endAsync(true));
  await mqtt.subscribeAsync('plant/b');
  await api.call('history.put', { topic: 'plant/c', maxAge: '1h', maxBytes: 2 ** 20 });
  await publisher.publish({ topic: 'plant/a', text: 'on', retained: true });
  expect([await sentOf('plant/b'), await sentOf('plant/c')]).toEqual([4, 4]);

  const [listed] = await api.call('proxies.list', {});
  expect(listed).toMatchObject({ name: 'press', user: 'admin', runtime: 'node', seen: 29, sent: 16, spared: 13 });
  const changed = await started.request('PUT', `/api/proxies/${listed.id}/assembly`, { filtering: false });
  expect([changed.status, await sentOf('plant/a')]).toEqual([200, 4]);
});

test('matches from a publisher reach sends and other subscriptions, and outlive a change of its detector', async () => {
  const started = await reachingBroker();
  const { api, put, matches, pager, person } = started;
  const publisher = await joiner(started)({ publishes: ['plant/#'] });
  await person('on-call', ['pager:1']);
  await put('pair', edge('pair', PAIR));
  await put('after', '<subscription><event topic="matches/pair"/></subscription>');
  const state = '<state when="v > 90"><event topic="plant/temp"/></state>';
  await put('hot', edge('hot', state, '<notify><send to="on-call"/></notify>'));
  await publisher.flush();
  await publishAll(publisher, 'plant/temp', [10, 91]);
  await expect.poll(() => pager.sent).toHaveLength(1);
  const [{ id }] = await api.call('proxies.list', {});
  await api.call('proxies.assemble', { id, detector: 'automaton' });
  await publisher.flush();
  expect(publisher.status.services.filter((each) => each.startsWith('detector'))).toEqual(['detector.automaton']);
  const open = await api.call('inbox.count', {});
  await publishAll(publisher, 'plant/temp', [92, 20]);
  await publisher.flush();
  expect((await matches('pair')).map(({ events }) => valuesOf(events))).toEqual([[91, 92]]);
  expect(await matches('after')).toHaveLength(1);
  await expect.poll(() => api.call('inbox.count', {})).not.toEqual(open);
  expect(publisher.status).toMatchObject({ seen: 4, sent: 0, matches: 2 });

  await expect(put('a', '<subscription at="publisher"><event topic="a"/></subscription>')).rejects.toThrow('Add clock');
  await expect(put('a', edge('a', '<silence for="1m"><event topic="a"/></silence>'))).rejects.toThrow('from the start');
  await expect(put('a', edge('a', `<event topic="a" when="lookup('t', k, 'c') = 1"/>`))).rejects.toThrow('no lookup');
});

test('code reaches only a client that accepts it', async () => {
  const started = await testBroker();
  const join = joiner(started);
  const [wary, trusting] = [await join(), await join({ acceptCode: true })];
  const loaded = await started.request('POST', '/api/services', { path: resolve('examples/plugins/rising') });
  expect(loaded.ok).toBe(true);
  await started.request('POST', '/api/services/operator.rising/start');
  await Promise.all([wary.flush(), trusting.flush()]);
  const text = '<subscription><rising of="v" times="2"><event topic="t"/></rising></subscription>';
  await expect(wary.subscribe(text, { at: 'subscriber' })).rejects.toThrow('operator.rising, which does not run');
  const rising = await trusting.subscribe(text, { at: 'subscriber' });
  await publishAll(wary, 't', [1, 2, 3]);
  expect(valuesOf((await take(rising, 1))[0].events)).toEqual([1, 2, 3]);
  await expect(wary.assemble({ detector: 'trie' })).rejects.toThrow('no detector');
});

test('suppliers and consumers meet by push and by pull, through filters and event channels', async () => {
  const started = await testBroker();
  const { api, clock, broker } = started;
  const join = joiner(started);
  const [supplier, consumer] = [await join(), await join({ url: `ws://127.0.0.1:${broker.ports.native}` })];
  const stop = new AbortController();
  const pushed = await consumer.events('#', { signal: stop.signal });
  const sifted = await consumer.events('plant/#', { when: 'v > 1', at: 'subscriber' });
  const pulled = await consumer.pullEvents('plant/#');
  expect(await pulled.tryPull()).toEqual([]);
  const waiting = pulled.pull();
  await supplier.publish({ topic: 'plant/temp', data: { v: 1 } });
  expect(valuesOf(await waiting)).toEqual([1]);
  const stock = [2, 3];
  const polled = await supplier.supply(() => ({ topic: 'plant/temp', data: { v: stock.shift() } }), { every: 500 });
  expect(valuesOf(await take(pushed, 2))).toEqual([1, 2]);
  clock.advance(500);
  expect(valuesOf(await take(sifted, 2))).toEqual([2, 3]);
  expect(valuesOf(await pulled.tryPull())).toEqual([2, 3]);
  polled.close();
  await take(pushed, 1);

  const filter = supplier.publisherFilters.add({ domain: 'plant' });
  consumer.subscriberFilters.add({ type: 'door' });
  for (const topic of ['office/door', 'plant/temp', 'plant/door']) await supplier.publish({ topic });
  expect(supplier.publisherFilters.list()).toEqual([{ id: filter, domain: 'plant', type: '*' }]);
  supplier.publisherFilters.remove(filter);
  await supplier.publish({ topic: 'office/door', bytes: Uint8Array.of(255, 0) });
  expect(await take(pushed, 2)).toMatchObject([{ topic: 'plant/door' }, { bytes: Uint8Array.of(255, 0) }]);
  stop.abort(new Error('Enough'));
  await expect(pushed.next()).rejects.toThrow('Enough');

  await expect(consumer.subscribe('<subscription id="a"><sq/></subscription>')).rejects.toThrow(
    /^line 1, column 23.*<seq>/,
  );
  await expect(consumer.events('a', { when: 'v >' })).rejects.toThrow(InputError);
  await expect(supplier.publish({ topic: 'a/#' })).rejects.toThrow('only a filter may');

  const [password, rights] = ['a long password', ['channels/billing/#']];
  await api.call('accounts.put', { name: 'billing', password, publish: rights, subscribe: rights });
  const clerk = await join({ token: undefined, username: 'billing', password });
  const bills = await clerk.eventChannel('billing').events('#');
  await supplier.eventChannel('plant').publish({ topic: 'due', data: 1 }, { confirm: true });
  await supplier.eventChannel('billing').publish({ topic: 'due', data: 2n ** 62n });
  expect(await take(bills, 1)).toMatchObject([{ topic: 'due', data: 2n ** 62n }]);
  await expect(clerk.eventChannel('plant').events('#')).rejects.toThrow(ForbiddenError);
  await expect(clerk.publish({ topic: 'due' }, { confirm: true })).rejects.toThrow(ForbiddenError);
  await clerk.publish({ topic: 'due' });
  await expect(clerk.flush()).rejects.toThrow('may not publish');
  await expect(join({ token: 'wrong' })).rejects.toThrow(UnauthorizedError);
});

test("a subscriber keeps the broker's time, and catches up when it is back", async () => {
  const started = await testBroker();
  const { api, clock, publish } = started;
  const client = await joiner(started)();
  const unanswered = await client.subscribe('(ask; !answer) [within 5s]', { at: 'subscriber' });
  const stored = await client.subscribe('ask', { id: 'asked' });
  const [{ id }] = await api.call('clients.list', {});
  await api.call('clients.disconnect', { id });
  await expect.poll(() => client.connection.state).toBe('offline');
  await publish('ask', { v: 1 });
  clock.advance(100);
  await client.connection.online();
  await publish('ask', { v: 2 });
  expect((await take(stored, 2)).flatMap(({ events }) => valuesOf(events))).toEqual([1, 2]);
  await client.flush();
  expect(unanswered.size).toBe(0);
  clock.advance(5000);
  expect(valuesOf((await take(unanswered, 1))[0].events)).toEqual([2]);
  await client.delete('asked');
  await expect(stored.next()).rejects.toThrow('deleted');
});

test('offline, a publisher stores events and half-finished matches, within a bound', async () => {
  const started = await testBroker();
  const join = joiner(started);
  const consumer = await join();
  const pairs = await consumer.subscribe(edge('pair', PAIR));
  const options = { publishes: ['plant/#'], store: joinPath(temporaryFolder(), 'outbox.db'), startOffline: true };
  // The first never meets the broker; the last begins where the second ended.
  for (const [values, meets] of [
    [[91, 5], false],
    [[92, 93], true],
    [[6, 94], false],
  ]) {
    const publisher = await join(options);
    publisher.connection.suspend();
    await publishAll(publisher, 'plant/temp', values);
    if (meets) publisher.connection.open();
    await (meets ? publisher.drain() : publisher.close());
  }
  const late = await consumer.events('plant/temp', { when: 'v < 50' });
  const publisher = await join({ ...options, maxWaiting: 3 });
  await expect(publisher.publish({ topic: 'plant/temp' })).rejects.toThrow(LimitError);
  await expect(join(options)).rejects.toThrow('another client has it open');
  await publisher.flush();
  await consumer.flush();
  expect((await take(pairs)).map(({ events }) => valuesOf(events).join())).toEqual(['91,92', '93,94']);
  expect(valuesOf(await take(late))).toEqual([6]);
});

test('what is sent again is taken once, and nothing is sent before it is stored', async () => {
  const started = await testBroker();
  const join = joiner(started);
  const events = await (await join()).events('t');
  const kept = new Map();
  let isFull = false;
  // It never forgets, as if the program died each time before it could note the broker's answer.
  const store = {
    load: () => new Map(kept),
    write(changes) {
      if (isFull) throw new Error('no space');
      for (const [key, value] of changes) if (value !== undefined) kept.set(key, value);
    },
    close() {},
  };
  const first = await join({ store });
  await publishAll(first, 't', [1, 2]);
  await first.drain();
  const second = await join({ store });
  await second.assemble({ filter: 'gough' });
  await second.flush();
  expect(second.status).toMatchObject({ sent: 2, services: expect.arrayContaining(['filter.gough']) });
  isFull = true;
  await expect(publishAll(second, 't', [3])).rejects.toThrow('no space');
  await started.publish('t', { v: 'between' });
  isFull = false;
  started.clock.advance(1000);
  expect(valuesOf(await take(events, 4))).toEqual([1, 2, 'between', 3]);
});

test('a broker that says nothing is given up, and tried again', async () => {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {}).resume()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const clock = new ManualClock();
  const join = joiner({ broker: { ports: { native: server.address().port } }, token: 'any', clock });
  const client = await join({ startOffline: true, heartbeat: 1000 });
  await expect.poll(() => sockets.length).toBe(1);
  clock.advance(2000);
  expect(client.connection.reason.message).toContain('does not answer');
  clock.advance(100);
  await expect.poll(() => sockets.length).toBe(2);
  await client.close();
  expect(clock.pending).toBe(0);
  await expect(join({ url: 'http://127.0.0.1' })).rejects.toThrow('must begin with tcp://');
});

test('a subscription is started from the past, which only the broker can do', async () => {
  const started = await testBroker();
  const client = await joiner(started)({ token: started.token });
  await started.publish('placed');
  const matches = await client.subscribe('(placed; paid) [within 1h]', { id: 'pair', from: '1h' });
  await started.publish('paid');
  expect(await take(matches, 1)).toMatchObject([{ events: [{ topic: 'placed' }, { topic: 'paid' }] }]);
  await expect(client.subscribe('a', { at: 'subscriber', from: '1h' })).rejects.toThrow('Only the broker');
});
