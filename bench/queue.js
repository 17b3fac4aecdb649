// A deep durable queue: memory while it fills and drains, and the time to reopen. npm run bench -- queue [COUNT]
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { inScratchFolder, peakMiB, startTocsin } from './support/tocsin.js';

const [count = 1_000_000] = process.argv.slice(2).map(Number);
const [SIZE, DIGITS, BATCH] = [2048, 10, 1000];
const padding = 'x'.repeat(SIZE - DIGITS);

/** Plain frames over TCP, since a client library would cost more than the broker does. */
async function stomp(port, onFrame) {
  const socket = connect(port, '127.0.0.1').setEncoding('latin1');
  socket.write('CONNECT\naccept-version:1.2\n\n\0');
  await once(socket, 'data');
  let rest = '';
  return socket.on('data', (text) => {
    const frames = (rest + text).split('\0');
    rest = frames.pop();
    socket.write(frames.map((frame) => (/^\n*ERROR/.test(frame) ? fail(frame) : onFrame(frame))).join(''));
  });
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

async function fill({ ports }) {
  let receipt;
  const socket = await stomp(ports.stomp, () => (receipt(), ''));
  for (let first = 0; first < count; first += BATCH) {
    const last = Math.min(first + BATCH, count) - 1;
    let frames = '';
    for (let n = first; n <= last; n++) {
      frames += `SEND\ndestination:/queue/deep\npersistent:true\n${n === last ? 'receipt:r\n' : ''}\n${padding}${String(n).padStart(DIGITS, '0')}\0`;
    }
    await new Promise((done) => ((receipt = done), socket.write(frames)));
  }
  socket.destroy();
}

async function drain({ ports }) {
  let next = 0;
  const socket = await stomp(ports.stomp, (frame) => {
    if (Number(frame.slice(-DIGITS)) !== next++) fail(`Message ${next - 1} came out of order.`);
    return `ACK\nid:${/\nack:(.*)/.exec(frame)[1]}\n\n\0${next === count ? 'DISCONNECT\n\n\0' : ''}`;
  });
  socket.write('SUBSCRIBE\nid:0\ndestination:/queue/deep\nack:client-individual\n\n\0');
  await once(socket, 'close');
  if (next !== count) fail(`Only ${next} messages came.`);
}

async function measure(folder, work) {
  const broker = await startTocsin(folder);
  const began = performance.now();
  await work(broker);
  const perSecond = Math.round((count * 1000) / (performance.now() - began));
  const size = (await broker.call('GET', '/api/queues'))[0].size;
  const result = { perSecond, peakMiB: Math.round(peakMiB(broker.pid)), leftInQueue: size };
  await broker.stop('SIGKILL');
  return result;
}

async function medianStart(folder) {
  const times = [];
  for (let i = 0; i < 5; i++) {
    const broker = await startTocsin(folder);
    times.push(broker.readyMs);
    await broker.stop('SIGKILL');
  }
  return times.sort((a, b) => a - b)[2];
}

await inScratchFolder(async (folder) => {
  const deep = join(folder, 'deep');
  const filling = await measure(deep, fill);
  const [empty, full] = [await medianStart(join(folder, 'empty')), await medianStart(deep)];
  console.table({ fill: filling, drain: await measure(deep, drain) });
  console.log(
    `${count} messages of ${SIZE} bytes, drained in order. Ready in ${Math.round(full)} ms, ${(full / empty).toFixed(2)} times an empty start.`,
  );
});
