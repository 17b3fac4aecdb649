// Three nodes on three NATS servers, under a load of made-up events, while they are killed, frozen and added, and the store is filled.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startTocsin } from '../support/tocsin.js';
import { Devices } from './devices.js';
import { startNatsCluster, waitFor } from './servers.js';
import { outcomeOfOneBroker } from './single.js';
import { startWitness } from './witness.js';

const PULLED = '==> Notify[Persistent-Pull]';
const SUBSCRIPTIONS = {
  pair: `[by key] (open; close) [within 20s] ${PULLED}`,
  burst: `[by key] repeat(fail) [times 3] [within 30s] ${PULLED}`,
  quiet: `[by key] silence(open) [for 1500ms] ${PULLED}`,
  unanswered: `<subscription by="key"><seq within="700ms"><event topic="fail"/><not><event topic="close"/></not></seq><notify mode="persistent-pull"/></subscription>`,
  dated: `<subscription by="key" clock="event" lateness="300ms" idle="1s"><seq within="5s"><event topic="close"/><event topic="fail"/></seq><notify mode="persistent-pull"/></subscription>`,
  unkeyed: `repeat(close) [times 50] [within 1m] ${PULLED}`,
  high: `[by key] state(close) [when level > 60] ${PULLED}`,
  again: `[by key] repeat(matches/pair) [times 2] [within 30s] ${PULLED}`,
};
/** Stored under load. It reads the matches of `burst`, whose keys must then all move to one partition. */
const CHAINED = `repeat(matches/burst) [times 7] [within 1m] ${PULLED}`;
const TOPICS = ['open', 'close', 'fail'];
const PUBLISHERS = 4;
const BATCH = 25;
const FILLING = new Uint8Array(2 ** 18);
const NO_STREAM = 10_059;

/** A match without the ids of matches, which differ from one store to another. */
const essence = ({ subscription, time, key, fields, events }) =>
  JSON.stringify([
    subscription,
    time,
    key,
    fields,
    events.map((event) => (event.data.events ? essence(event.data) : event.id)),
  ]);

const alarmsAmong = (alarms) =>
  alarms
    .filter(({ subscription }) => subscription !== '$tocsin')
    .map(({ subscription, key, active, since, count }) => JSON.stringify([subscription, key, active, since, count]));

/** Those of `all` that `others` lacks, counting repeats. */
function lacking(all, others) {
  const counts = new Map();
  for (const each of others) counts.set(each, (counts.get(each) ?? 0) + 1);
  return all.filter((each) => counts.set(each, (counts.get(each) ?? 0) - 1).get(each) < 0);
}

class Trial {
  nodes = new Map();
  acknowledged = new Set();
  /** By id, since a match that was pulled but not acknowledged before a kill rightly comes again. */
  pulled = new Map();
  times = [];
  isLoaded = true;
  isPulling = true;
  started = 0;
  turn = 0;
  devices = new Devices(() => this.anyNode());

  constructor(folder, nats, options) {
    Object.assign(this, { folder, nats, ...options });
  }

  async addNode() {
    const name = `node-${++this.started}`;
    const flags = [
      '--cluster',
      this.nats.address,
      '--node',
      name,
      ...(this.lease ? ['--lease', String(this.lease)] : []),
    ];
    this.nodes.set(name, await startTocsin(join(this.folder, name), flags));
    return name;
  }

  anyNode() {
    return [...this.nodes.values()][this.turn++ % this.nodes.size];
  }

  /** Tries one node after another, as a client would. */
  async call(method, path, body, headers) {
    for (const giveUp = performance.now() + 120_000; ; await sleep(50)) {
      const { ports, token } = this.anyNode();
      const request = {
        method,
        body,
        headers: { authorization: `Bearer ${token}`, ...headers },
        // A takeover shows only with the next events, so publishers must not wait longer than it for a frozen node.
        signal: AbortSignal.timeout(path.startsWith('/events/') ? 1000 : 3000),
      };
      const answer = await fetch(`http://127.0.0.1:${ports.http}${path}`, request)
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch((error) => ({ status: 503, body: { detail: error.message } }));
      if (answer.status < 300) return answer.body;
      if (answer.status !== 503 || performance.now() > giveUp) throw new Error(`${path}: ${answer.body.detail}`);
    }
  }

