import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { certificate } from '../support/certificate.ts';
import { findProgram, needs } from '../support/needs.ts';
import { connectClient, mqttBroker } from './clients.ts';

const run = promisify(execFile);

describe.each([3, 4, 5] as const)('MQTT.js at protocol level %i', (protocolVersion) => {
  test.for(['mqtt', 'ws', 'mqtts', 'wss'])('exchanges each QoS over %s', async (scheme, context) => {
    const tls = ['mqtts', 'wss'].includes(scheme) ? await certificate(context) : undefined;
    const { broker } = await mqttBroker({ tls });
    const url = `${scheme}://127.0.0.1:${broker.ports[tls ? 'mqtts' : 'mqtt']}/mqtt`;
    const protocolId = protocolVersion === 3 ? 'MQIsdp' : 'MQTT';
    const options = { protocolVersion, protocolId, ca: tls && readFileSync(tls.cert) } as const;
    const [reader, writer] = [await connectClient(url, options), await connectClient(url, options)];
    await reader.subscribeAsync('plant/+/温度', { qos: 2 });
    const bodies = [Buffer.from([0, 255, 128]), Buffer.alloc(0), Buffer.alloc(700_000, 'large')];
    for (const qos of [0, 1, 2] as const) await writer.publishAsync('plant/4/温度', bodies[qos], { qos });
    await expect
      .poll(() => reader.inbox.map(({ topic, qos, payload }) => [topic, qos, bodies[qos].equals(payload)]))
      .toEqual([0, 1, 2].map((qos) => ['plant/4/温度', qos, true]));
  });
});

test.for(['mqttv31', 'mqttv311', 'mqttv5'])("Mosquitto's clients exchange events in %s", async (version, context) => {
  needs(context, findProgram('mosquitto_pub'), 'mosquitto-clients');
  const { port } = await mqttBroker();
  const common = ['-h', '127.0.0.1', '-p', `${port}`, '-V', version, '-q', '2'];
  const session = [...common, '-c', '-i', 'reader', '-t', 'plant/#'];
  await run('mosquitto_sub', [...session, '-E']);
  await run('mosquitto_pub', [...common, '-t', 'plant/temp', '-m', '97.5']);
  await run('mosquitto_pub', [...common, '-t', 'state', '-m', 'on', '-r']);
  expect((await run('mosquitto_sub', [...session, '-v', '-C', '1'])).stdout).toBe('plant/temp 97.5\n');
  expect((await run('mosquitto_sub', [...common, '-t', 'state', '-C', '1', '-F', '%r %p'])).stdout).toBe('1 on\n');
});

test('an event from HTTP reaches MQTT with its type, priority and expiry', async () => {
  const { client, request } = await mqttBroker();
  const reader = await client();
  await reader.subscribeAsync('plant/#', { qos: 1 });
  await request('POST', '/events/plant/temp?priority=8&ttl=90s', { value: 97.5 });
  await reader.gets('{"value":97.5}');
  expect(reader.inbox[0]).toMatchObject({
    qos: 1,
    properties: { contentType: 'application/json', messageExpiryInterval: 90, userProperties: { priority: '8' } },
  });
});

test('events from MQTT complete a pattern, whose match reaches both HTTP and MQTT', async () => {
  const { client, put, request } = await mqttBroker();
  await put('hot', `<subscription id="hot"><event topic="plant/temp" when="value > 90 AND line = 4"/></subscription>`);
  const oven = await client({ clientId: 'oven' });
  await oven.subscribeAsync('matches/hot', { qos: 1 });
  for (const [value, line] of [
    [20, '4'],
    [95, '3'],
    [97.5, '4'],
  ] as const) {
    await oven.publishAsync('plant/temp', JSON.stringify({ value }), {
      qos: 1,
      properties: { userProperties: { line } },
    });
  }
  const match = { subscription: 'hot', events: [{ topic: 'plant/temp', data: { value: 97.5 } }] };
  await expect.poll(() => oven.texts().map((text) => JSON.parse(text))).toMatchObject([match]);
  expect(await (await request('GET', '/api/subscriptions/hot/matches')).json()).toMatchObject({ matches: [match] });
  expect(await (await request('GET', '/api/sources')).text()).toContain('"mqtt:oven"');
});
