import fc from 'fast-check';
import { expect, test } from 'vitest';
import { liveLogReader } from '../formats/files/live-log.ts';
import { readRecords } from '../formats/files/records.ts';
import { carried, site, soon } from './links/mesh-rig.ts';
import { login } from './stomp/client.ts';
import { connectMqtt } from './support/mqtt.ts';

const number = fc.oneof(
  fc.integer(),
  fc.integer({ min: -9999, max: 9999 }).map((n) => n / 100 + 0),
);
const notFinite = fc.mixedCase(fc.constantFrom('nan', 'inf', '-inf', '-nan', 'infinity'));
const plain = fc.oneof(number, fc.boolean(), fc.constantFrom(null, 'nan', 'a,}', 'http://x', '21 °C', 'say "inf"'));

/** Each as it is written, and as it must be read. */
const exact = (value) => [JSON.stringify(value), value];
const comma = fc.constantFrom('', '', ',', ' , ');
const scalar = fc.oneof(
  plain.map(exact),
  notFinite.map((text) => [text, null]),
);
const list = fc
  .tuple(fc.array(scalar, { minLength: 1, maxLength: 3 }), comma)
  .map(([items, end]) => [`[${items.map(([text]) => text)}${end}]`, items.map(([, value]) => value)]);
const fields = fc.record(
  {
    boiler: scalar,
    Cellar: scalar,
    info: list,
    time: fc.constantFrom('21:49', '2026-01-04T10:00:00Z', 1767520800, 'soon', true).map(exact),
    id: fc.constantFrom('e7', 7, '', 'x'.repeat(2000), { nested: 1 }).map(exact),
  },
  { requiredKeys: ['boiler'] },
);
const payloads = fc
  .tuple(fields, comma, fc.constantFrom('', '\0', ' \0\0', '  ', '\r\n'))
  .map(([all, end, padding]) => ({
    body: `{${Object.entries(all).map(([name, [text]]) => `"${name}":${text}`)}${end}}${padding}`,
    data: Object.fromEntries(Object.entries(all).map(([name, [, value]]) => [name, value])),
  }));

test('one payload gives the same fields, id and time by every way in, and subscribers get its bytes', async () => {
  const far = await site('far');
  const bridge = { brokers: [{ url: `127.0.0.1:${far.broker.ports.mqtt}`, in: ['in/bridge'] }] };
  const near = await site('near', {}, { 'link.mqtt-bridge': bridge });
  const linked = await site('linked', { brokers: [{ url: near.native }] });
  await near.put('all', 'in/# ==> Notify { field [name cellar] [value CELLAR] }');
  await soon([near], () => near.api.call('links.list', {})).toMatchObject([{ state: 'up' }, { state: 'up' }]);
  await soon([linked], () => carried(linked)).toContain('out: in/#');
  const [mqtt, atFar, atLinked, listener] = await Promise.all(
    [near, far, linked, near].map(({ broker }) => connectMqtt(broker)),
  );
  await listener.subscribeAsync('in/#');
  const [stomp, native] = [await login(near.broker.ports.stomp), await near.signIn()];
  const post = (type) => async (topic, body) =>
    expect(
      (await near.request('POST', `/events/${topic}`, Buffer.from(body), type && { 'content-type': type })).status,
    ).toBe(202);
  const ways = {
    mqtt: (topic, body) => mqtt.publishAsync(topic, body, { qos: 1 }),
    bridge: (topic, body) => atFar.publishAsync(topic, body, { qos: 1 }),
    link: (topic, body) => atLinked.publishAsync(topic, body, { qos: 1 }),
    stomp: (topic, body) =>
      stomp.send(`/topic/${topic.replace('/', '.')}`, body, { 'content-length': Buffer.byteLength(body) }),
    native: (topic, text) => native.call('publish', { topic, text }),
    console: (topic, body) => near.api.call('events.publish', { topic, body }),
    http: post(undefined),
    json: post('application/json'),
    curl: post('application/x-www-form-urlencoded'),
  };
  const count = Object.keys(ways).length;
  let sent = 0;

  const agree = async ({ body, data }) => {
    for (const [name, send] of Object.entries(ways)) await send(`in/${name}`, body);
    sent += count;
    await soon([linked], () => listener.got.length).toBe(sent);
    expect(listener.got.slice(-count)).toEqual(Array(count).fill(body));
    const matches = (await near.matches('all')).slice(-count);
    expect(matches.map(({ events }) => events[0].topic).sort()).toEqual(
      Object.keys(ways)
        .map((way) => `in/${way}`)
        .sort(),
    );
    for (const {
      fields,
      events: [event],
    } of matches) {
      expect([event.data, fields], event.topic).toEqual([data, { cellar: data.Cellar ?? null }]);
      const hasTime = ['2026-01-04T10:00:00Z', 1767520800].includes(data.time);
      expect(event.time, event.topic).toMatch(hasTime ? '2026-01-04T10:00:00.000Z' : '2026-01-05T');
      expect(event.id, event.topic).toMatch(['e7', 7].includes(data.id) ? new RegExp(`^${data.id}$`) : /^\w+-\d+$/);
    }

    const lines = [];
    const file = { name: 'device.jsonl', bytes: Buffer.from(`${body.trimEnd()}\n${body}`) };
    for await (const batch of readRecords(file, { onRemark: expect.unreachable }))
      lines.push(...batch.map((each) => each.data));
    expect(lines).toEqual([data, data]);
    expect(liveLogReader({ preset: 'json' })(body, 0).data).toEqual(data);
  };
  await fc.assert(fc.asyncProperty(payloads, agree), { numRuns: 40 });
});
