import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { nativeBroker } from '../native/client.ts';

/** A TCP relay on loopback, which stands for the network between two brokers. `target` gives the port behind it. */
export async function relay(target) {
  const sockets = new Set<Socket>();
  let mode = 'open';
  const server = createServer((near) => {
    if (mode === 'cut' || !target()) return near.destroy();
    const far = connect(target(), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay(true));
      from.on('error', () => {}).on('close', () => (sockets.delete(from), to.destroy()));
      from.on('data', (bytes) => {
        if (mode === 'silent' || (mode === 'deaf' && from === far)) return;
        self.text += bytes;
        to.write(self.rewrite(bytes));
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const self = {
    url: `tcp://127.0.0.1:${server.address().port}`,
    /** All that has passed. */
    text: '',
    rewrite: (bytes) => bytes,
    cut: () => ((mode = 'cut'), sockets.forEach((socket) => socket.destroy())),
    /** Loses what the dialled end sends, and tells nobody. */
    deafen: () => (mode = 'deaf'),
    silence: () => (mode = 'silent'),
    restore: () => (mode = 'open'),
  };
  onTestFinished(() => void (self.cut(), server.close()));
  return self;
}

/** A broker with a name. It can be restarted, and its `door` still leads to it. */
export async function site(name, link = {}, settings = {}) {
  const start = (more = {}) => nativeBroker({ ...more, settings: { ...settings, 'link.tocsin': { name, ...link } } });
  let isRunning = false;
  const self = {
    door: () => relay(() => isRunning && self.broker.ports.native),
    stop: () => ((isRunning = false), self.broker.stop()),
    async start() {
      Object.assign(self, await start({ dataDir: self.dataDir, clock: self.clock }));
      isRunning = true;
      self.native = `tcp://127.0.0.1:${self.broker.ports.native}`;
      return self;
    },
    peers: async () => (await self.api.call('links.list', {})).filter(({ service }) => service === 'link.tocsin'),
    peer: async (other) => (await self.peers()).find((each) => each.name === other),
    counter: async (counter, id = 'link.tocsin') =>
      (await self.service(id)).counters.find((each) => each.name === counter)?.value,
    /** The events that a new client of it gets. */
    async listen(topic, when?) {
      const client = await self.signIn();
      await client.call('subscribe', { name: 'it', topic, when });
      return Object.assign(client.messages, { leave: client.leave });
    },
    /** Publishes numbered events, and waits until they are acknowledged. */
    async send(topic, numbers, fields = {}) {
      const client = await self.signIn();
      for (const n of numbers.slice(0, -1)) client.send('publish', { topic, data: { n }, ...fields });
      await client.call('publish', { topic, data: { n: numbers.at(-1) }, ...fields });
      client.leave();
    },
    async account(user, rights = {}) {
      await self.api.call('accounts.put', { name: user, ...rights });
      return (await self.api.call('tokens.create', { name: user })).token;
    },
  };
  return self.start();
}

/** Like `expect.poll`, while the clocks of these brokers run. */
export const soon = (sites, look) =>
  expect.poll(() => {
    for (const { clock } of sites) clock.advance(100);
    return look();
  });

export const carried = async (from) => (await from.peers()).flatMap(({ carries }) => carries);
export const numbers = (events) => events.map(({ data }) => data.n);
