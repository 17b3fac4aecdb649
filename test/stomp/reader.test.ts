import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TocsinError } from '../../sdk/internal.ts';
import { readDestination, spellTopic } from '../../meta-services/protocols/stomp/destination.ts';
import { FrameReader } from '../../meta-services/protocols/stomp/reader.ts';
import { FUZZ, bytes, damaged } from '../http/adapter.ts';
import { dial, frameText, stompBroker } from './client.ts';

const LIMITS = { maxHeaders: 8, maxHeaderBytes: 400, maxBodyBytes: 100 };
const chunkSize = fc.integer({ min: 1, max: 50 });

/** The frames, and then the refusal if there is one. */
function readAll(stream, size, version = '1.2', limits = LIMITS) {
  const reader = Object.assign(new FrameReader(limits), { version });
  const read = [];
  try {
    for (let at = 0; at < stream.length; at += size) {
      reader.push(Buffer.from(stream.subarray(at, at + size)));
      for (let frame; (frame = reader.next());)
        read.push([frame.command, [...frame.headers], Buffer.from(frame.body).toString('hex')]);
    }
  } catch (error) {
    expect(error).toBeInstanceOf(TocsinError);
    read.push(error.message);
  }
  return read;
}

const text = (minLength) => fc.string({ unit: fc.constantFrom(...'ab :\\\r\n부😀'), minLength, maxLength: 6 });
const escape = (raw) =>
  raw.replaceAll('\\', '\\\\').replaceAll(':', '\\c').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
const frames = fc.array(
  fc.record({
    headers: fc.uniqueArray(fc.tuple(text(1), text(0)), { maxLength: 4, selector: ([name]) => name }),
    body: fc.uint8Array({ maxLength: 30 }),
    end: fc.constantFrom('\n', '\r\n'),
    beats: fc.nat(2),
  }),
  { maxLength: 4 },
);
const allHeaders = ({ headers, body }) =>
  body.includes(0) ? [...headers, ['content-length', `${body.length}`]] : headers;
const write = (list) =>
  Buffer.concat(
    list.flatMap((frame) => {
      const lines = ['SEND', ...allHeaders(frame).map((pair) => pair.map(escape).join(':')), '', ''];
      return [bytes(frame.end.repeat(frame.beats) + lines.join(frame.end)), frame.body, bytes([0])];
    }),
  );

test('frames are read as they were written, however the stream is cut', () => {
  fc.assert(
    fc.property(frames, chunkSize, (list, size) => {
      expect(readAll(write(list), size)).toEqual(
        list.map((frame) => ['SEND', allHeaders(frame), Buffer.from(frame.body).toString('hex')]),
      );
    }),
  );
});

test('a damaged stream gives the same frames and the same refusal, however it is cut', () => {
  fc.assert(
    fc.property(
      damaged(frames.map(write)),
      chunkSize,
      fc.constantFrom('1.0', '1.1', '1.2'),
      (stream, size, version) => {
        expect(readAll(stream, size, version)).toEqual(readAll(stream, Infinity, version));
      },
    ),
    FUZZ,
  );
});

test('of a repeated header the first counts', () => {
  expect(readAll(bytes('SEND\na:1\na:2\n\n\0'), 100)).toEqual([['SEND', [['a', '1']], '']]);
});

test('a large frame can come a byte at a time', () => {
  const limits = { ...LIMITS, maxHeaderBytes: 65_536, maxBodyBytes: 2 ** 20 };
  const stream = bytes(frameText('SEND', { a: 'x'.repeat(60_000) }, 'x'.repeat(2 ** 19)));
  expect(readAll(stream, 1, '1.2', limits)).toEqual(readAll(stream, Infinity, '1.2', limits));
});

test('every topic has a destination that means it', () => {
  const level = fc
    .array(fc.constantFrom('a', '.', '*', '>', '%', '2E', '2a', '25'), { maxLength: 4 })
    .map((parts) => parts.join(''));
  const topics = fc.array(level, { minLength: 1, maxLength: 3 }).map((levels) => levels.join('/'));
  fc.assert(
    fc.property(topics.filter(Boolean), (topic) => void expect(readDestination(spellTopic(topic)).topic).toBe(topic)),
  );
});

test('no conversation makes the server fail, or leaves anything behind', async () => {
  const faults = [];
  const { port, api, queues } = await stompBroker(
    {},
    { log: ({ level, message }) => level === 'error' && faults.push(message) },
  );
  const pick = (...choices) => fc.constantFrom(...choices);
  const often = (...choices) => fc.option(pick(...choices), { freq: 3, nil: undefined });
  const destination = pick('/topic/t', '/queue/q');
  const id = pick(1, 2, 3);
  const frame = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(
        pick('SEND'),
        fc.record({ destination, persistent: often(true), transaction: pick(undefined, 'a') }),
      ),
    },
    {
      weight: 3,
      arbitrary: fc.tuple(pick('ACK', 'NACK'), fc.record({ id: pick(1, 1, 2), transaction: pick(undefined, 'a') })),
    },
    fc.tuple(pick('SUBSCRIBE'), fc.record({ id, destination, ack: often('client', 'client-individual') })),
    fc.tuple(pick('UNSUBSCRIBE'), fc.record({ id })),
    fc.tuple(pick('BEGIN', 'COMMIT', 'ABORT'), fc.record({ transaction: pick('a') })),
  );
  const opening = [
    ['CONNECT', { 'accept-version': '1.2' }],
    ['SUBSCRIBE', { id: 1, destination: '/topic/t', ack: 'client' }],
    ['BEGIN', { transaction: 'a' }],
    ...Array(2).fill(['SEND', { destination: '/topic/t' }]),
  ];
  const spell = ([command, headers]) => frameText(command, JSON.parse(JSON.stringify(headers)));
  const conversation = fc
    .array(frame, { maxLength: 12 })
    .map((list) => bytes([...opening, ...list].map(spell).join('')));
  for (const stream of fc.sample(fc.oneof(conversation, damaged(conversation)))) {
    const client = await dial(port);
    client.socket.end(stream);
    await client.closed;
  }
  await expect.poll(() => api.call('clients.list', {})).toEqual([]);
  expect((await queues()).filter(({ kind, consumers }) => kind !== 'queue' || consumers > 0)).toEqual([]);
  expect(faults).toEqual([]);
});
