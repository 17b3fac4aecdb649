import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { InputError, SendError, defineService } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';

/** A channel that keeps what it is given. `answer(message)` may throw, or wait. */
export function fakeChannel(name, traits = {}) {
  const fake = { sent: [], tried: [], answer: (_message, _signal) => {}, session: undefined, factory: undefined };
  fake.factory = defineService({
    manifest: { kind: 'channel', name, version: '1.0.0', summary: 'For a test', runtimes: ['node'] },
    start({ broker }) {
      fake.session = broker.openSession({ source: name });
      return {
        address(written) {
          if (/\s|^$/.test(written)) throw new InputError(`"${written}" is no address.`);
          return written;
        },
        async send(message, signal) {
          fake.tried.push(message);
          await fake.answer(message, signal);
          fake.sent.push(message);
          return { text: 'Taken', reference: `ref-${message.id}` };
        },
        personal: true,
        ...traits,
      };
    },
  });
  return fake;
}

export const failing = (options) => () => {
  throw new SendError('Not now', options);
};

export const until = (read) => expect.poll(read, { interval: 5, timeout: 20_000 });

/** A broker with two such channels: `pager`, which sends only text, and `chat`, which has markup. */
export async function reachingBroker(options = {}, pagerTraits = {}, answers = {}) {
  const pager = fakeChannel('pager', { textOnly: true, ...pagerTraits });
  const chat = fakeChannel('chat', { escape: (value) => value.replace(/[*_]/g, '\\$&') });
  // From the start, since what waits on disk goes out at once.
  for (const [name, fake] of Object.entries({ pager, chat })) fake.answer = answers[name] ?? fake.answer;
  const started = await testBroker({ ...options, loaders: [quiet, loaderOf(pager.factory, chat.factory)] });
  return { ...started, ...toolsFor(started), pager, chat };
}

export function toolsFor({ api, clock, put }) {
  const call = (name, input = {}) => api.call(name, input);
  const log = async (filter = {}) => (await call('deliveries.list', { limit: 1000, ...filter })).items;
  const metric = async (name) => (await call('broker.metrics')).find((each) => each.name === `tocsin_${name}`).samples;
  /** Until the outbox has done all that is due: it is idle and the same over several trips to the store. */
  async function settle() {
    for (let same = 0, last; same < 3;) {
      await call('inbox.count');
      const gauges = (await call('broker.metrics')).filter(({ name }) =>
        /^tocsin_(outbox|sends|notifications)_/.test(name),
      );
      const [now, busy] = [
        JSON.stringify(gauges),
        gauges.find(({ name }) => name.endsWith('under_way')).samples[0].value,
      ];
      same = now === last && !busy ? same + 1 : 0;
      last = now;
      if (busy) await setTimeout(2);
    }
  }
  return {
    ...{ call, log, metric, settle },
    /** `addresses` as `channel:to`. */
    person: (id, addresses, rest = {}) =>
      call('recipients.put', {
        id,
        addresses: addresses.map((each) => ({ channel: each.split(':')[0], to: each.replace(/^.*?:/, '') })),
        ...rest,
      }),
    /** A subscription that matches each event on the topic of its id. */
    alarm: (id, sends, attributes = '') =>
      put(
        id,
        `<subscription by="k"><event topic="${id}"/><notify ${attributes}><field name="v" value="v"/>${sends}</notify></subscription>`,
      ),
    async pass(duration) {
      await settle();
      clock.advance(duration);
      await settle();
    },
  };
}
