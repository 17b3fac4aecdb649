import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { Client, Versions } from '@stomp/stompjs';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { jsonLines } from '../cli/tocsin.ts';
import { certificate } from '../support/certificate.ts';
import { needs } from '../support/needs.ts';
import { stompBroker } from './client.ts';

const PYTHON = '/usr/bin/python3';

test.for([
  ['1.0', 'TCP'],
  ['1.1', 'TCP'],
  ['1.2', 'TCP'],
  ['1.2', 'TLS'],
])('stomp.py speaks %s over %s', async ([version, transport], context) => {
  needs(context, spawnSync(PYTHON, ['-c', 'import stomp']).status === 0, 'python3-stomp');
  const tls = transport === 'TLS' ? await certificate(context) : undefined;
  const { broker, queue } = await stompBroker({ tls });
  const args = tls ? [broker.ports.stomps, version, tls.cert] : [broker.ports.stomp, version];
  const { stdout } = await promisify(execFile)(PYTHON, ['test/stomp/client.py', ...args.map(String)]);
  expect(jsonLines(stdout)).toMatchObject([
    { body: '뜨겁다', destination: '/topic/plant.press', subscription: 'hot', note: 'at 10:30' },
    { body: 'committed', destination: '/queue/jobs', persistent: 'true' },
    ...(version === '1.0' ? [] : [{ body: 'committed', redelivered: 'true' }]),
  ]);
  await expect.poll(() => queue('jobs')).toMatchObject({ size: 0, acknowledged: 1 });
});

test.for([
  ['1.0', 'ws'],
  ['1.1', 'ws'],
  ['1.2', 'ws'],
  ['1.2', 'wss'],
])('stompjs speaks %s over %s', async ([version, scheme], context) => {
  const tls = scheme === 'wss' ? await certificate(context) : undefined;
  const { broker, queue, request } = await stompBroker({ tls });
  const url = `${scheme}://127.0.0.1:${broker.ports[tls ? 'stomps' : 'stomp']}/ws`;
  const stompVersions = new Versions([version]);
  const webSocketFactory = () =>
    new WebSocket(url, stompVersions.protocolVersions(), { ca: tls && readFileSync(tls.cert) });
  const client = new Client({ stompVersions, webSocketFactory, reconnectDelay: 0 });
  onTestFinished(() => client.deactivate());
  await new Promise((onConnect) => Object.assign(client, { onConnect }).activate());
  expect(client.connectedVersion).toBe(version);

  const inbox = [];
  const keep = (message) => void inbox.push(message);
  client.subscribe('/topic/plant.*', keep);
  client.subscribe('/queue/jobs', keep, { ack: 'client' });
  // stompjs does not undo the escapes of 1.1.
  const note = version === '1.1' ? 'plain' : 'a:b\\d';
  const bodies = [Uint8Array.of(0, 255, 10), new TextEncoder().encode('温'.repeat(200_000))];
  for (const binaryBody of bodies) client.publish({ destination: '/queue/jobs', binaryBody, headers: { note } });
  await expect.poll(() => inbox.length).toBe(2);
  expect(inbox.map(({ binaryBody, headers }, i) => [Buffer.compare(binaryBody, bodies[i]), headers.note])).toEqual(
    Array(2).fill([0, note]),
  );
  inbox[1].ack();
  await expect.poll(() => queue('jobs')).toMatchObject({ size: 0 });
  await request('POST', '/events/plant/temp', { value: 1 });
  await expect.poll(() => inbox[2]?.body).toBe('{"value":1}');
});

test('events pass between STOMP and MQTT, with their headers', async () => {
  const { login, broker } = await stompBroker();
  const { connectAsync } = await import('mqtt');
  const mqtt = await connectAsync(`mqtt://127.0.0.1:${broker.ports.mqtt}`, { protocolVersion: 5 });
  onTestFinished(() => mqtt.endAsync(true).then());
  const stomp = await login();
  await stomp.subscribe('/topic/up.>', { selector: "site = 'a'" });
  await mqtt.subscribeAsync('down/#');
  const arrived = new Promise((done) =>
    mqtt.once('message', (topic, body, { properties }) => done([topic, `${body}`, properties.userProperties.site])),
  );
  await mqtt.publishAsync('up/1', 'ping', { qos: 1, properties: { userProperties: { site: 'a' } } });
  await stomp.send('/topic/down.1', 'pong', { site: 'b' });
  expect(await stomp.take(1)).toMatchObject([
    { body: 'ping', headers: { destination: '/topic/up.1', persistent: 'true' } },
  ]);
  expect(await arrived).toEqual(['down/1', 'pong', 'b']);
});
