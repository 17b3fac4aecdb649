import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TopicTree, filterCovers, filtersOverlap, topicMatches } from '../../sdk/internal.ts';
import { START, testBroker } from '../support/broker.ts';
import { bytes, probedBroker, textOf } from '../support/probe.ts';

test('a declared type is enforced, and a rejected event is kept with its reason', async () => {
  const first = await testBroker();
  const fields = [
    { name: 'value', type: 'double', required: true },
    { name: 'count', type: 'int' },
  ];
  await first.api.call('types.put', { topic: 'plant/+', fields });
  await first.broker.stop();

  const { api, publish, request } = await testBroker({ dataDir: first.dataDir });
  await publish('plant/temp', { value: 1.5, other: 'x' });
  await expect(publish('plant/temp', { valeu: 1 })).rejects.toThrow(
    'lacks the required field "value", but has "valeu"',
  );
  const batch = await request('POST', '/events/plant/temp', '{"value":1}\n{"value":1,"count":2.5}', {
    'content-type': 'application/x-ndjson',
  });
  expect((await batch.json()).detail).toContain('"count" is 2.5, which is no int');
  expect((await api.call('events.list', {})).events).toHaveLength(1);
  expect(await api.call('rejections.list', { limit: 1 })).toMatchObject({
    total: 2,
    rejections: [{ topic: 'plant/temp', body: '{"value":1,"count":2.5}' }],
  });
  await api.call('types.delete', { topic: 'plant/+' });
  await publish('plant/temp', {});
});

test('a publisher advertises by publishing, and is held to it until it withdraws', async () => {
  const { session, api, publish } = await probedBroker();
  await session.publish({
    topic: '$tocsin/advertise',
    body: bytes('{"topic":"t","fields":[{"name":"v","type":"long","required":true}]}'),
  });
  expect(await api.call('advertisements.list', {})).toMatchObject([{ source: 'probe', topic: 't' }]);
  expect(() => session.publish({ topic: 't', body: bytes('{}') })).toThrow('what its source advertised');
  await publish('t', {});
  await session.publish({ topic: '$tocsin/withdraw', data: { topic: 't' } });
  expect(session.publish({ topic: 't', body: bytes('{}') })).toBeUndefined();
  await expect(publish('$tocsin/desktop')).rejects.toThrow("the broker's own");
});

test('retained values outlive a restart; last values need no asking to be kept', async () => {
  const first = await probedBroker();
  for (const [topic, text, more] of [
    ['a/1', 'old'],
    ['a/1', 'one'],
    ['a/2', 'two'],
    ['a/2', ''],
    ['a/3', 'stale', { expires: START + 1 }],
  ]) {
    await first.session.publish({ topic, body: bytes(text), retained: true, ...more });
  }
  await first.broker.stop();
  const { session, clock } = await probedBroker({ dataDir: first.dataDir });
  clock.advance(1);
  session.publish({ topic: 'a/4', body: bytes('plain') });
  expect(session.retained('a/+').map(textOf)).toEqual(['one']);
  expect(session.lastValues('a/#').map(textOf)).toEqual(['one', 'plain']);
});

test('only what something durable wants waits for the disk, and an expired event reaches nobody', async () => {
  const { session, put } = await probedBroker();
  const seen = [];
  session.subscribe({ topic: '#', receive: (event) => seen.push(event.topic) });
  await put('s', '[durable true] (A; B) [within 1m]');
  expect(session.publish({ topic: 'C' })).toBeUndefined();
  expect(session.publish({ topic: 'D', expires: START })).toBeUndefined();
  void session.publish({ topic: 'A' });
  const saved = session.publish({ topic: 'B' });
  expect(seen).toEqual(['C', 'A', 'B']);
  await saved;
  expect(seen).toEqual(['C', 'A', 'B', 'matches/s']);
});

test('a receiver can have any event as JSON, and a body that nothing reads as it came', async () => {
  const { session, access } = await probedBroker();
  const [convert, seen] = [access.converter('json'), []];
  session.subscribe({ topic: 't', receive: (event) => seen.push(convert(event)) });
  session.publish({ topic: 't', body: Uint8Array.of(0xa1, 0x61, 0x76, 0x01), contentType: 'application/cbor' });
  session.publish({ topic: 't', body: Uint8Array.of(0xff, 0xfe, 0xfd), contentType: 'image/x-raw' });
  expect([textOf(seen[0]), [...seen[1].body]]).toEqual(['{"v":1}', [0xff, 0xfe, 0xfd]]);
  expect(() => access.converter('jsno')).toThrow('Did you mean json?');
});

test('sources show their rates and the fields that they were seen with', async () => {
  const { session, api, clock } = await probedBroker();
  for (let second = 0; second < 20; second++) {
    for (let i = 0; i < 5; i++) session.publish({ topic: 't', body: bytes('{"a":{"b c":1.5},"on":true}') });
    clock.advance(1000);
  }
  const [{ id, count, rate, topics }] = await api.call('sources.list', {});
  expect([id, count, Math.round(rate)]).toEqual(['probe', 100, 5]);
  expect(topics[0].fields).toEqual([
    { name: 'a."b c"', type: 'number', sample: 1.5 },
    { name: 'on', type: 'boolean', sample: true },
  ]);
});

test('the topic tree, and the tests between two filters, agree with matching topics one by one', () => {
  const levels = (from) =>
    fc.array(fc.constantFrom(...from), { minLength: 1, maxLength: 3 }).map((all) => all.join('/'));
  const filter = fc.oneof(
    levels(['a', '$b', '+']),
    levels(['a', '$b', '+']).map((head) => `${head}/#`),
    fc.constant('#'),
  );
  const extend = (topics) =>
    topics.flatMap((topic) => ['a', '$b', 'c'].map((level) => (topic ? `${topic}/${level}` : level)));
  const topics = [1, 2, 3, 4].flatMap((depth) =>
    Array(depth)
      .fill(extend)
      .reduce((all, next) => next(all), ['']),
  );
  const ofTopics = new TopicTree();
  for (const topic of topics) ofTopics.set(topic, topic);
  fc.assert(
    fc.property(fc.uniqueArray(filter, { minLength: 3 }), ([gone, ...filters]) => {
      const tree = new TopicTree();
      for (const each of [gone, ...filters]) tree.set(each, each);
      tree.delete(gone);
      for (const topic of topics)
        expect(tree.match(topic).sort()).toEqual(filters.filter((each) => topicMatches(each, topic)).sort());
      const [a, b] = filters;
      expect(ofTopics.within(a).sort()).toEqual(topics.filter((topic) => topicMatches(a, topic)).sort());
      const ofB = topics.filter((topic) => topicMatches(b, topic));
      expect(filtersOverlap(a, b)).toBe(ofB.some((topic) => topicMatches(a, topic)));
      if (filterCovers(a, b)) expect(ofB.every((topic) => topicMatches(a, topic))).toBe(true);
    }),
    { numRuns: 100 },
  );
});
