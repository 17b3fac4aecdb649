// MQTT clients with persistent sessions, which go to another node whenever they lose their connection.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import mqtt from 'mqtt';

/** Each filter with its clients' ids. Together those must get every event of its topic. */
const GROUPS = [
  ...['van-1', 'van-2', 'van-3', 'van-4'].map((id) => ['fail', [id]]),
  ['$share/workers/close', ['worker-1', 'worker-2', 'worker-3']],
];
/** A frozen node leaves its connections open, and only this tells. */
const KEEPALIVE = 2;

export class Devices {
  groups = GROUPS.map(([filter, ids]) => ({ filter, ids, got: new Set() }));
  isStopped = false;
  clients = new Set();

  /** @param anyNode Gives the next node to try. */
  constructor(anyNode) {
    this.anyNode = anyNode;
  }

  /** Resolves when all have subscribed. */
  start() {
    return Promise.all(
      this.groups.flatMap((group) => group.ids.map((id) => new Promise((ready) => void this.run(group, id, ready)))),
    );
  }

  /** For each group, the ids of the events that it should have had and has not. */
  missing(events) {
    return this.groups.flatMap(({ filter, ids, got }) =>
      events.filter(({ topic, id }) => filter.endsWith(topic) && !got.has(id)).map(({ id }) => `${ids[0]} ${id}`),
    );
  }

  stop() {
    this.isStopped = true;
    for (const client of this.clients) client.end(true);
  }

  async run({ filter, got }, clientId, ready) {
    for (let isNew = true; !this.isStopped; await sleep(100)) {
      const { ports, token } = this.anyNode();
      const client = mqtt.connect(`mqtt://127.0.0.1:${ports.mqtt}`, {
        ...{ clientId, clean: false, password: token, username: 'admin' },
        ...{ keepalive: KEEPALIVE, connectTimeout: 1000 * KEEPALIVE, reconnectPeriod: 0 },
      });
      this.clients.add(client);
      client.on('message', (_topic, body) => got.add(JSON.parse(body).id));
      // Only once, so that a session that was lost shows as events that are missing.
      const subscribed = (error) => void (error || ((isNew = false), ready()));
      client.on('connect', () => isNew && client.subscribe(filter, { qos: 1 }, subscribed));
      await once(client, 'close').catch(() => undefined);
      client.on('error', () => undefined).end(true);
      this.clients.delete(client);
    }
  }
}
