import { expect, test } from 'vitest';
import { START } from '../support/broker.ts';
import { bodies, frameText, stompBroker } from './client.ts';

async function filled(names, headers = {}, options = {}) {
  const running = await stompBroker({}, options);
  const sender = await running.login();
  for (const name of names) await sender.send('/queue/jobs', name, headers);
  return { ...running, sender, size: async () => (await running.queue('jobs')).size };
}

test('consumers take turns, and each message goes to one', async () => {
  const { login, sender } = await filled([]);
  const consumers = [await login(), await login()];
  for (const consumer of consumers) await consumer.subscribe('/queue/jobs');
  for (const name of 'abcd') await sender.send('/queue/jobs', name, { persistent: true });
  expect([bodies(await consumers[0].rest()), bodies(await consumers[1].rest())]).toEqual([
    ['a', 'c'],
    ['b', 'd'],
  ]);
});

test('higher priorities go first, and what has expired never does', async () => {
  const { sender, clock } = await filled(['usual']);
  await sender.send('/queue/jobs', 'stale', { priority: 9, expires: START + 10 });
  await sender.send('/queue/jobs', 'urgent', { priority: 8, expires: 0 });
  clock.advance(10);
  await sender.subscribe('/queue/jobs');
  expect(bodies(await sender.rest())).toEqual(['urgent', 'usual']);
});

const ACK_FORMS = {
  '1.0': ({ headers }) => ({ 'message-id': headers['message-id'] }),
  '1.1': ({ headers }) => ({ 'message-id': headers['message-id'], subscription: headers.subscription }),
  '1.2': ({ headers }) => ({ id: headers.ack }),
};

test.for(
  Object.keys(ACK_FORMS).flatMap((version) => [
    [version, 'client', 'c'],
    [version, 'client-individual', 'ac'],
  ]),
)('in %s with ack:%s, what was not acknowledged comes again', async ([version, ack, left]) => {
  const { login, sender } = await filled('abc', { persistent: true });
  const consumer = await login({ 'accept-version': version });
  await consumer.subscribe('/queue/jobs', { ack });
  const messages = await consumer.take(3);
  expect(messages[0].headers.redelivered).toBeUndefined();
  await consumer.call('ACK', ACK_FORMS[version](messages[1]));
  await consumer.call('DISCONNECT');
  await sender.subscribe('/queue/jobs');
  expect(await sender.rest()).toMatchObject([...left].map((body) => ({ body, headers: { redelivered: 'true' } })));
});

test.for(['activemq.prefetchSize', 'prefetch-count'])('%s bounds what is out with a consumer', async (header) => {
  const { sender } = await filled('abcd');
  await sender.subscribe('/queue/jobs', { ack: 'client-individual', [header]: 2 });
  const first = await sender.rest();
  await sender.call('ACK', { id: first[1].headers.ack });
  expect([bodies(first), bodies(await sender.rest())]).toEqual([['a', 'b'], ['c']]);
});

test('a message that is refused again and again goes to the dead-letter queue', async () => {
  const { sender } = await filled(['poison'], {}, { limits: { maxDeliveries: 3 } });
  await sender.subscribe('/queue/jobs', { ack: 'client' });
  for (let i = 0; i < 3; i++) await sender.call('NACK', { id: (await sender.take(1))[0].headers.ack });
  await sender.subscribe('/queue/DLQ.jobs', { id: 'dead' });
  expect(await sender.rest()).toMatchObject([
    { body: 'poison', headers: { subscription: 'dead', 'dead-letter-from': 'jobs' } },
  ]);
});

test('a consumer that vanishes counts against its oldest message alone, and one that says goodbye against none', async () => {
  const { login, queue, size } = await filled('abc', {}, { limits: { maxDeliveries: 1 } });
  const [polite, crashing] = [await login(), await login()];
  await polite.subscribe('/queue/jobs', { ack: 'client' });
  await polite.call('DISCONNECT');
  await crashing.subscribe('/queue/jobs', { ack: 'client' });
  expect(bodies(await crashing.rest())).toEqual(['a', 'b', 'c']);
  crashing.socket.destroy();
  await expect.poll(() => queue('DLQ/jobs')).toMatchObject({ size: 1 });
  expect(await size()).toBe(2);
});

test('an ACK that crosses UNSUBSCRIBE is let pass, but gets no receipt', async () => {
  const { sender, size } = await filled('a');
  await sender.subscribe('/queue/jobs', { ack: 'client' });
  const id = (await sender.take(1))[0].headers.ack;
  await sender.call('UNSUBSCRIBE', { id: 's' });
  sender.write('ACK', { id });
  expect(await sender.rest()).toEqual([]);
  sender.write('ACK', { id, receipt: 'late' });
  expect((await sender.error()).headers['receipt-id']).toBe('late');
  expect(await size()).toBe(1);
});

