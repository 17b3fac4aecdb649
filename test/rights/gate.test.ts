import { describe, expect, test } from 'vitest';
import { STREAMS } from '../../sdk/api/index.ts';
import { CALLS } from '../support/calls.ts';
import { stringifyJson } from '../../engine/language/index.ts';
import { joiner } from '../client/rig.ts';
import { relay } from '../links/mesh-rig.ts';
import { dial } from '../native/client.ts';
import { login } from '../stomp/client.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { HIDDEN_IDS, PASSWORD, RIGHTS, SECRET, inputsFor, scriptOf, world } from './world.ts';

const SEED = Number(process.env.SEED ?? 17);
const CASES = [
  ['analyst', 'all but hr'],
  ['operator', 'only the plant'],
];

/** Positions in the broker's one order, and what is random or depends on its ports, mean nothing by themselves. */
const POSITIONS =
  /"(sequence|newest|forgotten|revision|position|next|previous|token|url|ports|address|packetId|size)":("[^"]*"|\d+|\{[^}]*\})/g;
const IDS = /\b[\da-f]{8}-[\w.-]+|backtest-[\w-]+|ACK \d+|mqttjs_\w+|(?<="id":)\d+/g;
/** A match's size, and where its preview is cut, depend on how long its ids are. */
const PREVIEW_ENDS = /("preview":.{70}).*/g;
const plainly = (answer) =>
  stringifyJson(answer)
    .replace(POSITIONS, '"$1":0')
    .replace(IDS, 'ID')
    .replaceAll(',"', ',\n"')
    .replace(PREVIEW_ENDS, '$1');

const answerOf = ({ narrow }, name, input) =>
  narrow.call(name, input).catch(({ status, message }) => ({ status, message }));
/** An id cannot be taken twice, and what hidden alerts depend on cannot be changed. That much must show. */
const isReserved = (answer) => answer?.status === 403 && /is taken by|depend on/.test(answer.message);

/** Listens by every protocol and stream. Gives what reads all that has come. */
async function listen(started, role) {
  const { broker, narrow, narrowToken: token } = started;
  const heard = {};
  const filters = ['#', '$tocsin/#'];
  const mqtt = await connectMqtt(broker, { username: 'narrow', password: PASSWORD, protocolVersion: 5, keepalive: 0 });
  for (const filter of [...filters, '$share/all/matches/#'])
    await mqtt.subscribeAsync(filter, { properties: { userProperties: { 'last-value': 'true' } } });
  const stomp = await login(broker.ports.stomp, { login: 'narrow', passcode: token });
  await stomp.subscribe('/topic/>', { 'last-value': 'true' });
  const native = await dial(broker.ports.native);
  await native.call('hello');
  await native.call('authenticate', { token });
  for (const topic of filters) await native.call('subscribe', { name: topic, topic, last: true });
  const door = await relay(() => broker.ports.native);
  const proxy = await joiner(started)({ url: door.url, token, publishes: ['plant/#', 'hr/#'], name: 'proxy' });
  for (const [name, spec] of Object.entries(STREAMS).filter(([, each]) => role === 'analyst' || each.role === role))
    for (const input of inputsFor(spec)) {
      const items = (heard[`${name} ${JSON.stringify(input)}`] = []);
      const watcher = { item: (item) => items.push(item), end: ({ status }) => items.push(status) };
      await narrow
        .watch(name, input, watcher, new AbortController().signal)
        .catch(({ message }) => items.push(message));
    }
  return async () => {
    await Promise.all([mqtt.unsubscribeAsync('none'), native.ask('unsubscribe', { name: 'none' }), proxy.flush()]);
    expect(door.text).not.toMatch(/hr\/pay|"edge"/);
    const frames = (await stomp.rest()).map(({ headers, body }) => [headers.destination, body]);
    return { ...heard, mqtt: mqtt.got, stomp: frames, native: native.messages };
  };
}

