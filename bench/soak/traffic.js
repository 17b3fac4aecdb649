// Numbered, made-up events, each flow in by one protocol and out by another.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';

const TOPICS = 10_000;
/** Seconds that a receiver which comes and goes stays. */
const STAY = 15;

async function readings(run) {
  const ledger = run.ledger('MQTT QoS 0 to STOMP', { ordered: true });
  const { client, confirmed } = await run.stomp();
  const take = ({ body }) => ledger.arrive(JSON.parse(body).n);
  await confirmed((headers) => client.subscribe('/topic/plant.>', take, headers));
  const publisher = await run.mqtt();
  run.atRate(1000, () => {
    const n = ledger.next();
    const machine = n % TOPICS;
    const reading = { n, machine: `m${machine}`, value: n % 997 ? 60 + (n % 29) : 95 };
    publisher.publish(`plant/line-${Math.floor(machine / 100)}/m${machine}`, JSON.stringify(reading));
  });
}

async function keptSession(run) {
  const ledger = run.ledger('STOMP to a kept MQTT session', { ordered: true, mayRepeat: true });
  const attend = () =>
    run.mqtt({ clientId: 'kept', clean: false }, (client) =>
      client.on('message', (_topic, body) => ledger.arrive(JSON.parse(body).n)),
    );
  let subscriber = await attend();
  await subscriber.subscribeAsync('orders', { qos: 1 });
  run.receive(async () => {
    await sleep(1000 * STAY);
    await subscriber.endAsync(true);
    await sleep(3000);
    subscriber = await attend();
  });
  sendPersistent(run, await run.stomp(), '/topic/orders', ledger);
}

async function queue(run) {
  const ledger = run.ledger('A STOMP queue, to two consumers', { mayRepeat: true });
  const take = (message) => (ledger.arrive(JSON.parse(message.body).n), message.ack());
  async function consume() {
    const { client } = await run.stomp();
    client.subscribe('/queue/jobs', take, { ack: 'client-individual' });
    return client;
  }
  await consume();
  run.receive(async () => {
    const client = await consume();
    await sleep(1000 * STAY);
    await client.deactivate();
  });
  sendPersistent(run, await run.stomp(), '/queue/jobs', ledger);
}

function sendPersistent(run, { client, confirmed }, destination, ledger) {
  const filler = 'x'.repeat(1000);
  run.atRate(40, () => {
    const body = JSON.stringify({ n: ledger.next(), filler });
    return confirmed((headers) => client.publish({ destination, body, headers: { ...headers, persistent: 'true' } }));
  });
}

async function httpToNative(run) {
  const ledger = run.ledger('HTTP to the native protocol');
  const feed = await (await run.native()).events('web');
  run.receive(async () => {
    for await (const { data } of feed) ledger.arrive(data.n);
    throw new Error('The feed has ended.');
  });
  run.atRate(40, () => run.broker.call('POST', '/events/web', { n: ledger.next() }));
}

async function nativeToMqtt(run) {
  const ledger = run.ledger('The native protocol to MQTT 5', { ordered: true });
  const subscriber = await run.mqtt({ protocolVersion: 5 });
  await subscriber
    .on('message', (_topic, body) => ledger.arrive(JSON.parse(body).n))
    .subscribeAsync('edge/+', { qos: 1 });
  const publisher = await run.native();
  // Each has a topic of its own, so that the table of topics fills and must forget.
  run.atRate(100, () => {
    const n = ledger.next();
    return publisher.publish({ topic: `edge/${n}`, data: { n } });
  });
}

async function recordsToStream(run) {
  const ledger = run.ledger('XML records over TCP to a stream', { ordered: true });
  const body = await run.stream('/api/stream?topic=Site/Check&format=json');
  run.receive(async () => {
    for await (const { data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()))
      ledger.arrive(JSON.parse(data).data.n);
    throw new Error('The stream has ended.');
  });
  const socket = connect(run.broker.ports.tcp, '127.0.0.1').on('error', run.fault);
  await once(socket, 'connect');
  run.atRate(100, () => {
    const entry = `<HASHTABLE><KEY type="string">n</KEY><VALUE type="int">${ledger.next()}</VALUE></HASHTABLE>`;
    const topic = '<domainName>Site</domainName><typeName>Check</typeName>';
    const fields = `<dataFields type="hashtable">${entry}</dataFields>`;
    socket.write(`<configuration><START_CLASS>${topic}${fields}</START_CLASS></configuration>`);
  });
}

export const TRAFFIC = [readings, keptSession, queue, httpToNative, nativeToMqtt, recordsToStream];