test('receipts keep their order, and an ERROR follows those that are due', async () => {
  const { sender } = await filled([]);
  const send = (receipt, headers) => frameText('SEND', { destination: '/queue/jobs', receipt, ...headers });
  sender.socket.write(send(1, { persistent: true }) + send(2, {}) + send(3, { priority: 10 }) + send(4, {}));
  const replies = [await sender.next(), await sender.next(), await sender.next()];
  expect(replies.map(({ command, headers }) => command + headers['receipt-id'])).toEqual([
    'RECEIPT1',
    'RECEIPT2',
    'ERROR3',
  ]);
  await expect(sender.next()).rejects.toThrow('Closed after []');
});

test('a full queue answers with an ERROR, not a receipt', async () => {
  const { sender } = await filled('ab', {}, { limits: { maxQueueEvents: 2 } });
  await expect(sender.send('/queue/jobs', 'c')).rejects.toThrow(/"jobs\\" is full/);
});

test('a sender that outruns the disk is held back, and loses nothing', async () => {
  const { sender, size } = await filled([]);
  sender.socket.write(frameText('SEND', { destination: '/queue/jobs', persistent: true }, 'x').repeat(25_000));
  await sender.call('DISCONNECT');
  expect(await size()).toBe(25_000);
});

test('a transaction takes effect at COMMIT, and never after ABORT or a lost connection', async () => {
  const { login, sender } = await filled([]);
  const watcher = await login();
  await watcher.subscribe('/queue/jobs');
  await watcher.subscribe('/topic/t', { id: 't' });
  for (const transaction of ['kept', 'aborted', 'lost']) {
    await sender.call('BEGIN', { transaction });
    for (const destination of ['/topic/t', '/queue/jobs']) await sender.send(destination, transaction, { transaction });
  }
  expect(await watcher.rest()).toEqual([]);
  await sender.call('ABORT', { transaction: 'aborted' });
  await sender.call('COMMIT', { transaction: 'kept' });
  await sender.call('DISCONNECT');
  expect(bodies(await watcher.rest())).toEqual(['kept', 'kept']);
});

test('an ACK in a transaction makes room at once, and is undone by ABORT', async () => {
  const { sender, size } = await filled('abc', { persistent: true });
  await sender.subscribe('/queue/jobs', { ack: 'client', 'prefetch-count': 1 });
  await sender.call('BEGIN', { transaction: 1 });
  await sender.call('ACK', { id: (await sender.take(1))[0].headers.ack, transaction: 1 });
  const [second] = await sender.take(1);
  await sender.call('ABORT', { transaction: 1 });
  await sender.call('BEGIN', { transaction: 2 });
  await sender.call('ACK', { id: second.headers.ack, transaction: 2 });
  expect(await size()).toBe(3);
  await sender.call('COMMIT', { transaction: 2 });
  expect(await size()).toBe(1);
});

test.for([
  ['one of its events is wrong', [{ priority: 10 }], /priority is 10/],
  ['its events do not all fit the queue', [{}, {}], /is full/],
])('none of a transaction is applied if %s', async ([, others, message]) => {
  const { sender, size } = await filled('a', {}, { limits: { maxQueueEvents: 3 } });
  await sender.call('BEGIN', { transaction: 1 });
  for (const headers of [{}, ...others]) await sender.send('/queue/jobs', 'b', { ...headers, transaction: 1 });
  await expect(sender.call('COMMIT', { transaction: 1 })).rejects.toThrow(message);
  expect(await size()).toBe(1);
});

test.for([{ maxTransactionFrames: 3 }, { maxTransactionBytes: 1000 }])(
  'transactions are bounded by %o',
  async (settings) => {
    const client = await (await stompBroker(settings)).login();
    const send = () => client.send('/queue/jobs', 'x'.repeat(300), { transaction: 1 });
    for (const last of [
      () => client.call('COMMIT', { transaction: 1 }),
      () => expect(send()).rejects.toThrow(/Commit sooner/),
    ]) {
      await client.call('BEGIN', { transaction: 1 });
      await send();
      await send();
      await last();
    }
  },
);

test('a selector reads lookup tables on a queue, and for last values', async () => {
  const { login, api } = await stompBroker();
  await api.call('tables.import', { name: 'staff', text: 'name,team\na,red\nb,blue' });
  const client = await login();
  const selector = "lookup('staff', value, 'team') = 'blue'";
  for (const name of 'ab') for (const to of ['/queue/q', `/topic/t.${name}`]) await client.send(to, name);
  await client.subscribe('/queue/q', { selector });
  await client.subscribe('/topic/t.*', { id: 't', selector, 'last-value': true });
  expect(bodies(await client.rest())).toEqual(['b', 'b']);
});

test('a client that asks to browse is refused, and takes nothing', async () => {
  const { login, queue } = await stompBroker();
  const client = await login();
  await client.send('/queue/q', 'kept');
  client.write('SUBSCRIBE', { id: 's', destination: '/queue/q', browser: true });
  expect((await client.error()).body).toMatch('GET /api/queues/events');
  expect(await queue('q')).toMatchObject({ size: 1 });
});
