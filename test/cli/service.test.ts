/** `tocsin serve` as a system's service: its log, its unit, and its stop. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dial } from '../stomp/client.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { findProgram, needs } from '../support/needs.ts';
import { FREE_PORTS, folderWith, jsonLines, pullAll, serve, shown, start, tocsin } from './tocsin.ts';

test('SIGTERM under load ends every client, and keeps all that was acknowledged', async () => {
  const { call, child, data, ended, ready } = await serve();
  const body = '<subscription><event topic="count/+"/><notify mode="persistent-pull"/></subscription>';
  await call('/api/subscriptions/all', { method: 'PUT', body });
  await call('/api/subscriptions/none', { method: 'PUT', body: body.replace('count', 'none') });
  const mqtt = await connectMqtt(ready);
  const stomp = await dial(ready.ports.stomp);
  stomp.write('CONNECT', { 'accept-version': '1.2', host: 'localhost' });
  await stomp.next();
  // These would wait for ever: a stream, a long poll, a request that is never finished, and silent sockets.
  const stream = await call('/api/subscriptions/all/stream');
  const waiting = [stream.text(), call('/api/subscriptions/none/pull?wait=60', { method: 'POST' })];
  for (const name of ['http', 'mqtt', 'stomp', 'tcp', 'native']) {
    const socket = connect({ port: ready.ports[name], host: '127.0.0.1', allowHalfOpen: true }).resume();
    onTestFinished(() => void socket.destroy());
    if (name === 'http') socket.write('POST /events/a HTTP/1.1\r\nHost: localhost\r\n');
    waiting.push(once(socket, 'end'));
  }
  const settled = Promise.allSettled([...waiting, stomp.closed]);

  const acknowledged = [];
  const gone = new Promise((_, reject) => mqtt.once('close', () => reject(new Error('closed'))));
  const senders = {
    http: async (id) =>
      expect((await call('/events/count/http', { method: 'POST', body: `"${id}"` })).status).toBe(202),
    mqtt: (id) => Promise.race([mqtt.publishAsync('count/mqtt', `"${id}"`, { qos: 1 }), gone]),
  };
  const load = Promise.allSettled(
    Object.entries(senders).flatMap(([name, send]) =>
      [1, 2, 3, 4].map(async (lane) => {
        for (let n = 0; ; n++) await send(`${name}-${lane}-${n}`).then(() => acknowledged.push(`${name}-${lane}-${n}`));
      }),
    ),
  );
  for (const name of Object.keys(senders))
    await expect.poll(() => acknowledged.filter((id) => id.startsWith(name)).length).toBeGreaterThan(20);
  child.kill('SIGTERM');
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
  await Promise.all([load, settled]);

  const kept = (await pullAll((await serve(data)).call, 'all')).map(({ events }) => events[0].data);
  expect(acknowledged.filter((id) => !kept.includes(id))).toEqual([]);
  expect(new Set(kept).size).toBe(kept.length);
});

test('with --log-format json, each line has its time, level, service and message, and none the token', async () => {
  const data = temporaryFolder();
  const library = folderWith({
    'package.json': '{"name":"loud","version":"1.0.0","type":"module","tocsin":{"main":"index.js"}}',
    'index.js': `import { defineService } from 'tocsin/sdk';
      const manifest = { kind: 'collector', name: 'loud', version: '1.0.0', summary: 'Logs', runtimes: ['node'] };
      export default [defineService({ manifest, start: ({ log }) => void log.warn('Two\\n"lines"') })];`,
  });
  const config = join(folderWith({ 'a.xml': `<tocsin><library path="${library}"/></tocsin>` }), 'a.xml');
  const args = [...shown('admin', 'serve --log-format'), ...FREE_PORTS, '--data', data];
  const { child, output, ended } = start([...args, '--config', config]);
  await expect.poll(() => output.stderr).toContain('is running');
  const second = await tocsin(args);
  expect(jsonLines(second.stderr)).toMatchObject([
    { level: 'error', message: expect.stringMatching(/another Tocsin/) },
  ]);
  child.kill();
  const { stdout, stderr } = await ended;
  const lines = jsonLines(stderr);
  for (const line of lines) expect(Object.keys(line)).toEqual(['time', 'level', 'service', 'message']);
  expect(lines).toContainEqual({
    ...{ level: 'warn', service: 'collector.loud', message: 'Two\n"lines"' },
    time: expect.stringMatching(/^\d{4}-.*T.*Z$/),
  });
  expect(lines.at(-1)).toMatchObject({ level: 'info', service: 'broker', message: 'Stopped.' });
  expect(stdout + stderr).not.toContain(readFileSync(join(data, 'token'), 'utf8').trim());
});

test.runIf(process.platform === 'linux')('in the journal, lines have priorities, and the token stays out', async () => {
  const data = temporaryFolder();
  const file = join(temporaryFolder(), 'journal');
  const journal = openSync(file, 'a');
  onTestFinished(() => closeSync(journal));
  const { dev, ino } = fstatSync(journal, { bigint: true });
  const env = { JOURNAL_STREAM: `${dev}:${ino}` };
  const args = ['serve', ...FREE_PORTS, '--data', data];
  const run = () => spawn(process.execPath, ['dist/cli.cjs', ...args], { env, stdio: ['ignore', journal, journal] });
  const first = run();
  onTestFinished(() => void first.kill());
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('is running');
  await once(run(), 'exit');
  // The variable is inherited by programs whose output goes elsewhere.
  expect((await tocsin(args, { env })).stderr).toMatch(/^The data folder/);
  first.kill();
  await once(first, 'exit');
  expect(readFileSync(file, 'utf8')).toMatch(
    /^<6>info: Tocsin \S+ is running.*\n<3>error: .*another Tocsin.*\n<6>info: Stopping.\n<6>info: Stopped.\n$/,
  );
  expect(readFileSync(file, 'utf8')).not.toContain(readFileSync(join(data, 'token'), 'utf8').trim());
});

test.runIf(process.platform === 'linux')('systemd finds no fault in the unit, and little exposure', (context) => {
  needs(context, findProgram('systemd-analyze'), 'systemd-analyze');
  const analyze = (...args) =>
    spawnSync('systemd-analyze', [...args, 'packaging/tocsin.service'], { encoding: 'utf8' });
  // An unknown setting is only a remark, with status 0.
  expect(analyze('verify')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('tocsin.service') });
  expect(analyze('security', '--offline=true', '--threshold=25').status).toBe(0);
});
