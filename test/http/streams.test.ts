import { expect, test } from 'vitest';
import { DESKTOP_TOPIC } from '../../sdk/internal.ts';
import { serve } from './client.ts';

const EACH = '<subscription><event topic="a"/></subscription>';
const eventIdIn = ({ data }) => JSON.parse(data).events[0].id;

/** Publishes until the protocol counts a slow client. The system's own buffers take some megabytes first. */
async function flood({ api, counter }) {
  const body = 'x'.repeat(100_000);
  for (let sent = 0; sent < 1000 && (await counter('slow_clients')) === 0; sent++) {
    await api.call('events.publish', { topic: 'a', body });
    await new Promise(setImmediate);
  }
  expect(await counter('slow_clients')).toBe(1);
}

test('matches are server-sent events, and Last-Event-ID resumes after the last one seen', async () => {
  const { call, stream } = await serve();
  await call('PUT', '/api/subscriptions/each', EACH);
  const first = await stream('GET', '/api/subscriptions/each/stream');
  await call('POST', '/events/a', '{"id":"a1"}');
  const seen = await first.next();
  expect(seen.id).toBe(JSON.parse(seen.data).id);
  first.leave();

  await call('POST', '/events/a', '{"id":"a2"}');
  const second = await stream('GET', '/api/subscriptions/each/stream', undefined, { 'last-event-id': seen.id });
  await call('POST', '/events/a', '{"id":"a3"}');
  expect([seen, await second.next(), await second.next()].map(eventIdIn)).toEqual(['a1', 'a2', 'a3']);
});

test('a stream that cannot open has its own status, and one that the broker ends says why', async () => {
  const { call, stream } = await serve();
  expect((await call('GET', '/api/subscriptions/each/stream')).status).toBe(404);
  await call('PUT', '/api/subscriptions/each', EACH);
  expect((await call('HEAD', '/api/subscriptions/each/stream')).status).toBe(200);
  const { next } = await stream('GET', '/api/subscriptions/each/stream');
  await call('DELETE', '/api/subscriptions/each');
  expect(await next()).toMatchObject({ event: 'end', data: expect.stringContaining('"detail"') });
  expect(await next()).toBeUndefined();
});

test('a quiet stream gets comments, and its timer goes with its client', async () => {
  const { call, stream, clock } = await serve();
  const { next, comments, leave } = await stream('GET', '/api/stream?topic=a');
  clock.advance(15_000);
  await call('POST', '/events/a', '1');
  await next();
  expect(comments).toContain('keep-alive');
  const timers = clock.pending;
  leave();
  await expect.poll(() => clock.pending).toBeLessThan(timers);
});

test('a publisher’s id cannot add fields to a stream', async () => {
  const { call, stream } = await serve();
  const { next } = await stream('GET', '/api/stream?topic=a');
  const id = 'x\nevent: end\ndata: y';
  await call('POST', '/events/a', JSON.stringify({ id }));
  const { event, data } = await next();
  expect([event, JSON.parse(data).id]).toEqual([undefined, id]);
});

test('a pattern can be watched without being stored', async () => {
  const { call, stream } = await serve();
  const { next } = await stream('POST', '/api/watch', 'a; b');
  for (const topic of 'ab') await call('POST', `/events/${topic}`, `{"id":"${topic}1"}`);
  expect(eventIdIn(await next())).toBe('a1');
});

test('a stream whose client stops reading is ended and counted, after all that it was sent', async () => {
  const tocsin = await serve({ maxBacklogBytes: 500_000 });
  const { next } = await tocsin.stream('GET', '/api/stream?topic=a');
  await flood(tocsin);
  let last = await next();
  while (last.event === undefined) last = await next();
  expect(JSON.parse(last.data)).toMatchObject({ status: 429, detail: expect.stringContaining('behind') });
});

test('the WebSocket carries calls, refusals and streams, such as the desktop channel’s notices', async () => {
  const { socket, call } = await serve();
  const { client } = await socket();
  await expect(client.call('subscriptions.get', { id: 'each' })).rejects.toMatchObject({ status: 404 });
  const text = '<subscription><event topic="a"/><notify mode="push"><send to="desktop"/></notify></subscription>';
  await client.call('subscriptions.put', { id: 'each', text });
  const notices = [];
  const watcher = { item: ({ data }) => notices.push(data), end() {} };
  await client.watch('events.watch', { topic: DESKTOP_TOPIC }, watcher, new AbortController().signal);
  await call('POST', '/events/a', '1');
  await expect.poll(() => notices).toHaveLength(1);
  const { matches } = await client.call('subscriptions.matches', { id: 'each' });
  expect(notices[0]).toMatchObject({ subscription: 'each', match: matches[0].id, title: expect.any(String) });
});

test('text that is no request closes only its own WebSocket', async () => {
  const { socket } = await serve();
  const [bad, good] = [await socket(), await socket()];
  bad.socket.send('hello');
  expect(await bad.closed).toBe(1008);
  expect(await good.client.call('subscriptions.list', {})).toEqual([]);
});

test('a WebSocket whose client stops reading is closed and counted', async () => {
  const tocsin = await serve({ maxBacklogBytes: 500_000 });
  const { socket, client, closed } = await tocsin.socket();
  await client.watch('events.watch', { topic: 'a' }, { item() {}, end() {} }, new AbortController().signal);
  socket.pause();
  await flood(tocsin);
  socket.resume();
  expect(await closed).toBe(1013);
});

test('stopping the protocol over its own WebSocket answers, and then closes it', async () => {
  const { client, closed } = await (await serve()).socket();
  expect((await client.call('services.stop', { id: 'protocol.http', force: true })).state).toBe('stopped');
  expect(await closed).toBe(1001);
});
