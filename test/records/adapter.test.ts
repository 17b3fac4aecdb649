import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeBody } from '../../sdk/internal.ts';
import { recordAdapter } from '../../meta-services/adapters/record/index.ts';
import { startAdapter } from '../http/adapter.ts';
import { BOILER, TEXTS, bare, encoded, entry, numbered, record } from './samples.ts';

const { fit, read, unpack } = await startAdapter(recordAdapter);
const XML = 'application/xml';
const dataOf = (events) => events.map(({ body, contentType }) => read(body, contentType).data);

test('a record gives its event a topic, a time, a priority and headers', () => {
  expect(unpack(BOILER, XML, { topic: '' })).toMatchObject([
    {
      topic: 'Plant/BoilerCheck',
      time: 1767607200000,
      priority: 7,
      headers: { eventName: 'Pressure_High', Site: '부산' },
    },
  ]);
  expect(unpack(BOILER, XML)[0].topic).toBe('t');
  const content = read(BOILER, XML);
  expect(['Bar', 'Site', 'optionalField', 'toString'].map((name) => content.field(name))).toEqual([
    12.5,
    '부산',
    null,
    null,
  ]);
  expect(content.data).toEqual({ Boiler: 'B-2', Bar: 12.5 });
});

test.for([
  ['string', ' a &lt; b&#10;<!-- c -->d ', ' a < b\nd '],
  ['string', '', ''],
  ['string', '<![CDATA[NULL]]>', 'NULL'],
  ['int', ' -2147483648\r\n', -(2 ** 31)],
  ['long', '9223372036854775807', 2n ** 63n - 1n],
  ['float', '1.0E-3', 0.001],
  ['double', 'NaN', null],
  ['Boolean', 'TRUE', true],
  ['hashtable', entry('__proto__', 'hashtable', entry('x', 'int', 1)), JSON.parse('{"__proto__":{"x":1}}')],
  ...['string', 'int', 'long', 'float', 'double', 'boolean', 'hashtable'].map((type) => [type, 'NULL', null]),
])('the %s %j', ([type, text, value]) => {
  expect(read(record(entry('v', type, text)), XML).field('v')).toEqual(value);
});

test.for([
  [record(`\n${entry('v', 'int', '2147483648')}`), /line 2, column 38: "2147483648" is no int.*use long/],
  [record(entry('v', 'long', '9223372036854775808')), /is no long/],
  [record(entry('v', 'double', '12,5')), /"12,5" is no double/],
  [record(entry('v', 'doubel', '1')), /Did you mean double/],
  [record(entry('v', 'hashtable', 'text')), /is a hashtable, and holds text/],
  [record(entry('v', 'string', '<b/>')), /only text may stand/],
  [record('<HASHTABLE><KEY>k</KEY></HASHTABLE>'), /one <KEY> and then one <VALUE>/],
  [record('', '<timestamp>noon</timestamp>'), /<timestamp> is "noon"/],
  [record(entry('v', 'string', '&secret;')), /entity "&secret;" is refused/],
  [`<!DOCTYPE a [<!ENTITY b "c">]>${record()}`, /DTD is refused/],
  ['<a>'.repeat(100_000), /nested more than 140 deep/],
  [record().slice(0, -16), /<configuration> is never closed/],
  ['<a><b></a>', /Expected <\/b>/],
  ['<a>\n<b>R&D</b><c/>&lt;</a>', /line 2, column 5: A bare &/],
  ['<a><b c="R&D"/></a>', /column 11: A bare &/],
  ['<a><!-- b ---><c/><!-- d --></a>', /comment cannot hold --/],
  ['<a b=c/>', /column 6: Unquoted attribute value/],
  ['<a b="1" b="2"/>', /Duplicate attribute: b/],
  ['<a>\x01</a>', /column 4: Disallowed character/],
  ['<?xml version="1.0" encoding="klingon"?><a/>', /"klingon" is unknown/],
  [iconv.encode('<a>부산</a>', 'euc-kr'), /not valid UTF-8. Declare the encoding/],
  [numbered(1) + numbered('two') + numbered(3), /^Record 2: .*"two" is no int/],
  [`${numbered(1)} and so on`, /^Record 2: .*outside of root/],
])('fault %# is refused with its cause', ([body, cause]) => {
  expect(() => unpack(body, XML)).toThrow(cause);
});