  async publish(publisher) {
    let seed = publisher + 1;
    const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    for (let count = 0; this.isLoaded;) {
      const events = Array.from({ length: BATCH }, () => ({
        id: `${publisher}-${++count}`,
        key: `k${random(this.keys)}`,
        level: random(100),
        time: Date.now() - random(400),
      }));
      const lines = events.map((event) => JSON.stringify(event)).join('\n');
      const paced = sleep((1000 * BATCH * PUBLISHERS) / this.rate);
      await this.call('POST', `/events/${TOPICS[random(3)]}`, lines, { 'content-type': 'application/x-ndjson' });
      for (const { id } of events) this.acknowledged.add(id);
      await paced;
    }
  }

  async pull(id) {
    while (this.isPulling) {
      const { matches } = await this.call('POST', `/api/subscriptions/${id}/pull?max=1000&wait=1&lease=3`);
      for (const match of matches) this.pulled.set(match.id, essence(match));
      const ids = JSON.stringify({ ids: matches.map((match) => match.id) });
      if (matches.length) await this.call('POST', `/api/subscriptions/${id}/ack`, ids);
      if (matches.length < 1000) await sleep(200);
    }
  }

  get steward() {
    return this.witness.leases.get('steward').name;
  }

  /** Resolves when every lease is with a node that runs, that node works, and the partitions and shards are evenly spread. */
  healed(without) {
    const isHealed = () => {
      if (this.witness.error) throw this.witness.error;
      const leases = [...this.witness.leases];
      const isEven = ['partition.', 'shard.'].every((kind) => {
        const counts = [...this.nodes.keys()]
          .filter((name) => name !== without)
          .map((name) => leases.filter(([subject, lease]) => subject.startsWith(kind) && lease.name === name).length);
        return Math.max(...counts) > 0 && Math.max(...counts) - Math.min(...counts) <= 1;
      });
      return (
        leases.length > 1 &&
        isEven &&
        leases.every(([, { name, isWorking }]) => isWorking && name !== without && this.nodes.has(name))
      );
    };
    return waitFor('the cluster to heal', isHealed);
  }

  async timed(fault, work) {
    const began = performance.now();
    await work();
    this.times.push({ fault, seconds: (performance.now() - began) / 1000 });
  }

  victim(isSteward) {
    return isSteward ? this.steward : [...this.nodes.keys()].find((name) => name !== this.steward);
  }

  kill(isSteward) {
    const name = this.victim(isSteward);
    const node = this.nodes.get(name);
    this.nodes.delete(name);
    return this.timed(
      `kill -9 ${isSteward ? 'the steward' : 'another node'}`,
      () => (node.stop('SIGKILL'), this.healed()),
    );
  }

  async freeze(isSteward) {
    const name = this.victim(isSteward);
    const { child } = this.nodes.get(name);
    await this.timed(
      `Freeze ${isSteward ? 'the steward' : 'another node'}`,
      () => (child.kill('SIGSTOP'), this.healed(name)),
    );
    await this.timed('Thaw it', () => (child.kill('SIGCONT'), this.healed()));
  }

  /** The one that leads the stream, since losing another goes almost unnoticed. */
  async killNats() {
    const { witness } = this;
    const { leader } = await witness.leader();
    const server = this.nats.servers.find(({ name }) => name === leader);
    await this.timed('kill -9 the leading NATS server', async () => {
      await server.kill();
      const [killed, before] = [Date.now(), this.acknowledged.size + BATCH * PUBLISHERS];
      await waitFor('publishing to go on', () => witness.place.time > killed && this.acknowledged.size > before);
      await this.healed();
    });
    return server;
  }

  readiness() {
    const ask = ({ ports }) => fetch(`http://127.0.0.1:${ports.http}/readyz`, { signal: AbortSignal.timeout(3000) });
    return Promise.all([...this.nodes.values()].map(async (node) => (await ask(node)).json()));
  }

  /** Another program fills NATS past the point at which the cluster must stop, until every node has noticed. */
  async fill() {
    const { manager, client, copies } = this.witness.nats;
    const isAlarmed = async () =>
      (await this.call('GET', '/api/alarms?subscription=$tocsin&state=active')).alarms.some(
        ({ key }) => key === 'nats',
      );
    const stream = { name: 'filler', subjects: ['filler'], num_replicas: copies };
    await waitFor('a stream to fill', () => manager.streams.add(stream).catch(() => false));
    await waitFor('every node to say that NATS is full', async () => {
      const used = await manager.streams
        .list()
        .next()
        .then(
          (streams) => streams.reduce((sum, { state }) => sum + state.bytes, 0),
          () => this.storage,
        );
      const count = Math.min(32, Math.floor((0.85 * this.storage - used) / FILLING.length));
      await Promise.allSettled(Array.from({ length: count }, () => client.publish('filler', FILLING)));
      return (await this.readiness()).every(({ detail }) => /no room/.test(detail));
    });
    await waitFor('the alarm', isAlarmed);
    await this.timed('Make room in a full store', async () => {
      await waitFor('the filler to go', () => manager.streams.delete('filler').catch(({ code }) => code === NO_STREAM));
      await waitFor('every node to be ready', async () =>
        (await this.readiness()).every(({ status }) => status === 'ok'),
      );
      await this.healed();
    });
  }

