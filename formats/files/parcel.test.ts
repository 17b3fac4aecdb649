import { expect, test } from 'vitest';
import { Packer, Unpacker, type TimedEvent } from './parcel.ts';

const event = (data, more = {}): TimedEvent => ({ topic: 'a', id: 'e', time: 1.5e12, data, size: 9, ...more });

test('events come out of their parcels as they went in', () => {
  const events = [
    event({ a: 'x', b: '' }),
    event({ a: 'x', b: 'é😀' }, { id: 'other' }),
    event({ b: 'x', a: 'é😀' }),
    event({ b: 0, a: -1.5 }),
    event({ b: -0, a: 2n ** 63n }, { topic: 'b' }),
    event({ b: null, a: [true, { deep: 1 }] }, { topic: 'b', form: 'untyped' }),
    event(JSON.parse('{"__proto__":"x","1":"y"}')),
    event({ a: 'x' }, { priority: 0, headers: { h: 1 } }),
    ...['text', null, [1], {}].map((data) => event(data)),
  ];
  const [packer, unpacker] = [new Packer(), new Unpacker()];
  for (const batch of [events, [], ...events.map((each) => [each]), Array(5000).fill(events[0])]) {
    for (const each of batch) packer.event(each);
    unpacker.open(structuredClone(packer.take()));
    const got: TimedEvent[] = [];
    while (unpacker.hasMore) got.push(unpacker.event());
    const inOrder = ({ data }) => Object.entries(data ?? {});
    expect(got).toEqual(batch);
    expect(got.map(inOrder)).toEqual(batch.map(inOrder));
  }
});
