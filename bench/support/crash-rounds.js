// Kills a loaded broker again and again, and keeps a ledger of what it promised and what it delivered.
import mqtt from 'mqtt';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { seeded } from '../../conformance/seeded.ts';
import { connectStomp } from './stomp.js';
import { spawnTocsin, startTocsin } from './tocsin.js';

const PAIR = '[by k] (first; second) [within 1d] ==> Notify[Persistent-Pull]';
const SENDERS = 4;

/** One kind of traffic. */
class Ledger {
  sent = 0;
  promised = new Set();
  delivered = new Set();
  /** Those whose acknowledgement the broker has confirmed. */
  settled = new Set();
  repeats = [];

  deliver(name) {
    if (this.settled.has(name)) this.repeats.push(name);
    this.delivered.add(name);
  }

  get missing() {
    return [...this.promised].filter((name) => !this.delivered.has(name));
  }
}

class Trial {
  queue = new Ledger();
  session = new Ledger();
  matches = new Ledger();
  /** Keys whose first event was acknowledged and whose second was not, each with the round of that first. */
  halfMatched = new Map();
  acrossCrash = 0;
  idOfKey = new Map();
  round = 0;
  /** Called at each acknowledgement and each delivery. */
  progress = () => {};

  async receive(broker) {
    const { client, confirmed } = await connectStomp(broker.ports.stomp);
    const take = (message) => {
      this.queue.deliver(message.body);
      void confirmed((headers) => message.ack(headers)).then(() => this.queue.settled.add(message.body));
      this.progress();
    };
    client.subscribe('/queue/crash', take, { ack: 'client-individual' });

    const subscriber = this.connectMqtt(broker, { clientId: 'kept', clean: false });
    subscriber.on('message', (_topic, body) => (this.session.deliver(String(body)), this.progress()));
    await once(subscriber, 'connect');
    if (this.round === 0) await subscriber.subscribeAsync('crash', { qos: 1 });

    this.repeat(async () => {
      const { matches } = await broker.call('POST', '/api/subscriptions/pair/pull?max=20&wait=5');
      for (const { id, key } of matches) {
        this.matches.deliver(key);
        // A match that comes again must be the same match.
        if ((this.idOfKey.get(key) ?? id) !== id) this.matches.repeats.push(key);
        this.idOfKey.set(key, id);
      }
      this.progress();
      await broker.call('POST', '/api/subscriptions/pair/ack', { ids: matches.map(({ id }) => id) });
      for (const { key } of matches) this.matches.settled.add(key);
    });
  }

  async send(broker) {
    const { client, confirmed } = await connectStomp(broker.ports.stomp);
    const publisher = this.connectMqtt(broker, {});
    const lane = (ledger, send) =>
      this.repeat(async () => {
        const name = String(ledger.sent++);
        await send(name);
        ledger.promised.add(name);
        this.progress();
      });
    for (let i = 0; i < SENDERS; i++) {
      lane(this.queue, (body) =>
        confirmed((headers) =>
          client.publish({ destination: '/queue/crash', body, headers: { ...headers, persistent: 'true' } }),
        ),
      );
      lane(this.session, (body) => publisher.publishAsync('crash', body, { qos: 1 }));
      this.repeat(async () => {
        const key = String(this.matches.sent++);
        await broker.call('POST', '/events/first', { k: key });
        this.halfMatched.set(key, this.round);
        // Every other one is left half matched until after the kill.
        if (key % 2) await this.complete(broker, key);
      });
    }
    // Each change saves the snapshots and empties the journal, so that kills fall on both sides of that.
    this.repeat(async () => {
      for (const [key, round] of [...this.halfMatched]) if (round < this.round) await this.complete(broker, key);
      await broker.call('PUT', '/api/subscriptions/other', 'unused');
      for (let i = 0; i < 20; i++) await broker.call('POST', '/events/second', { k: 'none' });
    });
  }

  async complete(broker, key) {
    await broker.call('POST', '/events/second', { k: key });
    if (this.halfMatched.get(key) < this.round) this.acrossCrash++;
    this.halfMatched.delete(key);
    this.matches.promised.add(key);
  }

  connectMqtt({ ports }, options) {
    return mqtt
      .connect(`mqtt://127.0.0.1:${ports.mqtt}`, { ...options, reconnectPeriod: 0, keepalive: 0 })
      .on('error', () => {});
  }

  /** Until the round's broker is gone. A refusal by a living broker is a failure of the trial. */
  repeat(step) {
    const { round } = this;
    const loop = async () => {
      while (this.round === round) await step();
    };
    loop().catch((error) => error.status && (this.refusal ??= error));
  }

  until(done) {
    return new Promise((resolve) => (this.progress = () => done() && resolve())());
  }
}

/** Kills it while it opens its files and recovers. */
async function killWhileStarting(dataDir, changes) {
  const watcher = watch(dataDir);
  const { child, stop } = spawnTocsin(dataDir);
  await Promise.race([
    new Promise((done) => watcher.on('change', () => --changes <= 0 && done())),
    once(child.stdout, 'data'),
  ]);
  watcher.close();
  await stop('SIGKILL');
}

export async function crashRounds(dataDir, rounds, seed = 1) {
  const random = seeded(seed);
  const trial = new Trial();
  for (; trial.round < rounds; trial.round++) {
    const broker = await startTocsin(dataDir);
    if (trial.round === 0) await broker.call('PUT', '/api/subscriptions/pair', PAIR);
    await trial.receive(broker);
    await trial.send(broker);
    let steps = 50 + random(1500);
    await trial.until(() => --steps <= 0);
    await broker.stop('SIGKILL');
    if (random(4) === 0) await killWhileStarting(dataDir, 1 + random(8));
  }

  const broker = await startTocsin(dataDir);
  const ledgers = [trial.queue, trial.session, trial.matches];
  for (const key of [...trial.halfMatched.keys()]) await trial.complete(broker, key);
  await trial.receive(broker);
  // Once every queue is empty, whatever has not come never will.
  while ((await broker.call('GET', '/api/queues')).some(({ size }) => size > 0) && !trial.refusal);
  trial.round++;
  await broker.stop();
  if (trial.refusal) throw trial.refusal;
  const [queue, session, matches] = ledgers.map(({ promised, missing, repeats }) => ({
    promised: promised.size,
    missing,
    repeats,
  }));
  return { queue, session, matches, acrossCrash: trial.acrossCrash };
}
