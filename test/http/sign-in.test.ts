import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { checkToken, tokenFor } from '../../sdk/api/index.ts';
import { curlCommand, mqttCommand, stompCommand } from '../../renderer/start/client-commands.ts';
import { testBroker } from '../support/broker.ts';
import { findProgram, needs } from '../support/needs.ts';

const login = { name: 'on-call', password: 'made-up password' };

test('a password gives a token, which ends when signed out, unused for a day, or the password changes', async () => {
  const { api, url, clock } = await testBroker();
  await expect(tokenFor(url, login)).rejects.toThrow('There are no accounts');
  await api.call('accounts.put', login);
  await expect(tokenFor(url, { ...login, password: 'other' })).rejects.toThrow('The name or the password is wrong');
  const isKnown = (token) =>
    checkToken(url, token).then(
      () => true,
      () => false,
    );

  const [left, idle, used] = [await tokenFor(url, login), await tokenFor(url, login), await tokenFor(url, login)];
  await api.call('sign-ins.delete', { token: left });
  expect(await Promise.all([left, idle].map(isKnown))).toEqual([false, true]);
  clock.jump(80_000_000);
  await checkToken(url, used);
  clock.jump(80_000_000);
  expect(await Promise.all([idle, used].map(isKnown))).toEqual([false, true]);
  await api.call('accounts.put', { ...login, password: 'a new one' });
  expect(await isKnown(used)).toBe(false);
});

test('each command that the console offers publishes its event, once there are accounts too', async (context) => {
  for (const program of ['curl', 'mosquitto_pub', 'stomp']) needs(context, findProgram(program), program);
  const { api, url, token, broker } = await testBroker();
  await api.call('accounts.put', login);
  const sample = { topic: 'test/hello', body: `{"note": "it's $HOME"}`, contentType: 'application/json' };
  const at = (name) => ({ host: '127.0.0.1', port: broker.ports[name], token });
  const commands = [
    curlCommand(url, token, sample),
    mqttCommand(at('mqtt'), sample),
    stompCommand(at('stomp'), sample),
  ];
  await Promise.all(commands.map((command) => promisify(exec)(command)));
  const arrived = async () =>
    (await api.call('events.list', { topic: sample.topic })).events.map(({ preview }) => preview);
  await expect.poll(arrived).toEqual([sample.body, sample.body, sample.body]);
});
