import fc from 'fast-check';
import { XMLParser } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { readXmlRecords } from '../../formats/files/xml.ts';
import { TocsinEvent, XmlSplitter, findRecords, parseXml } from '../../sdk/internal.ts';
import { recordAdapter } from '../../meta-services/adapters/record/index.ts';
import { writeRecord } from '../../meta-services/adapters/record/writer.ts';
import { FUZZ, bytes, damaged, expectNoCrash, startAdapter } from '../http/adapter.ts';
import { BOILER, TEXTS, encoded, numbered } from './samples.ts';

const adapter = await startAdapter(recordAdapter);

const pick = (...choices) => fc.constantFrom(...choices);
const joined = (part, maxLength = 3) => fc.array(part, { maxLength }).map((parts) => parts.join(''));
const name = pick('a', 'ab', 'x:b', 'c-1.d', '_이름');
const words = joined(pick('a', ' ', '>', '/', '=', '부산', '&lt;', '&amp;', '&quot;', '&#65;', '&#x1F600;'));
const aside = pick('<!-- <a> -> -->', '<![CDATA[</a>&]] >]]>', '<![CDATA[]]>');
const attributes = fc
  .uniqueArray(fc.tuple(name, pick('=', ' = '), pick('"', "'"), words), { maxLength: 3, selector: ([key]) => key })
  .map((list) => list.map(([key, equals, mark, value]) => ` ${key}${equals}${mark}${value}${mark}`).join(''));
const { element } = fc.letrec((tie) => ({
  element: fc
    .tuple(
      name,
      attributes,
      pick('', ' ', '\n'),
      fc.option(joined(fc.oneof({ maxDepth: 4 }, words, aside, tie('element')))),
    )
    .map(([tag, list, blank, inside]) =>
      inside === null ? `<${tag}${list}${blank}/>` : `<${tag}${list}${blank}>${inside}</${tag}${blank}>`,
    ),
}));
const document = fc.tuple(pick('', '<?xml version="1.0"?>\n', '<!-- <x> -->'), element).map((parts) => parts.join(''));

test('the splitter finds the end of each document, however the stream is cut', () => {
  fc.assert(
    fc.property(
      fc.array(document, { maxLength: 4 }),
      fc.integer({ min: 1, max: 40 }),
      pick('utf8', 'utf16le'),
      (documents, size, encoding) => {
        const stream = Buffer.from(documents.join(''), encoding);
        const splitter = new XmlSplitter();
        const ends = [0];
        for (let start = 0; start < stream.length; start += size) {
          const chunk = stream.subarray(start, start + size);
          for (let at = 0; (at = splitter.findEnd(chunk, at)) >= 0;) ends.push(start + at);
        }
        expect(ends.slice(1).map((end, i) => stream.toString(encoding, ends[i], end))).toEqual(documents);
      },
    ),
  );
});

const text = fc.oneof(pick('NULL', '', ' ]]> ', '\r\n', '<&>'), fc.string({ unit: 'grapheme', maxLength: 5 }));
const long = fc.bigInt(2n ** 53n, 2n ** 63n - 1n);
const double = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
const { table } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    pick(null, true, false),
    fc.integer(),
    long,
    double,
    tie('table'),
    fc.array(tie('value'), { minLength: 1, maxLength: 3 }),
  ),
  table: fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
}));

test('any data that is written as a record reads back the same, whole or field by field', () => {
  fc.assert(
    fc.property(table, pick('a', 'a/b', 'a/b/c', '/a'), (data, topic) => {
      const written = writeRecord(new TocsinEvent({ topic, data, time: 5, priority: 1 }, 1, 0, 's', undefined));
      const xml = new TextDecoder().decode(written.body);
      expect(() => new XMLParser().parse(xml, true)).not.toThrow();
      const [record] = parseXml(xml, findRecords);
      for (const [name, value] of Object.entries(data)) expect(record.field(name)).toEqual(value);
      expect([record.topic, record.time, record.priority, record.data]).toEqual([topic, 5, 1, data]);
    }),
  );
});

test('damage to one record of a file spoils no other, however the file is cut', async () => {
  const start = BOILER.indexOf('<START_CLASS');
  const harm = fc.tuple(
    fc.nat(BOILER.indexOf('</START_CLASS>') - start - 20),
    pick('&', '<', '"', '\x01', '</x>', undefined),
  );
  await fc.assert(
    fc.asyncProperty(harm, fc.integer({ min: 1, max: 3000 }), async ([offset, mark], size) => {
      const at = start + 13 + offset;
      const broken = BOILER.slice(0, at) + (mark === undefined ? '\n' : mark + BOILER.slice(at));
      const text = `${numbered(1)}\n${broken}\n${numbered(2)}\n${numbered(3)}`;
      async function* chunks() {
        for (let from = 0; from < text.length; from += size) yield text.slice(from, from + size);
      }
      const [records, remarks] = [[], []];
      for await (const batch of readXmlRecords(chunks(), { file: 'f', onRemark: (remark) => remarks.push(remark) }))
        records.push(...batch);
      const last = text.split('\n').length;
      expect(records.flatMap(({ line, data }) => (data.n ? [[line, data.n]] : []))).toEqual([
        [1, 1],
        [last - 1, 2],
        [last, 3],
      ]);
      expect(records.length + remarks.length).toBe(4);
    }),
    FUZZ,
  );
});

test('no body crashes the adapter', () => {
  const samples = fc.oneof(
    pick(bytes(BOILER), bytes(BOILER + BOILER), ...Object.keys(TEXTS).map(encoded)),
    document.map(bytes),
  );
  fc.assert(
    fc.property(damaged(samples), pick('application/xml', undefined), (body, type) =>
      expectNoCrash(adapter, body, type),
    ),
    FUZZ,
  );
});
