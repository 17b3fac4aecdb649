// What admins, analysts and passing clients do meanwhile. None of it may cost a flow anything, or leave anything behind.
import { setTimeout as sleep } from 'node:timers/promises';
import { breakIn } from './patterns.js';

const SWAPS = ['filter.gough', 'detector.automaton', 'filter.bdd', 'detector.tree', 'filter.predicate'];

function swaps(run) {
  const { call } = run.broker;
  run.every(10, 'Swaps of the filter or the detector', (turn) => {
    const id = SWAPS[turn % SWAPS.length];
    return call('PUT', `/api/services/active/${id.split('.')[0]}`, { id });
  });
  run.every(10, 'Restarts of a service', async (turn) => {
    const id = ['operator.xor', 'protocol.udp', 'channel.ntfy', 'channel.webhook'][turn % 4];
    await call('POST', `/api/services/${id}/stop?force=true`);
    await call('POST', `/api/services/${id}/start`);
  });
}

function edits(run) {
  const { call } = run.broker;
  run.every(15, 'Edits of a pattern that waits', (turn) =>
    call('PUT', '/api/subscriptions/break-in', breakIn(`tries${turn}`)),
  );
  run.every(5, 'Changes of a lookup table', (turn) =>
    call('POST', '/api/tables/limits/rows', { put: [['other', turn]] }),
  );
  run.every(0, 'Subscriptions made and deleted', async (turn) => {
    const path = `/api/subscriptions/passing-${turn}`;
    await call(
      'PUT',
      path,
      `[by machine] window(plant/line-${turn % 100}/+) [over 1m] [when avg(value) > ${80 + (turn % 9)}]`,
    );
    await sleep(2000);
    await call('DELETE', path);
  });
  run.every(30, 'Backtests on history', () => call('POST', '/api/backtests', breakIn('tries')));
}

function passers(run) {
  run.every(0.5, 'Visits by a client of each protocol', async (turn) => {
    const line = `plant/line-${turn % 100}`;
    const [mqtt, stomp, native, stream] = await Promise.all([
      run.mqtt({ clientId: `passer-${turn}` }),
      run.stomp(),
      run.native({ name: `passer-${turn}` }),
      run.stream('/api/watch', { method: 'POST', body: `${line}/+ [when n > ${turn}]` }),
    ]);
    await mqtt.subscribeAsync(`${line}/#`);
    await stomp.confirmed((headers) =>
      stomp.client.subscribe(`/topic/${line}/*`, () => {}, { ...headers, selector: `n > ${turn}` }),
    );
    await native.events(`${line}/+`, { when: `n > ${turn}` });
    await sleep(300);
    // Every other one goes without a word.
    const force = turn % 2 === 1;
    await Promise.all([mqtt.endAsync(force), stomp.client.deactivate({ force }), native.close(), stream.cancel()]);
  });
}

export const CHANGES = [swaps, edits, passers];