  join() {
    return this.timed('Start a node', async () => (await this.addNode(), this.healed()));
  }

  async round(number, isLast) {
    const isEven = number % 2 === 0;
    await sleep(this.calm * 1000);
    await this.kill(isEven);
    await this.join();
    await this.freeze(!isEven);
    if (!number) await this.freeze(true);
    if (!number) await this.fill();
    const server = await this.killNats();
    if (isLast) return this.join();
    await server.start();
    const isWhole = async () =>
      (await this.witness.leader().catch(() => undefined))?.replicas?.every(({ current }) => current);
    await waitFor('NATS to have three copies again', isWhole);
  }

  async run() {
    await this.addNode();
    this.witness = await startWitness(this.nats.address);
    await Promise.all([this.addNode(), this.addNode()]);
    for (const [id, text] of Object.entries(SUBSCRIPTIONS)) await this.call('PUT', `/api/subscriptions/${id}`, text);
    await this.devices.start();
    const failures = [];
    const alongside = (work) => work.catch((error) => failures.push(error));
    const publishing = Array.from({ length: PUBLISHERS }, (_, publisher) => alongside(this.publish(publisher)));
    const pulling = Object.keys(SUBSCRIPTIONS).map((id) => alongside(this.pull(id)));
    await this.healed();
    await this.call('PUT', '/api/subscriptions/chained', CHAINED);
    pulling.push(alongside(this.pull('chained')));
    for (let round = 0; round < this.rounds; round++) await this.round(round, round === this.rounds - 1);
    this.isLoaded = false;
    await Promise.all(publishing);

    // Past every deadline that the last events set.
    const until = Date.now() + 4000;
    await waitFor('the last deadlines', () => this.witness.place.time > until);
    const { steps } = this.witness;
    const single = await outcomeOfOneBroker(join(this.folder, 'single'), steps, until);
    const expected = single.matches.map(essence);
    await waitFor('the last matches', () => failures.length || this.pulled.size >= expected.length, 20_000).catch(
      () => undefined,
    );
    const isDrained = async () => (await this.call('GET', '/api/queues')).every(({ size }) => size === 0);
    await waitFor('the queues to empty', async () => failures.length || (await isDrained()));
    this.isPulling = false;
    await Promise.all(pulling);
    if (failures.length) throw failures[0];

    const [raised, due] = [(await this.call('GET', '/api/alarms')).alarms, single.alarms].map(alarmsAmong);
    const published = steps.flatMap(({ events = [] }) => events);
    const stored = new Set(published.map(({ id }) => id));
    const found = [...this.pulled.values()];
    const counts = {};
    for (const match of expected) counts[JSON.parse(match)[0]] = (counts[JSON.parse(match)[0]] ?? 0) + 1;
    return {
      acknowledged: this.acknowledged.size,
      lostEvents: [...this.acknowledged].filter((id) => !stored.has(id)),
      undelivered: this.devices.missing(published),
      matches: counts,
      missing: lacking(expected, found),
      extra: lacking(found, expected),
      alarms: due.length,
      missingAlarms: lacking(due, raised),
      extraAlarms: lacking(raised, due),
      times: this.times,
    };
  }
}

/** `options`: rounds, rate (events a second), keys, lease and calm (both in seconds), and storage (bytes). */
export async function runFaults(natsProgram, folder, options) {
  const nats = await startNatsCluster(natsProgram, folder, { maxBytes: options.storage });
  const trial = new Trial(folder, nats, options);
  try {
    return await trial.run();
  } catch (error) {
    for (const { name, log } of nats.servers)
      console.error(
        name,
        log
          .split('\n')
          .filter((line) => /\[(?:WRN|ERR)]/.test(line))
          .filter((line) => !line.includes('Peer selection'))
          .slice(-12),
      );
    console.error(await trial.readiness().catch(String));
    throw error;
  } finally {
    trial.devices.stop();
    trial.isLoaded = trial.isPulling = false;
    await Promise.all([...trial.nodes.values()].map((node) => node.stop('SIGKILL')));
    await trial.witness?.stop();
    await nats.stop();
  }
}
