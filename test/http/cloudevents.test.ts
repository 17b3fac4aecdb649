import { CloudEvent, HTTP, Mode, emitterFor, httpTransport } from 'cloudevents';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cloudEventsAdapter } from '../../meta-services/adapters/cloudevents/index.ts';
import { FUZZ, bytes, damaged, expectNoCrash, startAdapter } from './adapter.ts';
import { serve } from './client.ts';

const STRUCTURED = 'application/cloudevents+json';
const BATCH = 'application/cloudevents-batch+json';
const required = { specversion: '1.0', id: 'e1', source: '/shop', type: 'com.example.order' };
const order = { ...required, time: '2026-01-05T10:00:00.000Z', subject: 'order-7', attempt: 2 };

describe.each([Mode.BINARY, Mode.STRUCTURED])('from the CloudEvents SDK in %s mode', (mode) => {
  async function emit(path, attributes) {
    const tocsin = await serve();
    const send = emitterFor(httpTransport(`${tocsin.url}${path}`), { mode });
    await send(new CloudEvent(attributes), { headers: tocsin.signed });
    return { ...tocsin, event: (await tocsin.events())[0] };
  }

  test('the attributes become the event’s own and its headers, and the type its topic', async () => {
    const { event, events } = await emit('/events', { ...order, data: { id: 'inner', time: 'noon', total: 12.5 } });
    expect(event).toMatchObject({ topic: 'com/example/order', id: 'e1', source: '/shop', time: order.time });
    expect(event.data).toEqual({ id: 'inner', time: 'noon', total: 12.5 });
    expect(Object.keys(event.headers).sort()).toEqual(['attempt', 'subject', 'type']);
    expect(await events("subject = 'order-7' AND attempt = 2 AND total > 12")).toHaveLength(1);
  });

  test('a topic in the address wins, and the type is still a header', async () => {
    const { event } = await emit('/events/orders', { ...order, data: { total: 1 } });
    expect(event).toMatchObject({ topic: 'orders', headers: { type: 'com.example.order' } });
  });

  test('an event needs no data', async () => {
    const { call, events } = await serve();
    const { headers, body } = HTTP[mode](new CloudEvent(order));
    await call('POST', '/events', body, headers);
    expect(await events()).toMatchObject([{ id: 'e1', data: null }]);
  });

  test('text arrives as it was sent', async () => {
    const { event } = await emit('/events', { ...order, datacontenttype: 'text/plain', data: 'Grüße' });
    expect(event).toMatchObject({ body: 'Grüße', contentType: 'text/plain' });
  });

  test('bytes arrive as they were sent', async () => {
    const { call, events } = await serve();
    const data = Uint8Array.of(0, 255, 128);
    const { headers, body } = HTTP[mode](new CloudEvent({ ...order, datacontenttype: 'image/png', data }));
    expect((await call('POST', '/events', body, headers)).status).toBe(202);
    expect(await events()).toMatchObject([{ body: 'AP+A', bodyEncoding: 'base64', contentType: 'image/png' }]);
  });
});

test('a batch is published whole or not at all', async () => {
  const { call, events } = await serve();
  const post = (batch) => call('POST', '/events', JSON.stringify(batch), { 'content-type': BATCH });
  const batch = ['a', 'b'].map((id) => new CloudEvent({ ...required, id, type: `kind.${id}`, data: 1 }));
  expect((await post([...batch, { ...required, source: null }])).body.detail).toMatch(
    /^Event 3 of the batch.*no source/,
  );
  expect((await post([])).body).toEqual({ ids: [] });
  expect((await post(batch)).body).toEqual({ ids: ['a', 'b'] });
  expect((await events()).map(({ topic }) => topic)).toEqual(['kind/a', 'kind/b']);
});

describe('the adapter alone', async () => {
  const adapter = await startAdapter(cloudEventsAdapter);
  const asHeaders = (attributes) => ({
    headers: Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value])),
  });

  test.each([
    [{ specversion: '2.0' }, 'CloudEvents "2.0" is not supported'],
    [{ id: 7 }, 'id must be text'],
    [{ time: 'noon' }, 'is not a time'],
    [{ type: 'a.#' }, 'type is its topic here'],
    [{ data_base64: '*' }, 'not base64'],
  ])('refuses %j', (change, message) => {
    const body = JSON.stringify({ ...required, ...change });
    expect(() => adapter.unpack(body, STRUCTURED, { topic: '' })).toThrow(message);
  });

  test('refuses other formats, and data that is not the JSON that it declares', () => {
    expect(() => adapter.unpack('', 'application/cloudevents+avro')).toThrow('not supported');
    expect(() => adapter.unpack('{', 'application/json', asHeaders(required))).toThrow('line 1, column 2');
  });

  test.each([
    ['Euro%20%E2%82%AC', 'Euro €'],
    ['"a \\"b\\""', 'a "b"'],
    ['100%', '100%'],
    [Buffer.from('é').toString('latin1'), 'é'],
  ])('the header value %s reads as %s', (subject, read) => {
    expect(adapter.unpack('', undefined, asHeaders({ ...required, subject }))[0].headers.subject).toBe(read);
  });

  test('damaged events give data or an InputError', () => {
    const names = fc.constantFrom(...Object.keys(order), 'data', 'data_base64', 'datacontenttype');
    const envelope = fc.dictionary(names, fc.jsonValue(), { maxKeys: 2 }).map((odd) => ({ ...order, ...odd }));
    const bodies = damaged(
      fc.oneof(envelope, fc.array(envelope, { maxLength: 2 })).map((all) => bytes(JSON.stringify(all))),
    );
    const types = fc.constantFrom(STRUCTURED, BATCH, 'application/json');
    fc.assert(
      fc.property(bodies, types, envelope.map(asHeaders), (...given) => expectNoCrash(adapter, ...given)),
      FUZZ,
    );
  });
});
