import { setTimeout as sleep } from 'node:timers/promises';
import mqtt from 'mqtt';
import { connect } from '../../client/node.ts';
import { connectStomp } from '../support/stomp.js';
import { request } from '../support/tocsin.js';
import { Ledger } from './ledger.js';

const MAX_UNDER_WAY = 20;

/** What the parts of one soak share: the broker, the ledgers, and the loops that run until it ends. */
export class Run {
  ledgers = {};
  /** How often each recurring deed was done. */
  deeds = {};
  faults = [];
  sending = true;
  receiving = true;
  #senders = [];

  constructor(broker) {
    this.broker = broker;
  }

  ledger(name, promises) {
    return (this.ledgers[name] = new Ledger(promises));
  }

  /** Starts `step` so often a second. Steps overlap, but a machine that falls behind gets fewer, and not a growing heap. */
  atRate(perSecond, step) {
    this.#senders.push(
      this.#guard(async () => {
        const underWay = new Set();
        for (let due = performance.now(); this.sending; await sleep(20)) {
          due = Math.max(due, performance.now() - 1000);
          for (; due < performance.now() && underWay.size < MAX_UNDER_WAY; due += 1000 / perSecond) {
            const work = step()?.catch(this.fault);
            if (!work) continue;
            underWay.add(work);
            void work.then(() => underWay.delete(work));
          }
        }
        await Promise.all(underWay);
      }),
    );
  }

  /** Does a deed again and again, with a rest of so many seconds after each. */
  every(seconds, name, deed) {
    this.deeds[name] = 0;
    this.#senders.push(
      this.#guard(async () => {
        for (let due = 0; this.sending; await sleep(20)) {
          if (performance.now() < due) continue;
          await deed(this.deeds[name]);
          this.deeds[name]++;
          due = performance.now() + 1000 * seconds;
        }
      }),
    );
  }

  /** Repeats `step` until all has arrived. */
  receive(step) {
    void this.#guard(async () => {
      while (this.receiving) await step();
    });
  }

  /** Stops sending, and gives what is under way so many seconds to arrive. */
  async finish(patience) {
    this.sending = false;
    await Promise.all(this.#senders);
    const due = performance.now() + 1000 * patience;
    while (performance.now() < due && Object.values(this.ledgers).some(({ missing }) => missing > 0)) await sleep(100);
    this.receiving = false;
  }

  fault = (error) => {
    if (this.receiving && this.faults.push(error) <= 10) console.error(error);
  };

  #guard(work) {
    return work().catch(this.fault);
  }

  /** `listen` is given the client before it connects, since a kept session's messages come at once. */
  async mqtt(options = {}, listen = () => {}) {
    const client = mqtt.connect(`mqtt://127.0.0.1:${this.broker.ports.mqtt}`, { reconnectPeriod: 0, ...options });
    listen(client.on('error', this.fault));
    await new Promise((connected) => client.once('connect', connected));
    return client;
  }

  stomp() {
    return connectStomp(this.broker.ports.stomp);
  }

  native(options) {
    const { ports, token } = this.broker;
    return connect({ url: `tcp://127.0.0.1:${ports.native}`, token, onError: this.fault, ...options });
  }

  /** Opens a stream of server-sent events, and gives its body. */
  async stream(path, init) {
    const { ports, token } = this.broker;
    const response = await request(`http://127.0.0.1:${ports.http}${path}`, {
      ...init,
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.body;
  }
}
