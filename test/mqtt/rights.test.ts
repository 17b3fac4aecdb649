import { expect, test } from 'vitest';
import { mqttBroker, persistent } from './clients.ts';

const password = 'a long password';
const as = (username: string, more = {}) => ({ username, password, ...more });

async function withAccounts() {
  const started = await mqttBroker();
  const rights = ['plant/#', '!plant/secret'];
  await started.api.call('accounts.put', { name: 'oven', password, publish: rights, subscribe: rights });
  await started.api.call('accounts.put', { name: 'office', password });
  return started;
}

test('once there are accounts, a client needs a password or a token', async () => {
  const { wire, token } = await withAccounts();
  expect((await wire()).connack.reasonCode).toBe(0x86);
  expect((await wire(as('oven', { password: 'wrong', protocolVersion: 4 }))).connack.returnCode).toBe(4);
  expect((await wire(as('oven'))).connack.reasonCode).toBe(0);
  expect((await wire(as('anyone', { password: token }))).connack.reasonCode).toBe(0);
});

test('rights hold for publishes, filters, wildcards and wills', async () => {
  const { wire, publish } = await withAccounts();
  const oven = await wire(as('oven'));
  expect(await oven.ask({ cmd: 'publish', topic: 'payroll', payload: '', qos: 1, messageId: 1 })).toMatchObject({
    reasonCode: 0x87,
  });
  expect((await oven.subscribe('plant/secret')).granted).toEqual([0x87]);
  expect((await (await wire(as('oven', { protocolVersion: 4 }))).subscribe('payroll')).granted).toEqual([0x80]);
  await oven.subscribe('#');
  for (const topic of ['payroll', 'plant/secret', 'plant/temp']) await publish(topic);
  expect(await oven.rest()).toMatchObject([{ topic: 'plant/temp' }]);
  expect((await wire(as('oven', { will: { topic: 'payroll', payload: 'x' } }))).connack.reasonCode).toBe(0x87);
});

test('a shared subscription passes over a member that may not read the event', async () => {
  const { wire, publish } = await withAccounts();
  const [oven, office] = [await wire(as('oven')), await wire(as('office'))];
  for (const member of [oven, office]) await member.subscribe('$share/all/plant/+');
  for (const value of [1, 2]) await publish('plant/secret', value);
  expect([await oven.texts(), await office.texts()]).toEqual([[], ['1', '2']]);
});

test('events that waited follow a right that was taken away', async () => {
  const { wire, publish, api } = await withAccounts();
  const first = await wire(as('oven', persistent('oven')));
  await first.subscribe('plant/+', { qos: 1 });
  await first.hangUp();
  for (const topic of ['plant/door', 'plant/temp']) await publish(topic);
  await api.call('accounts.put', { name: 'oven', subscribe: ['plant/temp'] });
  expect(await (await wire(as('oven', persistent('oven')))).next()).toMatchObject({ topic: 'plant/temp' });
});

test("one user cannot take another's session, but an admin can clear one that is not in use", async () => {
  const { wire, token } = await withAccounts();
  const owner = await wire(as('oven', persistent('shared')));
  const admin = as('admin', { password: token, clientId: 'shared', clean: true });
  for (const other of [as('office', persistent('shared')), admin])
    expect((await wire(other)).connack.reasonCode).toBe(0x85);
  await owner.hangUp();
  expect((await wire(as('office', persistent('shared')))).connack.reasonCode).toBe(0x85);
  expect((await wire(admin)).connack).toMatchObject({ reasonCode: 0, sessionPresent: false });
});

test("a device's first account replaces its anonymous session", async () => {
  const { wire, api } = await mqttBroker();
  await (await wire(persistent('oven'))).hangUp();
  await api.call('accounts.put', { name: 'oven', password });
  expect((await wire(as('oven', persistent('oven')))).connack).toMatchObject({ reasonCode: 0, sessionPresent: false });
});

test("an account's sessions go with it, but outlast a change of password", async () => {
  const { wire, api } = await withAccounts();
  await (await wire(as('oven', persistent('away')))).hangUp();
  await (await wire(as('office', persistent('other')))).hangUp();
  const here = await wire(as('oven', persistent('here')));
  await api.call('accounts.delete', { name: 'oven' });
  expect(await here.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x98 });
  for (const name of ['oven', 'office']) await api.call('accounts.put', { name, password });
  for (const id of ['away', 'here'])
    expect((await wire(as('oven', persistent(id)))).connack).toMatchObject({ reasonCode: 0, sessionPresent: false });
  expect((await wire(as('office', persistent('other')))).connack.sessionPresent).toBe(true);
});
