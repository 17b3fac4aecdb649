import { once } from 'node:events';
import { newClient } from 'sparkplug-client';
import { org } from 'sparkplug-payload/lib/sparkplugPayloadProto.js';
import { expect, onTestFinished, test } from 'vitest';
import { START } from '../support/broker.ts';
import { inputBroker } from './rig.ts';

const ID = 'protocol.sparkplug';
const { Payload } = org.eclipse.tahu.protobuf;

/** Tahu's edge node, with one device. It is born at each connection and on request, each time with another alias. */
async function edgeNode({ broker }) {
  const edge = newClient({
    ...{ serverUrl: `mqtt://127.0.0.1:${broker.ports.mqtt}`, username: 'edge', password: 'any', clientId: 'edge' },
    ...{ groupId: 'plant', edgeNode: 'line-1', keepalive: 0, mqttOptions: { reconnectPeriod: 50 } },
  });
  const kill = () => edge.client.end(true);
  onTestFinished(() => void kill());
  let alias = 0;
  function birth() {
    edge.publishNodeBirth({
      timestamp: START,
      metrics: [{ name: 'Node Control/Rebirth', type: 'Boolean', value: false }],
    });
    const properties = { engUnit: { type: 'String', value: '°C' } };
    const metrics = [{ name: 'Oven/Temperature', alias: ++alias, type: 'Float', value: 21.3, properties }];
    edge.publishDeviceBirth(
      'press',
      { timestamp: START, metrics },
      { compress: true, algorithm: alias % 2 ? 'GZIP' : undefined },
    );
  }
  edge.on('birth', birth).on('error', () => {});
  edge.on('ncmd', ({ metrics: [{ name, value }] }) => name === 'Node Control/Rebirth' && value === true && birth());
  await once(edge, 'birth');
  return {
    edge,
    kill,
    send: (value) => edge.publishDeviceData('press', { metrics: [{ alias, type: 'Float', value }] }),
  };
}

const statesOf = (events) =>
  events.map(({ data }) => `${data.device ?? data.node} ${data.online ? 'online' : data.cause}`);

test("Tahu's edge node: metrics by name, a rebirth when one is missed, and deaths, through a restart of either side", async () => {
  const OVEN = 'sparkplug/plant/line-1/press/Oven/Temperature';
  let running = await inputBroker();
  const first = await edgeNode(running);
  await running.arrived('spBv1.0/#', 2);
  await running.api.call('services.start', { id: ID });
  first.send(1);
  expect(await running.arrived(OVEN, 1)).toMatchObject([
    { data: { value: 21.3, unit: '°C', metric: 'Oven/Temperature', group: 'plant', node: 'line-1', device: 'press' } },
  ]);
  expect(await running.reasons()).toEqual(['The metric with the alias 1 is left out: no birth has told its name.']);
  first.send(95.1);
  await running.arrived(OVEN, 1, "value = 95.1 AND unit = '°C'");
  first.edge.publishDeviceDeath('press', {});
  await running.arrived('sparkplug/+/+/+', 3);
  await running.followManual('sparkplug/');
  first.kill();
  await running.arrived('sparkplug/+/+/+', 4);
  await running.alarmed('line-1 is offline');

  const second = await edgeNode(running);
  await running.arrived('sparkplug/+/+/+', 6);
  await running.alarmed();
  running = await running.restart();
  await running.arrived(OVEN, 4);
  second.send(40);
  await running.arrived(OVEN, 1, 'value = 40');
  running.clock.advance(60_000);
  // The broker publishes the will of every client that its stop cut off, which does not say who is really dead.
  running = await running.restart(async () => void second.kill());
  running.clock.advance(1000);
  await running.arrived('spBv1.0/plant/NDEATH/line-1', 3);
  await running.arrived('sparkplug/+/+/+', 8);
  running.clock.advance(59_000);
  const born = ['line-1 online', 'press online'];
  expect(statesOf(await running.arrived('sparkplug/+/+/+', 10))).toEqual([
    ...[...born, 'press death', 'line-1 death'],
    ...[...born, ...born, 'line-1 no birth', 'press no birth'],
  ]);
});

async function host(settings = {}) {
  const running = await inputBroker({ required: [ID], settings: { [ID]: settings } });
  const raw = (topic, bytes) =>
    running.api.call('events.publish', { topic, body: Buffer.from(bytes).toString('base64'), bodyEncoding: 'base64' });
  return {
    ...running,
    raw,
    send: (kind, payload, place = 'n') => raw(`spBv1.0/g/${kind}/${place}`, Payload.encode(payload).finish()),
  };
}

