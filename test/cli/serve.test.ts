import { chmodSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/folder.ts';
import { FREE_PORTS, expectRefusal, folderWith, jsonLines, serve, start, tocsin } from './tocsin.ts';

async function tail(args) {
  const following = start(['tail', ...args]);
  await expect.poll(() => following.output.stderr).toContain('Following');
  return following;
}

test.for(['SIGINT', 'SIGTERM'])('serve says when it is ready, and stops cleanly on %s', async (signal) => {
  const { ready, child, call, ended, data } = await serve();
  expect(ready).toMatchObject({ ready: true, pid: child.pid });
  expect((await call('/api/services')).status).toBe(200);
  const follower = await tail(['none', '--data', data]);
  child.kill(signal);
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
  expect((await follower.ended).status).toBe(1);
  expectRefusal(await tocsin(['publish', 'A', '1', '--data', data]), 1, /No broker is running/);
});

test('each mistake gets one message, and the broker keeps running', async () => {
  const { ready, data, url, call } = await serve();
  const mistakes = [
    [
      ['serve', ...FREE_PORTS, '--http', `${ready.ports.http}`, '--data', temporaryFolder()],
      1,
      new RegExp(`${ready.ports.http}.* in use`),
    ],
    [['serve', ...FREE_PORTS], 1, /data folder/],
    [['tail', '<seq><event topic="A"/>'], 1, /^pattern:1:\d+: /],
    [['tail', '<sequence><event>A</event><event>B</event></sequence>'], 1, /^pattern:1:2: .*Did you mean <seq>/],
    [['tail', 'A', '--when', 'value >'], 1, /when|condition/],
    [['tail', '--subscription', 'gone'], 1, /gone/],
    [['publish', 'gone.csv'], 1, /no such file/],
    [['publish', 'A', '{"value":'], 1, /JSON/],
    [['publish', 'A/#', '1'], 2, /only a filter may/],
    [['publish', 'A', '1', '--token', 'wrong'], 1, /token/],
    [['publish', 'A', '1', '--url', url.replace('127.0.0.1', 'localhost')], 2, /needs a token/],
  ];
  for (const [args, status, message] of mistakes) {
    expectRefusal(await tocsin(args, { env: { TOCSIN_DATA: data } }), status, message);
  }
  expect((await call('/healthz')).status).toBe(200);
});

test('tail follows a topic, and publish sends from arguments, stdin and files', async () => {
  const { data, url, ready } = await serve();
  const follower = await tail(['plant/#', '--when', 'value > 90', '--count', '4', '--data', data]);
  const env = { TOCSIN_URL: url, TOCSIN_TOKEN: ready.token, TOCSIN_DATA: temporaryFolder() };
  const first = await tocsin(['publish', 'plant/a b', '{"value": 9007199254740993}'], { env });
  await tocsin(['publish', 'plant/b', '--url', `${url}/#token=${ready.token}`], { input: '91\n' });
  const files = await tocsin(['publish', 'test/fixtures/plant.csv'], { env });
  expect(files).toEqual({ status: 0, stdout: '', stderr: '3 events published.\n' });
  const { status, stdout } = await follower.ended;
  expect(status).toBe(0);
  expect(stdout).toContain('9007199254740993');
  expect(jsonLines(stdout)).toMatchObject([
    { id: first.stdout.trim(), topic: 'plant/a b' },
    { topic: 'plant/b', data: 91 },
    {
      id: 'e1',
      topic: 'plant/temp',
      time: '2026-01-05T10:00:00.000Z',
      data: { value: '97.5', time: '2026-01-05T10:00:00' },
    },
    { id: 'e3', topic: 'plant/door' },
  ]);
});

test('tail follows a pattern and a stored subscription, while publish sends from an open pipe', async () => {
  const { data, call } = await serve();
  expect((await call('/api/subscriptions/pair', { method: 'PUT', body: 'A; B' })).status).toBe(201);
  const followers = [
    await tail(['A; B', '--count', '1', '--data', data]),
    await tail(['--subscription', 'pair', '--count', '1', '--data', data]),
  ];
  start(['publish', '-', '--data', data]).child.stdin.write('{"topic":"A","id":"a"}\n{"topic":"B","id":"b"}\n');
  for (const { ended } of followers)
    expect(jsonLines((await ended).stdout)).toMatchObject([{ events: [{ id: 'a' }, { id: 'b' }] }]);
});

/** A script in place of Electron, to see how it is called. */
function standIn(script) {
  const folder = folderWith({ electron: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, 'electron'), 0o755);
  return folder;
}

test.runIf(process.platform === 'linux')('tocsin hands its flags to Electron', async () => {
  const settings = ['--set=limits.maxKeys=5', '--set=protocol.mqtt.host=::1'];
  const cwd = standIn('printf "%s\\n" "$@" > called');
  const { status } = await tocsin(['--data', 'my data', '--http', '0', '--mqtt', '0', ...settings], {
    cwd,
    env: { DISPLAY: ':0', ELECTRON_OVERRIDE_DIST_PATH: cwd },
  });
  const sandbox = process.getuid() === 0 ? ['--no-sandbox'] : [];
  expect(status).toBe(0);
  expect(readFileSync(join(cwd, 'called'), 'utf8').trim().split('\n')).toEqual([
    resolve('.'),
    `--data=${cwd}/my data`,
    '--http=0',
    '--mqtt=0',
    ...settings,
    ...sandbox,
  ]);
});

test.runIf(process.platform === 'linux').for([
  ['There is no display', () => ({})],
  ['There is no Electron', () => ({ DISPLAY: ':0', ELECTRON_OVERRIDE_DIST_PATH: temporaryFolder() })],
  ['Electron could not open a window', () => ({ DISPLAY: ':0', ELECTRON_OVERRIDE_DIST_PATH: standIn('exit 127') })],
])('%s, so tocsin serves the console', async ([reason, env]) => {
  const { output } = start(['--data', temporaryFolder(), ...FREE_PORTS], { env: env() });
  await expect.poll(() => output.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=\S+\n$/);
  expect(output.stderr.split('\n')[0]).toContain(reason);
  const [url, token] = output.stdout.trim().split('#token=');
  expect((await fetch(`${url}api/broker`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
});
