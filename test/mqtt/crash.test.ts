import { once } from 'node:events';
import fc from 'fast-check';
import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { PORTS } from '../../cli/flags.ts';
import { start } from '../cli/tocsin.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectWire, persistent } from './clients.ts';

const WINDOW = 20;

async function serve(data: string) {
  const { child, output, ended } = start([
    'serve',
    '--json',
    '--data',
    data,
    ...Object.keys(PORTS).flatMap((name) => [`--${name}`, '0']),
  ]);
  await expect.poll(() => output.stdout).toContain('\n');
  return { port: JSON.parse(output.stdout).ports.mqtt, kill: () => (child.kill('SIGKILL'), ended) };
}

test('across kill -9, QoS 2 arrives exactly once and in order', async () => {
  const data = temporaryFolder();
  let server = await serve(data);
  const writer = mqtt.connect({
    host: '127.0.0.1',
    port: server.port,
    clientId: 'writer',
    clean: false,
    reconnectPeriod: 0,
  });
  onTestFinished(() => void writer.end(true));
  writer.on('error', () => {});

  // The receiver's side of QoS 2, which must outlast its connections: it takes an event at the first PUBLISH of an id.
  const got: number[] = [];
  const unreleased = new Set<number>();
  async function read(reader) {
    for (let packet; (packet = await reader.next());) {
      const { cmd, messageId, text } = packet;
      if (cmd === 'pubrel') unreleased.delete(messageId);
      else if (!unreleased.has(messageId) && unreleased.add(messageId)) got.push(Number(text));
      reader.send({ cmd: cmd === 'pubrel' ? 'pubcomp' : 'pubrec', messageId });
    }
  }
  const reader = await connectWire(server.port, persistent('reader'));
  await reader.subscribe('t', { qos: 2 });
  let reading = read(reader);

  let sent = 0;
  let goOn = true;
  const writing = Array.from({ length: WINDOW }, async () => {
    while (goOn) await writer.publishAsync('t', `${sent++}`, { qos: 2 });
  });
  for (const more of fc.sample(fc.integer({ min: 20, max: 400 }), 5)) {
    const enough = got.length + more;
    await expect.poll(() => got.length).toBeGreaterThan(enough);
    await Promise.all([new Promise((resolve) => writer.once('close', resolve)), server.kill(), reading]);
    server = await serve(data);
    reading = read(await connectWire(server.port, persistent('reader')));
    writer.options.port = server.port;
    await once(
      writer.reconnect({ outgoingStore: writer.outgoingStore, incomingStore: writer.incomingStore }) as never,
      'connect',
    );
  }
  goOn = false;
  await Promise.all(writing);
  await expect.poll(() => got).toEqual(Array.from({ length: sent }, (_, i) => i));
});