test('data has only an alias and a value, whose datatype its birth has told', async () => {
  const { send, arrived, reasons } = await host();
  const bytes = (hex) => ({ bytesValue: Buffer.from(hex, 'hex') });
  const table = { columns: ['a'], types: [2], rows: [{ elements: [{ intValue: 0xffff }] }] };
  const cases = [
    [1, { intValue: 0xffffffff }, -1],
    [1, { intValue: 0x80 }, -128],
    [3, { intValue: 0xfffffffe }, -2],
    [7, { intValue: 0xfffffffe }, 4294967294],
    [7, { longValue: 4294967294 }, 4294967294],
    [4, { longValue: -3 }, -3],
    [10, { doubleValue: NaN }, null],
    [11, { booleanValue: false }, false],
    [12, { isNull: true }, null],
    [16, { datasetValue: table }, [{ a: -1 }]],
    [17, bytes('01'), 'AQ=='],
    [23, bytes('ffff0200'), [-1, 2]],
    [30, bytes('a4709d3f'), [1.23]],
    [32, bytes('03000000a0'), [true, false, true]],
    [33, bytes('41000000'), ['A', '', '']],
  ];
  const motor = (member, more?) => ({ alias: 99, templateValue: { metrics: [{ name: 'rpm', ...member }], ...more } });
  await send('NBIRTH', {
    seq: 0,
    metrics: [
      ...cases.map(([datatype], alias) => ({ name: `m${alias}`, alias, datatype, isNull: true })),
      { name: 'Type', ...motor({ datatype: 2 }, { isDefinition: true }), alias: undefined },
      { name: 'Motor #1', ...motor({ datatype: 2, intValue: 0 }) },
    ],
  });
  const bad = { keys: ['Quality'], values: [{ type: 3, intValue: 500 }] };
  const more = [
    motor({ intValue: 0xffff, properties: bad }),
    { alias: 11, ...bytes('01') },
    { alias: 0, intValue: 7, isHistorical: true, timestamp: 5 },
  ];
  await send('NDATA', {
    seq: 1,
    timestamp: START - 1,
    metrics: [...cases.map(([, carried], alias) => ({ alias, ...carried })), ...more],
  });
  const events = await arrived('sparkplug/g/n/-/#', cases.length + 1, `$time = ${START - 1}`);
  expect(events.map(({ data }) => data.value)).toEqual([...cases.map(([, , value]) => value), -1]);
  expect(events.at(-1)).toMatchObject({ topic: 'sparkplug/g/n/-/Motor %231/rpm', data: { quality: 500 } });
  await arrived('sparkplug-history/g/n/-/m0', 1, 'value = 7 AND $time = 5');
  await arrived('sparkplug/g/n/-/Type/#', 0);
  expect(await reasons()).toEqual(['The metric "m11" is left out: its array is cut short.']);
});

test('a gap asks for a rebirth, but not often. An old will is passed over, and bad input stops nothing', async () => {
  const { send, raw, events, reasons, clock, counters, api, broker } = await host({ maxMetrics: 5 });
  const bdSeq = (longValue) => ({ metrics: [{ name: 'bdSeq', datatype: 4, longValue }] });
  await send('NBIRTH', { seq: 254, ...bdSeq(2) });
  await send('DBIRTH', { seq: 255 }, 'n/d');
  for (const seq of [0, 5, 9, 20]) await send('NDATA', { seq });
  expect(await counters(ID)).toMatchObject({ gaps: 3, rebirths: 1 });
  clock.advance(10_000);
  expect(await events('spBv1.0/g/NCMD/n')).toHaveLength(2);

  await raw('spBv1.0/g/NDATA/n', '{"json": true}');
  await raw('spBv1.0/g/NDATA', '');
  await raw('spBv1.0/STATE/scada', '{"online": true}');
  await send('NBIRTH', { metrics: ['a', 'b'].map((name) => ({ name, datatype: 11 })) }, 'large');
  expect(await reasons()).toEqual(
    [/not a Sparkplug B payload/, /topics are/, /maxMetrics/].map((cause) => expect.stringMatching(cause)),
  );
  await send('NDEATH', bdSeq(1));
  expect(await events('sparkplug/#')).toHaveLength(2);
  await send('NDEATH', bdSeq(2));
  expect(statesOf(await events('sparkplug/#'))).toEqual(['n online', 'd online', 'n death', 'd death']);

  // What is kept from an account as Sparkplug is kept from it by name too.
  await api.call('accounts.put', { name: 'guest', subscribe: ['#', '!spBv1.0/g/+/n/d'] });
  const seen = await broker.api.as({ name: 'guest', role: 'operator' }).call('events.list', { topic: 'sparkplug/#' });
  expect(seen.events.map(({ topic }) => topic)).toEqual(['sparkplug/g/n/-', 'sparkplug/g/n/-']);
});
