/** The examples of subscriptions, bodies, and what the broker gives back. */
import { expect } from 'vitest';
import { testBroker } from '../support/broker.ts';
import { startWebServer } from '../support/web-server.ts';
import { BLOCKS, block, textOf } from './pages.ts';
import { example } from './rig.ts';

const OVERHEAT = `<subscription by="machine">
  <event topic="plant/temp"/>
  <notify><field name="peak" value="value"/><send to="on-call"/></notify>
</subscription>`;

const subscriptions = BLOCKS.filter(({ page, body }) => page !== 'cookbook' && /^<(subscription|notify)\b/.test(body));

/** Whether the event that this request publishes matches the pattern. */
async function expectMatch({ put, request, matches }, pattern, ...published) {
  await put('it', pattern);
  expect((await request('POST', ...published)).status).toBe(202);
  expect(await matches('it')).toHaveLength(1);
}

export default [
  example('subscriptions run', subscriptions, async (texts) => {
    const { put, api } = await testBroker();
    const state = '<state when="value > 90"><event topic="plant/temp"/></state>';
    for (const text of texts) {
      const id = /id="(.*?)"/.exec(text)?.[1] ?? 'part';
      await put(id, text.startsWith('<notify') ? `<subscription>${state}${text}</subscription>` : text);
      expect(await api.call('subscriptions.list', {})).toContainEqual(
        expect.objectContaining({ id, state: 'running' }),
      );
    }
  }),

  example(
    'a match, and its webhook',
    [block('language', '"subscription": "overheat"'), block('notifications', 'tocsin.match')],
    async (texts) => {
      const [match, hook] = texts.map((text) => JSON.parse(text));
      const [web, { api, put, publish, matches, clock }] = [await startWebServer(), await testBroker()];
      await api.call('recipients.put', { id: 'on-call', addresses: [{ channel: 'webhook', to: web.url }] });
      await put('overheat', OVERHEAT);
      clock.jump(Date.parse(match.time) - clock.now());
      const [{ id, time, data }] = match.events;
      await publish('plant/temp', { id, time, machine: match.key, ...data });
      await expect.poll(() => web.requests).toHaveLength(1);
      expect(await matches('overheat')).toMatchObject([{ ...match, id: expect.any(String) }]);
      expect(JSON.parse(web.requests[0].body)).toMatchObject({
        ...hook,
        data: { ...hook.data, id: expect.any(String) },
      });
    },
  ),

  example('an envelope', [block('formats', '"untyped"')], async ([line]) => {
    const type = { 'content-type': 'application/vnd.tocsin.events+ndjson' };
    const { id, time } = JSON.parse(line);
    const broker = await testBroker();
    broker.clock.jump(time - broker.clock.now());
    await expectMatch(
      broker,
      `plant/temp [when value > 90 AND $id = '${id}' AND $time = ${time}]`,
      '/events',
      line,
      type,
    );
  }),

  example('values by position', [block('formats', '"separator"')], async ([settings]) => {
    const broker = await testBroker({ settings: { 'adapter.tuple': JSON.parse(settings) } });
    const [, body, topic, when] = /With this one,\s`(.+)`\son\s`(.+)`\smeets\s`(.+)`/.exec(textOf('formats'));
    await expectMatch(broker, `${topic} [when ${when}]`, `/events/${topic}`, body);
  }),

  example('other XML', [block('formats', '<order')], async ([body]) => {
    const [, when] = /^meets `(.+)`/m.exec(textOf('formats'));
    await expectMatch(await testBroker(), `<event topic="orders" when="${when}"/>`, '/events/orders', body);
  }),

  example("a group's members", [block('notifications', '"members"')], async ([page]) => {
    const web = await startWebServer(({ url }, response) => response.end(url === '/' ? page : '{"members": []}'));
    const { api, request } = await testBroker();
    await api.call('recipients.put', { id: 'on-call', addresses: [{ channel: 'sms', to: '+12025550123' }] });
    await request('PUT', '/api/groups/ours', { url: web.url });
    expect(await (await request('POST', '/api/groups/ours/look-up')).json()).toMatchObject({ count: 2 });
    expect(web.requests.map(({ url }) => url)).toEqual(['/', `/${JSON.parse(page).next}`]);
  }),
];