describe.each(CASES)('an %s who may read %s', (role, rights) => {
  const options = { role, subscribe: RIGHTS[rights] };
  const own = Object.entries(CALLS).filter(([, spec]) => ['operator', role].includes(spec.role));

  test('gets the same answers from two brokers that differ only in what it may not read', async () => {
    const both = await Promise.all([false, true].map((forbidden) => world({ ...options, forbidden })));
    const [plain, busy] = both;
    const each = (ask) => Promise.all(both.map(ask));
    await each((one) => answerOf(one, 'broker.pulse', {}));
    const early = await each((one) => listen(one, role));
    await each((one) => one.run(scriptOf(SEED)));
    const late = await each((one) => listen(one, role));
    await each((one) => one.play(scriptOf(SEED + 1).slice(0, 8)));
    for (const readers of [early, late]) {
      const [some, others] = await Promise.all(readers.map((read) => read()));
      expect(some.mqtt.length).toBeGreaterThan(5);
      for (const way of Object.keys(some)) expect(plainly(others[way]), way).toBe(plainly(some[way]));
    }
    expect(stringifyJson(await busy.call('inbox.list'))).toContain(SECRET);
    const metrics = await each(({ request, narrowToken }) =>
      request('GET', '/metrics', undefined, { authorization: `Bearer ${narrowToken}` }),
    );
    expect(await metrics[1].text()).toBe(await metrics[0].text());

    // Ids and sequence numbers differ between the two, so each is asked with all of its own, and what it finds is compared.
    const known = await each(async ({ call }) => {
      const lists = [
        call('events.list', { limit: 1000 }),
        call('deliveries.list', { limit: 1000 }),
        call('mutes.list'),
      ];
      const [{ events, newest }, ...others] = await Promise.all(lists);
      const [ids, more] = [events, others.flatMap(({ items }) => items)].map((all) => all.map(({ id }) => id));
      return {
        id: [...ids, ...more],
        event: ids,
        match: ids,
        sequence: Array.from({ length: newest }, (_, n) => n + 1),
      };
    });
    for (const [name, spec] of own.filter(([, { changes }]) => !changes))
      for (const field of Object.keys(known[0]).filter(
        (one) => spec.input.shape[one]?.safeParse(known[0][one][0]).success,
      )) {
        const found = await each(async (one, index) => {
          const answers = [];
          for (const value of known[index][field])
            answers.push(await answerOf(one, name, { ...(spec.input.shape.id && { id: 'moved' }), [field]: value }));
          return [...new Set(answers.filter(({ status }) => !status).map(plainly))].sort();
        });
        expect(found[1], `${name} by ${field}`).toEqual(found[0]);
      }

    for (const [name, spec] of own.toSorted(([, a], [, b]) => Number(!!a.changes) - Number(!!b.changes))) {
      const inputs = inputsFor(spec);
      expect(inputs.length, `There are no values for an input of ${name}. Add some in world.ts.`).toBeGreaterThan(0);
      for (const input of inputs) {
        const answer = await answerOf(busy, name, input);
        if (spec.changes && isReserved(answer)) continue;
        expect(plainly(answer), `${name} ${JSON.stringify(input)}`).toBe(plainly(await answerOf(plain, name, input)));
        if (name === 'events.publish') await each(({ settle }) => settle());
      }
    }
  });

  test('changes nothing of what others are told about the rest, by any call', async () => {
    const both = await Promise.all([1, 2].map(() => world({ ...options, forbidden: true })));
    const [untouched, tried] = both;
    await Promise.all(both.map((one) => one.run(scriptOf(SEED))));
    for (const one of both) await one.call('mutes.create', { key: `${SECRET}-2`, for: '1h' });
    const lists = await Promise.all(
      ['inbox', 'deliveries', 'mutes'].map((list) => tried.call(`${list}.list`, { limit: 1000 })),
    );
    const ids = lists.flatMap(({ items }) => items.map(({ id }) => id));
    const clients = (await tried.call('clients.list')).map(({ id }) => id);
    let done = 0;
    // What takes away goes last, so that what was made is there to be used first.
    for (const [name, spec] of own.toSorted(
      ([a], [b]) => Number(/delete|drop/.test(a)) - Number(/delete|drop/.test(b)),
    )) {
      const byId = [...[...ids, ...clients].map((id) => ({ id })), { ids }, ...HIDDEN_IDS.map((id) => ({ id, ids }))];
      const inputs = [...inputsFor(spec), ...byId.filter((input) => spec.input.safeParse(input).success)];
      // Its events are its own to publish, and one subscription reads those too.
      for (const input of name === 'events.publish' ? [] : inputs)
        if (!(await answerOf(tried, name, input))?.status) done++;
    }
    expect(done).toBeGreaterThan(100);

    const [before, after] = await Promise.all(
      [untouched, tried].map(async ({ play, pass, pager, call, matches }) => {
        await play(scriptOf(SEED + 2));
        await pass(120_000);
        const inbox = (await call('inbox.list', { search: SECRET, limit: 1000 })).items;
        return plainly({
          sent: pager.sent
            .filter(({ text }) => text.includes(SECRET))
            .map(({ to, text }) => `${to} ${text}`)
            .sort(),
          inbox: inbox.map(({ match, state }) => [match.subscription, match.key, state]),
          dead: (await call('deliveries.list', { state: 'dead', subscription: 'quiet' })).items.length,
          matches: await Promise.all(HIDDEN_IDS.map(matches)),
          pulled: await Promise.all(['band', 'mixed'].map((id) => call('subscriptions.pull', { id }))),
          clients: (await call('clients.list')).filter(({ user }) => user === 'admin').length,
        });
      }),
    );
    for (const address of ['hr-1', 'hr-2', 'hr-3']) expect(before).toContain(`${address} `);
    expect(after).toBe(before);
  });
});

test('every call declares its topics, and one that does not is refused even to the admin', async () => {
  const undeclared = Object.entries({ ...CALLS, ...STREAMS }).filter(([, { topics }]) => !topics);
  expect(undeclared).toEqual([]);
  const { call, broker } = await world({ forbidden: false, role: 'operator', subscribe: [] });
  expect(Object.keys(broker.api.calls).sort()).toEqual(Object.keys(CALLS).sort());
  const spec = CALLS['broker.info'];
  const { topics } = spec;
  delete spec.topics;
  await expect(call('broker.info').finally(() => (spec.topics = topics))).rejects.toThrow('does not say which topics');
});
