import { gzipSync } from 'node:zlib';
import { ExtData, encode as pack } from '@msgpack/msgpack';
import { encode as cbor } from 'cborg';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Fit, UntypedText } from '../../sdk/internal.ts';
import { objectAdapter } from '../../meta-services/adapters/object/index.ts';
import { FUZZ, bytes, damaged, expectNoCrash, startAdapter } from './adapter.ts';

const JSON_TYPE = 'application/json';
const LINES = 'application/x-ndjson';
const ENVELOPES = 'application/vnd.tocsin.events+ndjson';
const CBOR = 'application/cbor';
const PACK = 'application/msgpack';
const adapter = await startAdapter(objectAdapter, { maxInflatedBytes: 100_000 });
const { fit, read, unpack } = adapter;
const hex = (text) => Buffer.from(text, 'hex');
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

test('claims its own types, and is the last resort for any other', () => {
  for (const type of [JSON_TYPE, 'application/ld+json', LINES, 'application/jsonl', CBOR, 'application/x-msgpack']) {
    expect(fit('', type)).toBe(Fit.byContentType);
  }
  for (const type of [undefined, 'text/plain', 'image/png']) expect(fit('', type)).toBe(Fit.lastResort);
});

describe('a body that is one value', () => {
  test.each([
    ['21.5', 21.5],
    ['ON\n', 'ON'],
    ['true', true],
    ['9007199254740993', 9007199254740993n],
    ['[INFO] started', '[INFO] started'],
    ['2026-01-05', '2026-01-05'],
    ['007', new UntypedText('007')],
    ['', null],
  ])('%j is the field value', (body, value) => expect(read(body).field('value')).toEqual(value));

  test('is read in its charset, and bytes that are no text are unreadable', () => {
    expect(read([0x63, 0x61, 0x66, 0xe9], 'text/plain; charset=windows-1252').data).toBe('café');
    expect(() => read([0, 1, 2])).toThrow('not text');
    expect(() => read([0x89, 0x50, 0x4e, 0x47])).toThrow('not valid UTF-8');
  });
});

describe('JSON', () => {
  test('id and time set the event’s own, and the body stays as it came', () => {
    const body = '{ "id": 18446744073709551615, "time": "2026-01-05T10:00:00Z" }';
    expect(unpack(body, JSON_TYPE)).toMatchObject([
      { topic: 't', id: '18446744073709551615', time: Date.UTC(2026, 0, 5, 10), body: bytes(body) },
    ]);
    expect(unpack('{"time": 1767607200}')[0].time).toBe(1767607200_000);
    expect(unpack('{"time": "noon"}', JSON_TYPE)).toMatchObject([{ time: undefined, data: { time: 'noon' } }]);
  });

  test('a fault has its line and column, but only a body that declares JSON can have one', () => {
    expect(() => unpack('{\n  "a": oops}', JSON_TYPE)).toThrow('line 2, column 8');
    for (const type of [undefined, 'text/plain', 'application/x-unknown']) {
      expect(unpack('{"a": oops}', type)).toEqual([{ topic: 't', body: bytes('{"a": oops}'), contentType: type }]);
    }
  });

  test('reads the same with a byte-order mark, in UTF-16, or gzipped', () => {
    const text = '\uFEFF{"name": "Zürich"}\r\n';
    for (const body of [text, Buffer.from(text, 'utf16le'), gzipSync(text)]) {
      for (const type of [JSON_TYPE, undefined]) expect(unpack(body, type)[0].data).toEqual({ name: 'Zürich' });
    }
  });
});

describe('JSON lines', () => {
  test.each([LINES, JSON_TYPE, undefined])('are an event each, sent as %s', (type) => {
    expect(unpack('{"id":"a"}\r\n\r\n{"id":"b"}\r{"n":3}\n', type)).toMatchObject([
      { id: 'a', body: bytes('{"id":"a"}'), contentType: JSON_TYPE },
      { id: 'b' },
      { data: { n: 3 } },
    ]);
  });

  test('a fault names its line', () => {
    expect(() => unpack('{}\n\n{"a":}', LINES)).toThrow('line 3, column 6');
    expect(() => unpack('{}\n{"a":nan,"b":nan,"c":}', LINES)).toThrow('line 2, column 22');
  });

  test('are bounded in number', () => {
    expect(unpack('1\n'.repeat(100_000), LINES)).toHaveLength(100_000);
    expect(() => unpack('1\n'.repeat(100_001), LINES)).toThrow('more than 100,000 lines');
  });

  test('envelopes keep topic, id and time apart from the data', () => {
    const body = '{"topic":"a/b","id":"f:1","time":1000,"data":{"time":"noon"},"untyped":true}\n{"data":5}';
    expect(unpack(body, ENVELOPES)).toEqual([
      { topic: 'a/b', id: 'f:1', time: 1000, data: { time: 'noon' }, form: 'untyped', contentType: JSON_TYPE },
      { topic: 't', data: 5, contentType: JSON_TYPE },
    ]);
    expect(() => unpack('{"dtaa":1}', ENVELOPES)).toThrow('Line 1: There is no field "dtaa". Did you mean data?');
    expect(() => unpack('{"id":"a"}', ENVELOPES)).toThrow('data is missing');
  });
});