test.for(Object.keys(TEXTS))('a record in %s reads alike alone and among others', (encoding) => {
  const [body, data] = [encoded(encoding), { site: TEXTS[encoding] }];
  expect(dataOf(unpack(body))).toEqual([data]);
  expect(dataOf(unpack(Buffer.concat([body, body]), 'text/xml'))).toEqual([data, data]);
});

test('a charset outranks a declaration, and is named when the bytes do not fit it', () => {
  const type = 'text/xml; charset=UTF-8';
  const converted = iconv.decode(encoded('EUC-KR'), 'euc-kr');
  expect(dataOf(unpack(converted, type))).toEqual([{ site: TEXTS['EUC-KR'] }]);
  expect(() => unpack(encoded('EUC-KR'), type)).toThrow(/not valid UTF-8.*charset/);
});

test.for([
  ['ISO-8859-1', 'windows-1252', '“5 €”'],
  ['cp932', 'shift_jis', '①東京'],
  ['MS936', 'gbk', '北京'],
  ['windows-1252', 'utf-8', '\uFEFFKöln'],
  ['utf-8', 'utf-16be', '\uFEFFKöln \uFFFD'],
])('a body said to be %s, in %s', ([said, encoding, text]) => {
  expect(decodeBody(iconv.encode(text, encoding), said)).toBe(text.replace('\uFEFF', ''));
});

test('every character of Korean Windows is read', () => {
  const syllables = String.fromCharCode(...Array.from({ length: 11_172 }, (_, i) => 0xac00 + i));
  expect(decodeBody(iconv.encode(`${syllables} 漢字 ①`, 'cp949'), 'MS949')).toBe(`${syllables} 漢字 ①`);
  expect(() => decodeBody(Uint8Array.of(0x81, 0x20), 'euc-kr')).toThrow(/not valid EUC-KR/);
});

test('several records are several events, one after another or inside one root', () => {
  const korean = iconv.encode(
    `<?xml version="1.0" encoding="euc-kr"?>${numbered(1)}\n${record(entry('n', 'string', '둘'))}<!-- end -->`,
    'euc-kr',
  );
  expect(dataOf(unpack(korean, XML))).toEqual([{ n: 1 }, { n: '둘' }]);
  expect(dataOf(unpack(`<all>${numbered(1)}${bare(entry('n', 'int', 2))}</all>`, XML))).toEqual([{ n: 1 }, { n: 2 }]);
});

test("other XML has its root's attributes and children as fields", () => {
  const order =
    '<o:order xmlns:o="x" id="007"><o:total unit="EUR">12.5</o:total><item sku="a"/><item sku="b" gift="true"/><note/></o:order>';
  expect(read(order, 'application/soap+xml').data).toEqual({
    id: '007',
    total: { unit: 'EUR', value: 12.5 },
    item: [{ sku: 'a' }, { sku: 'b', gift: true }],
    note: null,
  });
  expect(read(order, XML).field('id')).toMatchObject({ text: '007', number: 7 });
  expect(read('<temp> 21.5 </temp>', XML).field('value')).toMatchObject({ number: 21.5 });
  expect(() => unpack(order, XML, { topic: '' })).toThrow(/names no topic/);
});

test('a body that only looks like XML is passed on as it came', () => {
  expect([fit('<34>Oct 11 su: failed'), fit('<a/>', 'text/html'), fit('{"a":"<b>"}')]).toEqual([0, 0, 0]);
  expect(unpack('<nick> hello', 'text/plain')).toMatchObject([{ topic: 't', contentType: 'text/plain' }]);
  expect(() => unpack(numbered('x'))).toThrow(/is no int/);
});
