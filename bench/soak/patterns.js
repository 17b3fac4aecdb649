// Patterns whose matches are known beforehand. Every key is new, and most are decoys that must wait and then be forgotten.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** In seconds. It is long enough that a slow moment changes no match. */
export const WINDOW = 20;

export const breakIn = (tries) => `<subscription by="ip">
  <seq within="${WINDOW}s">
    <repeat times="5" within="${WINDOW}s"><event topic="auth/failed" as="miss"/></repeat>
    <event topic="auth/accepted"/>
  </seq>
  <notify mode="persistent-pull"><field name="${tries}" value="count(miss)"/></notify>
</subscription>`;

async function sequence(run) {
  const { call } = run.broker;
  const ledger = run.ledger('A durable sequence, pulled');
  await call('PUT', '/api/subscriptions/break-in', breakIn('tries'));
  run.receive(async () => {
    const { matches } = await call('POST', '/api/subscriptions/break-in/pull?max=100&wait=2');
    for (const { key } of matches) ledger.arrive(key);
    await call('POST', '/api/subscriptions/break-in/ack', { ids: matches.map(({ id }) => id) });
  });
  const publisher = await run.mqtt();
  let turn = 0;
  run.atRate(15, async () => {
    // Four failures are too few, and five with no success wait until the window ends.
    const [failures, succeeds] = [
      [5, true],
      [4, true],
      [5, false],
    ][turn++ % 3];
    const ip = ledger.next(failures === 5 && succeeds);
    const fail = () => publisher.publishAsync('auth/failed', JSON.stringify({ ip }), { qos: 1 });
    await Promise.all(Array.from({ length: failures }, fail));
    if (succeeds) await call('POST', '/events/auth/accepted', { ip });
  });
}

async function absence(run) {
  const { call } = run.broker;
  const ledger = run.ledger('An absence, sent to a webhook', { mayRepeat: true });
  const server = createServer((request, response) =>
    json(request).then(({ data }) => (ledger.arrive(data.match.key), response.end()), run.fault),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const addresses = [{ channel: 'webhook', to: `http://127.0.0.1:${server.address().port}/` }];
  await call('PUT', '/api/recipients/billing', { addresses });
  const text = `[by sale] (sale; !payment) [within ${WINDOW}s] ==> Notify { send [to billing] [digest off] }`;
  await call('PUT', '/api/subscriptions/unpaid', text);
  const publisher = await run.native();
  let turn = 0;
  run.atRate(50, async () => {
    const paid = turn++ % 5 !== 0;
    const data = { sale: ledger.next(!paid) };
    await publisher.publish({ topic: 'sale', data });
    if (paid) await publisher.publish({ topic: 'payment', data });
  });
}

async function chain(run) {
  const { call } = run.broker;
  const ledger = run.ledger('Two chained patterns, to MQTT', { ordered: true });
  await call('PUT', '/api/tables/limits', 'kind,most\npump,80\n');
  const high = "pressure [when value > lookup('limits', kind, 'most')]";
  await call('PUT', '/api/subscriptions/strain', `[by pump] (${high} & vibration) [within ${WINDOW}s]`);
  const twice = `[by key] repeat(matches/strain) [times 2] [within ${WINDOW}s]`;
  await call('PUT', '/api/subscriptions/wear', twice);
  const subscriber = await run.mqtt();
  await subscriber.on('message', (_topic, body) => ledger.arrive(JSON.parse(body).key)).subscribeAsync('matches/wear');
  const { client } = await run.stomp();
  const send = (topic, data) => client.publish({ destination: `/topic/${topic}`, body: JSON.stringify(data) });
  let turn = 0;
  run.atRate(20, () => {
    const worn = turn++ % 2 === 0;
    const pump = ledger.next(worn);
    for (const value of [90, worn ? 85 : 70]) {
      send('vibration', { pump });
      send('pressure', { pump, kind: 'pump', value });
    }
  });
}

export const PATTERNS = [sequence, absence, chain];
