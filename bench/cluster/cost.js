// What an event costs each node, on three NATS servers. The events are made up.
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generate } from 'mqtt-packet';
import { bytesRead, cpuSeconds, startTocsin } from '../support/tocsin.js';
import { startNatsCluster, waitFor } from './servers.js';

const [KEYS, LINES, PUBLISHERS] = [5000, 50, 4];
/** Each publisher writes this often, in milliseconds. */
const PACE = 10;

/** Four kinds in turn, each with slightly other numbers. Every event reaches the silence, and a twentieth to a fifth the others. */
const KINDS = [
  (n) => `[durable false] [by machine] silence(plant/+) [for ${60 + n}s]`,
  (n) =>
    `[durable false] [by machine] (plant/+ [when value > ${95 + n / 100}]; plant/+ [when value < 0.5]) [within 5s]`,
  (n) => `[durable false] [by machine] repeat(plant/+ [when value > ${90 + n / 100}]) [times 6] [within 10s]`,
  (n) =>
    `[durable false] [by machine] window(plant/+ [when value > 80]) [over 10s] [when avg(value) > ${99.8 + n / 1000}]`,
];
/** About one event in five raises or clears an alarm, and each that raises one puts a match in a durable queue. */
export const ALARMING = 'alarming';
const ALARMS = Array.from(
  { length: LINES },
  (_, line) => `[by machine] state(plant/line-${line}) [when value > 88] ==> Notify[Persistent-Pull]`,
);
const patterns = (count) =>
  count === ALARMING ? ALARMS : Array.from({ length: count }, (_, n) => KINDS[n % KINDS.length](n));

function packetsFor(publisher) {
  let seed = publisher + 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  return Array.from({ length: 50_000 }, (_, n) => {
    const machine = Math.floor(random() * KEYS);
    const reading = {
      machine: `m${machine}`,
      value: Math.round(random() * 10_000) / 100,
      unit: 'C',
      note: 'x'.repeat(100),
    };
    const [topic, payload] = [`plant/line-${machine % LINES}`, JSON.stringify(reading)];
    return generate({ cmd: 'publish', topic, payload, qos: 1, messageId: (n % 65_535) + 1 });
  });
}

/** Publishes with QoS 1 at a steady rate, until `load.done`. */
async function publish(port, packets, rate, load) {
  const socket = connect(port, '127.0.0.1').setNoDelay(true);
  socket.write(generate({ cmd: 'connect', clientId: '', keepalive: 0 }));
  await once(socket, 'data');
  // A PUBACK has four bytes.
  socket.on('data', ({ length }) => (load.acknowledged += length / 4));
  for (let [sent, began] = [0, performance.now()]; !load.done; await sleep(PACE)) {
    const due = Math.floor(((performance.now() - began) * rate) / 1000) - sent;
    const chunk = Buffer.concat(Array.from({ length: due }, () => packets[sent++ % packets.length]));
    if (socket.readableEnded) throw new Error('A node refused an event, and closed the connection.');
    if (!socket.write(chunk)) await once(socket, 'drain');
  }
  socket.destroy();
}

async function drain({ call }, id, load) {
  for (await sleep(Math.random() * 2000); !load.done; await sleep(2000)) {
    const { matches } = await call('POST', `/api/subscriptions/${id}/pull?max=1000`);
    if (matches.length) await call('POST', `/api/subscriptions/${id}/ack`, { ids: matches.map((match) => match.id) });
    load.matches += matches.length;
  }
}

async function measure(nodes, others, { rate, seconds, patternCount }) {
  const [first] = nodes;
  await first.call('POST', '/api/services/collector.host/stop');
  for (const [n, text] of patterns(patternCount).entries()) await first.call('PUT', `/api/subscriptions/p${n}`, text);
  const load = { done: false, acknowledged: 0, matches: 0 };
  const packets = Array.from({ length: PUBLISHERS }, (_, n) => packetsFor(n));
  const publishing = packets.map((own, n) => publish(nodes[n % nodes.length].ports.mqtt, own, rate / PUBLISHERS, load));
  const ids = patternCount === ALARMING ? ALARMS.map((_text, n) => `p${n}`) : [];
  publishing.push(...ids.map((id, n) => drain(nodes[n % nodes.length], id, load)));
  const processes = [...nodes, ...others];
  const sample = () => ({
    events: load.acknowledged,
    matches: load.matches,
    cpu: processes.map(({ pid }) => cpuSeconds(pid)),
    bytes: nodes.map(({ pid }) => bytesRead(pid)),
    at: performance.now(),
  });
  // Until the windows are full, and the code of a node that gets a quarter of the events has been compiled.
  await sleep(30_000);
  const before = sample();
  await sleep(seconds * 1000);
  const after = sample();
  load.done = true;
  await Promise.all(publishing);
  const detected = async () => {
    // The silence reads every event, and so do the states together.
    const readers = (await first.call('GET', '/api/subscriptions')).slice(0, ids.length || 1);
    return readers.reduce((sum, { counters }) => sum + counters.events, 0) >= load.acknowledged;
  };
  // A node that had fallen behind would seem cheap. Counters take up to two beats to come from the other nodes.
  await waitFor('detection to have had every event', detected, 3000);
  const events = after.events - before.events;
  const costs = after.cpu.map((cpu, n) => (1e6 * (cpu - before.cpu[n])) / events);
  return {
    perSecond: (1000 * events) / (after.at - before.at),
    pulled: (1000 * (after.matches - before.matches)) / (after.at - before.at),
    nodes: costs.slice(0, nodes.length),
    bytes: after.bytes.map((bytes, n) => (bytes - before.bytes[n]) / events),
    nats: costs.slice(nodes.length),
  };
}

/** Microseconds of CPU for each event published anywhere, by process. The first node is the steward. */
export async function costOf(size, natsProgram, folder, options) {
  const nats = await startNatsCluster(natsProgram, folder);
  const nodes = [];
  try {
    do nodes.push(await startTocsin(join(folder, `node-${nodes.length}`), ['--cluster', nats.address]));
    while (nodes.length < size);
    return await measure(nodes, nats.servers, options);
  } finally {
    await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
    await nats.stop();
  }
}