describe.each([
  [CBOR, (value) => cbor(value)],
  [PACK, (value) => pack(value, { useBigInt64: true, maxDepth: 1000 })],
])('%s', (type, encode) => {
  test('gives back what was encoded', () => {
    const values = fc.jsonValue().filter((value) => !JSON.stringify(value).includes('__proto__'));
    const plain = values.map((value) => JSON.parse(JSON.stringify(value)));
    fc.assert(fc.property(plain, (value) => void expect(read(encode(value), type).data).toEqual(value)));
  });

  test('reads long lists, maps and text', () => {
    for (const length of [20, 300, 70_000]) {
      const list = Array.from({ length }, (_, i) => i - 200);
      const value = { list, text: 'x'.repeat(length), map: { ...list } };
      expect(JSON.stringify(read(encode(value), type).data.list)).toBe(JSON.stringify(list));
    }
  });

  test('keeps 64-bit integers, as numbers where that loses nothing, and gives bytes as base64', () => {
    const value = { big: 2n ** 64n - 1n, low: -(2n ** 63n), small: 5n, raw: bytes('hi'), odd: NaN };
    expect(read(encode(value), type).data).toEqual({ ...value, small: 5, raw: 'aGk=', odd: null });
  });

  test('a map is known by its look, and sets id and time', () => {
    expect(unpack(encode({ id: 'e1', time: 1767607200 }))).toMatchObject([{ id: 'e1', time: 1767607200_000 }]);
  });

  test('refuses a body that is cut short or nested too deep', () => {
    expect(() => unpack(encode({ name: 'value' }).slice(0, -1), type)).toThrow('not valid');
    expect(read(encode(nested(64)), type).data).toEqual(nested(64));
    expect(() => read(encode(nested(65)), type)).toThrow('more than 64 deep');
    const endless = Buffer.concat([Buffer.alloc(200_000, type === CBOR ? 0x81 : 0x91), hex('00')]);
    expect(() => read(endless, type)).toThrow('more than 64 deep');
  });
});

test.each([
  ['c11a514b67b0', '2013-03-21T20:04:00.000Z'],
  ['c249010000000000000000', 18446744073709551616n],
  ['c349010000000000000000', -18446744073709551617n],
  ['c48221196ab3', 273.15],
  ['d82063613a62', 'a:b'],
  ['f93e00', 1.5],
  ['f7', null],
  ['a201020304', { 1: 2, 3: 4 }],
  ['bf61610161629f0203ffff', { a: 1, b: [2, 3] }],
  ['7f657374726561646d696e67ff', 'streaming'],
  ['a161615f42010243030405ff', { a: 'AQIDBAU=' }],
])('CBOR %s', (body, value) => expect(read(hex(body), CBOR).data).toEqual(value));

test('MessagePack reads timestamps and extensions, and makes no room for values that are only announced', () => {
  const body = pack({ at: new Date(1500), own: new ExtData(7, bytes('abc')) });
  expect(read(body, PACK).data).toEqual({ at: '1970-01-01T00:00:01.500Z', own: { type: 7, data: 'YWJj' } });
  expect(() => read(hex('dcffff'.repeat(100_000)), PACK)).toThrow('ends before the values that it announces');
});

test('gzip is bounded, and a damaged one is refused', () => {
  expect(() => unpack(gzipSync(Buffer.alloc(20e6, ' ')), JSON_TYPE)).toThrow('over the limit of 100,000 bytes');
  const whole = gzipSync('{"a":1}\n'.repeat(50));
  expect(unpack(Buffer.concat([whole, whole]), LINES)).toHaveLength(100);
  for (let length = 3; length < whole.length; length++) {
    expect(() => unpack(whole.subarray(0, length), LINES), `cut at ${length}`).toThrow('cannot be inflated');
  }
});

test('damaged bodies give data or an InputError', () => {
  const record = fc.record({ id: fc.jsonValue(), time: fc.oneof(fc.integer(), fc.jsonValue()), data: fc.jsonValue() });
  const forms = [
    [JSON_TYPE, (value) => bytes(JSON.stringify(value))],
    [JSON_TYPE, (value) => gzipSync(JSON.stringify(value))],
    [LINES, (value) => bytes(`${JSON.stringify(value)}\n`.repeat(2))],
    [ENVELOPES, (value) => bytes(JSON.stringify(value))],
    [CBOR, (value) => cbor(value)],
    [PACK, (value) => pack(value)],
  ] as const;
  const cases = fc.oneof(
    ...forms.map(([type, encode]) => fc.tuple(damaged(record.map(encode)), fc.constantFrom(type, type, undefined))),
  );
  fc.assert(
    fc.property(cases, ([body, type]) => expectNoCrash(adapter, body, type)),
    FUZZ,
  );
});
