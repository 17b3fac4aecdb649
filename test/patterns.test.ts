import { describe, expect, test } from 'vitest';
import { ManualClock } from '../sdk/internal.ts';
import additions from './cases/additions.json';
import corrections from './cases/corrections.json';
import { pairs } from './detection/rig.ts';
import { backtest, timeOf } from './support/backtest.ts';
import { testBroker } from './support/broker.ts';
import { cases, inAnyOrder, payloads } from './support/cases.ts';
import { connectMqtt } from './support/mqtt.ts';

const WAYS = {
  async MQTT({ broker }) {
    const client = await connectMqtt(broker, { keepalive: 0 });
    return (topic, body) => client.publishAsync(topic, body, { qos: 1 });
  },
  HTTP:
    ({ request }) =>
    async (topic, body) => {
      const answer = await request('POST', `/events/${topic}`, body, { 'content-type': 'application/json' });
      expect(answer.status, await answer.text()).toBe(202);
    },
};

const pinned = (xml, { filter, detector }) =>
  xml.replace(/<subscription id="\w+"/, `<subscription filter="${filter}" detector="${detector}"`);

describe.each(pairs)('$filter with $detector', (pair) => {
  test.each(cases)('$name', async ({ subscription, events, until, matches: expected }) => {
    const { matches } = await backtest(subscription, events, { ...pair, until });
    expect(inAnyOrder(matches)).toEqual(inAnyOrder(expected));
    for (const [at, { fields }] of expected.entries()) if (fields) expect(matches[at].fields).toEqual(fields);
  });
});

describe.each(Object.keys(WAYS))('live over %s, under every filter and detector', (way) => {
  async function start(xml, time) {
    const started = await testBroker({ clock: new ManualClock(time) });
    for (const [index, pair] of pairs.entries()) await started.put(`s${index}`, pinned(xml, pair));
    const all = () => Promise.all(pairs.map((_, index) => started.matches(`s${index}`)));
    return { ...started, all, send: await WAYS[way](started) };
  }

  test.each([...corrections.cases, ...(way === 'MQTT' ? additions.cases : [])])(
    '$name',
    async ({ subscription, events, until, matches }) => {
      const { clock, send, all } = await start(subscription, timeOf(events[0].time));
      for (const event of events) {
        clock.advance(timeOf(event.time) - clock.now());
        await send(event.topic, JSON.stringify(event));
      }
      if (until) clock.advance(timeOf(until) - clock.now());
      expect((await all()).map(inAnyOrder)).toEqual(pairs.map(() => inAnyOrder(matches)));
    },
  );

  test.each(payloads)('$body meets $when', async ({ body, when }) => {
    const { send, all } = await start(`<subscription id="case"><event topic="A" when="${when}"/></subscription>`, 0);
    await send('A', body);
    expect((await all()).map(({ length }) => length)).toEqual(pairs.map(() => 1));
  });
});
