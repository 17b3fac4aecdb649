// Bytes on the wire, both ways and from connecting on, when 1% of a publisher's events are wanted: npm run bench -- edge [EVENTS]
import { once } from 'node:events';
import { connect as dial, createServer } from 'node:net';
import { connect } from '../client/node.ts';
import { seeded } from '../conformance/seeded.ts';
import { inScratchFolder, startTocsin } from './support/tocsin.js';

const [events = 100_000] = process.argv.slice(2).map(Number);
const HOT = '<event topic="plant/temp" when="value >= 99"/>';
const WAYS = {
  'sends everything': { options: {}, attributes: '' },
  filters: { options: { publishes: ['plant/#'] }, attributes: '' },
  detects: { options: { publishes: ['plant/#'] }, attributes: 'at="publisher" clock="event" lateness="0s"' },
};

/** Stands between the publisher and the broker, and counts what passes. */
async function startMeter(port) {
  const meter = { bytes: 0 };
  const server = createServer({ noDelay: true }, (near) => {
    const far = dial({ port, host: '127.0.0.1', noDelay: true });
    near.pipe(far).pipe(near);
    for (const socket of [near, far])
      socket.on('data', ({ length }) => (meter.bytes += length)).on('error', () => (near.destroy(), far.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(meter, { url: `tcp://127.0.0.1:${server.address().port}`, close: () => server.close() });
}

async function measure({ ports, token }, { options, attributes }) {
  const consumer = await connect({ url: `tcp://127.0.0.1:${ports.native}`, token });
  const matches = await consumer.subscribe(`<subscription id="hot" ${attributes}>${HOT}</subscription>`);
  const meter = await startMeter(ports.native);
  const publisher = await connect({ url: meter.url, token, ...options });
  // The readings are made up, and are the same each way.
  const random = seeded(1);
  const began = performance.now();
  for (let n = 0; n < events; n++)
    await publisher.publish({ topic: 'plant/temp', data: { press: random(20), value: random(10_000) / 100 } });
  await publisher.drain();
  const perSecond = Math.round((events * 1000) / (performance.now() - began));
  await consumer.delete('hot');
  await consumer.drain();
  meter.close();
  return { bytes: meter.bytes, matches: matches.size + matches.dropped, perSecond };
}

await inScratchFolder(async (folder) => {
  const broker = await startTocsin(folder);
  const rows = {};
  try {
    for (const [name, way] of Object.entries(WAYS)) rows[name] = await measure(broker, way);
  } finally {
    await broker.stop();
  }
  const [whole] = Object.values(rows);
  for (const row of Object.values(rows)) row['saved %'] = Number((100 - (100 * row.bytes) / whole.bytes).toFixed(2));
  console.table(rows);
  if (Object.values(rows).some(({ matches }) => matches !== whole.matches)) throw new Error('The matches differ.');
});
