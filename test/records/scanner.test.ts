import fc from 'fast-check';
import { XMLParser } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { TocsinEvent, XmlSplitter, findRecords, scanXml } from '../../broker/sdk/index.ts';
import { recordAdapter } from '../../meta-services/adapters/record/index.ts';
import { writeRecord } from '../../meta-services/adapters/record/writer.ts';
import { FUZZ, bytes, damaged, expectNoCrash, startAdapter } from '../http/adapter.ts';
import { BOILER, TEXTS, encoded } from './samples.ts';

const adapter = await startAdapter(recordAdapter);
const library = new XMLParser({
  ...{
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    ignorePiTags: true,
    commentPropName: '#comment',
  },
  ...{ trimValues: false, parseTagValue: false, htmlEntities: true },
});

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

/** Both readers give `{ text, children }`, where each child also has its name and attributes. */
function ours(cursor) {
  const node = { text: '', children: [] };
  while (cursor.enter()) {
    node.text += cursor.text;
    node.children.push({ name: cursor.name, attributes: Object.fromEntries(cursor.attributes()), ...ours(cursor) });
  }
  return { ...node, text: node.text + cursor.text };
}

function theirs(nodes) {
  const elements = nodes.filter((node) => !('#text' in node || '#comment' in node));
  return {
    text: nodes.map((node) => node['#text'] ?? '').join(''),
    children: elements.map(({ ':@': attributes = {}, ...rest }) => {
      const [[name, inside]] = Object.entries(rest);
      return { name, attributes, ...theirs(inside) };
    }),
  };
}

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

test('the cursor reads what fast-xml-parser reads', () => {
  fc.assert(
    fc.property(
      document,
      (text) => void expect(scanXml(text, ours).children).toEqual(theirs(library.parse(text)).children),
    ),
    FUZZ,
  );
});

test('a damaged record is refused, or has the elements and attributes that fast-xml-parser finds', () => {
  let accepted = 0;
  const shape = ({ name, attributes, children }) => [name, Object.keys(attributes ?? {}), children.map(shape)];
  fc.assert(
    fc.property(damaged(pick(bytes(BOILER))), (body) => {
      const text = new TextDecoder().decode(body);
      const found = attempt(() => scanXml(text, ours));
      // What stands before the root says nothing of the record, and the two are lenient there in different ways.
      const root = text.slice(text.indexOf('<configuration>'));
      if (!found || !root.startsWith('<configuration>')) return;
      accepted++;
      expect(shape(found)).toEqual(shape(theirs(library.parse(root, true))));
    }),
    FUZZ,
  );
  expect(accepted).toBeGreaterThan(FUZZ.numRuns / 10);
});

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
      expect(() => library.parse(xml, true)).not.toThrow();
      const [record] = scanXml(xml, findRecords);
      for (const [name, value] of Object.entries(data)) expect(record.field(name)).toEqual(value);
      expect([record.topic, record.time, record.priority, record.data]).toEqual([topic, 5, 1, data]);
    }),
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
