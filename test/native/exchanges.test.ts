import { expect, test } from 'vitest';
import { InputError, defineService } from '../../sdk/internal.ts';
import counter from '../../examples/plugins/counter/index.js';
import { loaderOf, quiet } from '../support/broker.ts';
import { nativeBroker, refusal } from './client.ts';

const door = (after = '') => `<exchange name="door" ${after}>
  <message name="knock" direction="in" answer="opened"/>
  <message name="leave" direction="in"/>
  <message name="opened" direction="out"><field name="by" type="string"/></message>
  <sequence><repeat><step message="knock"/><step message="leave"/></repeat></sequence>
</exchange>`;

/** A signed-in client, and a service that registers whatever the test tells it to. */
async function withService() {
  let interaction;
  const factory = defineService({
    manifest: { kind: 'protocol', name: 'door', version: '1.0.0', summary: 'A door', runtimes: ['node'] },
    start: ({ broker }) => (({ interaction } = broker), { ports: {} }),
  });
  const running = await nativeBroker({ loaders: [quiet, loaderOf(factory)] });
  const offer = (knock, description = door()) => interaction.register({ description, handlers: { knock, leave() {} } });
  return { ...running, offer, interaction, client: await running.signIn() };
}

test('the example is added, used and removed under a connected client', async () => {
  const stopped = counter.map((factory) => ({ ...factory, manifest: { ...factory.manifest, startsStopped: true } }));
  const { signIn, api } = await nativeBroker({ loaders: [quiet, loaderOf(...stopped)] });
  const [client, other] = [await signIn('ws'), await signIn()];
  const id = 'protocol.counter';
  await other.call('subscribe', { name: 's', topic: 'totals' });
  expect((await client.ask('counter-open')).status).toBe(404);

  await api.call('services.start', { id });
  expect(await client.ask('counter-add', { amount: 1 })).toMatchObject({
    detail: 'counter-add is out of sequence in the exchange counter. Expected counter-open.',
  });
  await client.call('counter-open', { start: 2n ** 62n });
  await other.call('counter-open');
  await client.call('counter-add', { amount: 1 });
  expect(await client.ask('counter-add', { amount: 2n ** 62n })).toEqual(refusal(400, 'would not fit'));
  expect(await client.ask('counter-add', { amount: 2n ** 63n })).toEqual(refusal(400, 'number of 64 bits'));
  expect((await client.ask('counter-open')).expected).toEqual(['counter-add', 'counter-close', 'counter-read']);
  expect((await other.call('counter-read')).total).toBe(0);
  expect((await client.ask('counter-close', { topic: '#' })).status).toBe(400);
  const total = 2n ** 62n + 1n;
  expect(await client.ask('counter-close', { topic: 'totals' })).toEqual({ type: 'counter-total', total });
  expect((await other.next()).data).toEqual({ total });

  await api.call('services.stop', { id });
  expect((await other.ask('counter-read')).status).toBe(404);
  await api.call('services.start', { id });
  expect((await other.ask('counter-read')).expected).toEqual(['counter-open']);
});

test.each([
  ['throws', () => null.field, 'Cannot read'],
  ['rejects', () => Promise.reject(new Error('Stuck')), 'Stuck'],
  ['answers wrongly', () => ({ by: 1 }), 'The field by of opened'],
  ['sends what it has not described', (_fields, conversation) => conversation.send('event'), 'no outgoing message'],
])('a handler that %s fails only its own service', async (_what, knock, error) => {
  const { client, offer, service } = await withService();
  offer(knock);
  await client.ask('knock');
  await expect
    .poll(() => service('protocol.door'))
    .toMatchObject({ state: 'failed', error: expect.stringContaining(error) });
  expect((await client.ask('knock')).status).toBe(404);
  expect(await client.ask('publish', { topic: 'a' })).toEqual({ type: 'ok' });
});

test('what follows a slow step waits for it, and finds the exchange unmoved if it was refused', async () => {
  const { client, offer } = await withService();
  const knocks = [];
  offer(() => new Promise((resolve, reject) => knocks.push({ resolve, reject })));
  for (const [id, type] of ['knock', 'leave', 'knock', 'leave'].entries()) client.send(type, { id });
  await expect.poll(() => knocks.length).toBe(1);
  knocks[0].reject(new InputError('Not now.'));
  await expect.poll(() => knocks.length).toBe(2);
  knocks[1].resolve();
  await expect
    .poll(() => client.messages.map(({ type, status }) => status ?? type))
    .toEqual([400, 409, 'opened', 'ok']);
});

test('a request is refused if its service stops before it answers', async () => {
  const { client, offer, api } = await withService();
  let answer;
  await new Promise((knocked) => {
    offer(() => (knocked(), new Promise(() => {})));
    answer = client.ask('knock');
  });
  await api.call('services.stop', { id: 'protocol.door' });
  expect(await answer).toEqual(refusal(503, 'withdrawn'));
  expect((await client.ask('describe')).type).toBe('described');
});

test('a replacement holds at once, and what a conversation owns goes with it or with its connection', async () => {
  const { client, offer } = await withService();
  const disposed = [];
  const version = (by) => (_fields, conversation) => {
    conversation.own({ dispose: () => disposed.push(by) });
    conversation.send('opened', { by: conversation.principal.name });
    return { by };
  };
  offer(version('old'));
  expect((await client.call('knock')).by).toBe('old');
  expect(await client.next()).toEqual({ type: 'opened', by: 'admin' });
  const newer = offer(version('new'));
  expect(disposed).toEqual(['old']);
  expect((await client.call('knock')).by).toBe('new');
  newer.dispose();
  expect((await client.call('knock')).by).toBe('old');
  client.leave();
  await expect.poll(() => disposed).toEqual(['old', 'new', 'old']);
});

test('there is no session before the connection has signed in', async () => {
  const { open, offer } = await withService();
  offer((_fields, { session }) => session.publish({ topic: 'a' }));
  expect(await (await open()).ask('knock')).toEqual(refusal(401, 'has not signed in'));
});

test('an exchange is closed while the one that it comes after is gone', async () => {
  const { client, offer, interaction } = await withService();
  const description = `<exchange name="hall"><message name="enter" direction="in"/>
    <sequence><step message="enter"/></sequence></exchange>`;
  const hall = interaction.register({ description, handlers: { enter() {} } });
  offer(() => {}, door('after="hall"'));
  expect((await client.ask('knock')).expected).toEqual(['enter']);
  await client.call('enter');
  await client.call('knock');
  hall.dispose();
  expect(await client.ask('leave')).toEqual(refusal(503, 'hall, which is not on offer'));
});

test('work that is put off runs at the first look at the exchanges, and at once after that', async () => {
  let interaction;
  const ran = [];
  const factory = defineService({
    manifest: { kind: 'protocol', name: 'door', version: '1.0.0', summary: 'A door', runtimes: ['node'] },
    start: ({ broker }) => (({ interaction } = broker), { ports: {} }),
  });
  const { api } = await nativeBroker({ loaders: [quiet, loaderOf(factory)] });
  interaction.whenNeeded(() => ran.push('early'));
  interaction.whenNeeded(() => interaction.register({ description: '<exchange/>', handlers: {} }));
  expect(ran).toEqual([]);
  expect(interaction.offered().map(({ name }) => name)).toContain('authenticate');
  interaction.whenNeeded(() => ran.push('late'));
  expect(ran).toEqual(['early', 'late']);
  const door = async () => (await api.call('services.list', {})).find(({ id }) => id === 'protocol.door');
  await expect.poll(door).toMatchObject({ state: 'failed' });
});
