import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { block } from '../docs/pages.ts';
import { testBroker } from '../support/broker.ts';

export const run = promisify(execFile);

/** A broker, read as an operator reads it: through its history, which outlasts a restart. */
export async function inputBroker(options = {}) {
  const running = await testBroker(options);
  const { api, broker, dataDir, clock } = running;
  async function events(topic, when?) {
    return (await api.call('events.list', { topic, when, limit: 1000, bodies: 65_536 })).events;
  }
  return {
    ...running,
    events,
    /** Waits until just so many are there. */
    async arrived(topic, count, when?) {
      await expect.poll(() => events(topic, when)).toHaveLength(count);
      return events(topic, when);
    },
    /** Stores the manual's subscription that reads this topic. */
    followManual(topic) {
      const { body } = block('inputs', `topic="${topic}`);
      return running.put(/id="(.+?)"/.exec(body)[1], body);
    },
    /** Waits until the active alarms have just these titles. */
    async alarmed(...titles) {
      const active = async () => (await api.call('alarms.list', {})).alarms.filter((alarm) => alarm.active);
      await expect.poll(async () => (await active()).map(({ title }) => title)).toEqual(titles);
    },
    reasons: async () => (await api.call('rejections.list', {})).rejections.map(({ reason }) => reason),
    async counters(id) {
      const { counters } = (await api.call('services.list', {})).find((service) => service.id === id);
      return Object.fromEntries(counters.map(({ name, value }) => [name, value]));
    },
    /** Stops it, and starts another on its folder and ports. */
    async restart(meanwhile = async () => {}) {
      const settings = { ...options.settings };
      for (const name of ['http', 'mqtt', 'syslog'].filter((name) => broker.ports[name]))
        settings[`protocol.${name}`] = { ...settings[`protocol.${name}`], port: broker.ports[name] };
      await broker.stop();
      await meanwhile();
      return inputBroker({ ...options, dataDir, clock, settings });
    },
  };
}
