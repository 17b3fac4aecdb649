import { describe, expect, test } from 'vitest';
import { mqttBroker, persistent } from './clients.ts';

const FILTER = '$share/workers/jobs';
const numbers = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => String(from + i));

async function workers(settings = {}, options = {}) {
  const started = await mqttBroker(settings, options);
  const writer = await started.client();
  return {
    ...started,
    send: (bodies: string[], qos = 1) => Promise.all(bodies.map((body) => writer.publishAsync('jobs', body, { qos }))),
    /** One that acknowledges. */
    async worker(connect = {}, qos = 1) {
      const client = await started.client(connect);
      await client.subscribeAsync(FILTER, { qos });
      return client;
    },
    /** One that answers nothing by itself. */
    async idler(connect = {}, qos = 1) {
      const wire = await started.wire(connect);
      await wire.subscribe(FILTER, { qos });
      return wire;
    },
    queues: () => started.api.call('queues.list', {}),
  };
}

describe.for([
  ['clean', {}],
  ['persistent', persistent('idler')],
])('a member with a %s session', ([, session]) => {
  const narrow = { ...session, properties: { ...session.properties, receiveMaximum: 5 } };

  test('that drops leaves what it has not acknowledged to another, in order', async () => {
    const { idler, worker, send } = await workers();
    const [gone, other] = [await idler(session), await worker()];
    await send(numbers(0, 100));
    await expect.poll(() => other.inbox.length).toBe(50);
    const [first, refused, ...owed] = await gone.rest();
    gone.send({ cmd: 'puback', messageId: first.messageId });
    gone.send({ cmd: 'puback', messageId: refused.messageId, reasonCode: 0x80 });
    await gone.hangUp();
    await expect.poll(() => other.texts().slice(50)).toEqual(owed.map(({ text }) => text));
    expect(owed).toHaveLength(48);
  });

  test('has nothing waiting for it alone, and what it gives back goes first', async () => {
    const { idler, send, wire } = await workers();
    const gone = await idler(narrow);
    await send(numbers(0, 20));
    const late = await wire({ properties: { receiveMaximum: 1 } });
    await late.subscribe(FILTER, { qos: 1 });
    let packet = await late.next();
    await gone.hangUp();
    const got = [packet.text];
    while (got.length < 20) got.push((packet = await late.ask({ cmd: 'puback', messageId: packet.messageId })).text);
    expect(got).toEqual(['5', ...numbers(0, 5), ...numbers(6, 20)]);
  });

  test('that unsubscribes may finish what it has, and the rest goes to another', async () => {
    const { idler, worker, send } = await workers();
    const leaver = await idler(narrow);
    await send(numbers(0, 10));
    const [first] = await leaver.rest();
    const other = await worker();
    await leaver.ask({ cmd: 'unsubscribe', messageId: 9, unsubscriptions: [FILTER] });
    leaver.send({ cmd: 'puback', messageId: first.messageId });
    await send(['10']);
    await other.gets(...numbers(5, 11));
    expect(await leaver.rest()).toEqual([]);
    await leaver.hangUp();
    await other.gets(...numbers(5, 11), ...numbers(1, 5));
  });

  test('keeps the QoS 2 events that it was sent, and no others', async () => {
    const { idler, worker, send, wire } = await workers();
    const gone = await idler(narrow, 2);
    await send(numbers(0, 10), 2);
    for (const text of numbers(0, 5)) expect(await gone.next()).toMatchObject({ text, qos: 2 });
    const other = await worker({}, 2);
    await gone.hangUp();
    await send(['10'], 2);
    await other.gets(...numbers(5, 11));
    const back = await wire(session);
    expect(await back.texts()).toEqual(back.connack.sessionPresent ? numbers(0, 5) : []);
  });
});

test('with no member online, events wait through a restart and an expiry for whoever comes first', async () => {
  const first = await workers();
  const [brief, lasting] = [
    await first.idler(persistent('brief', { sessionExpiryInterval: 5 })),
    await first.idler(persistent('lasting')),
  ];
  await first.send(numbers(0, 4));
  for (const member of [brief, lasting]) await member.hangUp();
  await first.send(numbers(4, 3000));
  await first.broker.stop();

  const { worker, clock, queues } = await workers({}, { dataDir: first.dataDir });
  clock.advance(10_000);
  await (await worker()).gets(...numbers(0, 3000));
  await expect.poll(async () => (await queues()).find(({ kind }) => kind === 'mqtt-share').size).toBe(0);
});

test('order holds when a persistent member joins those that are behind', async () => {
  const { idler, worker, send } = await workers({ maxBacklogEvents: 10 });
  await idler({ properties: { receiveMaximum: 1 } });
  await send(numbers(0, 50));
  await (await idler(persistent('away', { receiveMaximum: 1 }))).hangUp();
  await send(numbers(50, 100));
  await (await worker()).gets(...numbers(1, 100));
});

test('what waits ends with the last member, and is counted', async () => {
  const { idler, send, metrics, queues } = await workers();
  const only = await idler({ properties: { receiveMaximum: 2 } });
  await send(numbers(0, 7));
  await only.hangUp();
  expect(await metrics()).toContain('slow_client_drops_total 7');
  expect(await queues()).toEqual([]);
});

test('a queue whose persistent members have left does not outlast the run', async () => {
  const first = await workers();
  const [leaver] = [await first.idler(persistent('leaver')), await first.idler()];
  await first.send(numbers(0, 4));
  await leaver.rest();
  await leaver.ask({ cmd: 'unsubscribe', messageId: 9, unsubscriptions: [FILTER] });
  await first.broker.stop();
  const { queues } = await workers({}, { dataDir: first.dataDir });
  expect((await queues()).filter(({ kind }) => kind === 'mqtt-share')).toEqual([]);
});

test('events that only an absent member may read go to no other, and hold up none', async () => {
  const { api, wire, client, token } = await mqttBroker();
  const password = 'a long password';
  for (const name of ['a', 'b']) await api.call('accounts.put', { name, password, subscribe: [`jobs/${name}`] });
  const away = await wire({ ...persistent('away'), username: 'a', password });
  await away.subscribe('$share/workers/jobs/+', { qos: 1 });
  await away.hangUp();
  const [other, writer] = [await client({ username: 'b', password }), await client({ username: 'x', password: token })];
  await other.subscribeAsync('$share/workers/jobs/+', { qos: 1 });
  await Promise.all(numbers(0, 1500).map((body) => writer.publishAsync('jobs/a', body, { qos: 1 })));
  await writer.publishAsync('jobs/b', 'own', { qos: 1 });
  await other.gets('own');
  await (await client({ ...persistent('away'), username: 'a', password })).gets(...numbers(0, 1500));
});
