import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Fit, UntypedText } from '../../sdk/internal.ts';
import { tupleAdapter } from '../../meta-services/adapters/tuple/index.ts';
import { FUZZ, bytes, damaged, expectNoCrash, startAdapter } from './adapter.ts';

const FORM = 'application/x-www-form-urlencoded';
const LINES = 'application/vnd.tocsin.tuple';
const rule = { topic: 'stocks/+', separator: '&', fields: ['symbol', 'way', 'price', 'volume'] };
const adapter = await startAdapter(tupleAdapter, { rules: [rule] });
const { fit, read, unpack } = adapter;
const ruled = { topic: 'stocks/acme' };

test('a form’s values are untyped, an empty one is NULL, and a repeated name has a list', () => {
  const content = read('temp=21.5&note=&tag=a&tag=b+c&__proto__=x&share=5%', FORM);
  expect(content.field('temp')).toEqual(new UntypedText('21.5'));
  expect(content.field('note')).toBeNull();
  expect(content.field('tag')).toEqual(['a', 'b c']);
  expect(content.field('__proto__')).toEqual(new UntypedText('x'));
  expect(content.data.share).toBe('5%');
});

test('reads what URLSearchParams writes', () => {
  const text = fc.string({ unit: 'grapheme' });
  fc.assert(
    fc.property(fc.dictionary(text, text), (record) => {
      expect(read(new URLSearchParams(record).toString(), FORM).data).toEqual({ ...record });
    }),
  );
});

test('escapes are read in the declared charset, and never replaced in silence', () => {
  expect(read('name=caf%E9', `${FORM}; charset=windows-1252`).data).toEqual({ name: 'café' });
  expect(() => unpack('name=caf%E9', FORM)).toThrow('not valid UTF-8');
});

test('its own type has a pair on each line, with no escapes', () => {
  expect(read('\uFEFFa = 1\r\n\r\nquery=x=1&y=%20\n', LINES).data).toEqual({ a: '1', query: 'x=1&y=%20' });
  expect(() => unpack('a=1\nb', LINES)).toThrow('Line 2: "b" is not a pair');
});

test('without a content type, only what is clearly pairs is taken', () => {
  expect(fit('temp=21.5&unit=C\n')).toBe(Fit.byLook);
  for (const body of ['ON', 'aGk=', 'aA==', 'set x=1 failed', '{"a":"b=c"}', '']) expect(fit(body)).toBe(Fit.none);
});

test('a rule names values by position, on its topics, unless the body says it is something else', () => {
  expect(fit('ACME&up&105.2&3000', undefined, ruled)).toBe(Fit.byTopic);
  expect(fit('ACME&up&105.2&3000')).toBe(Fit.none);
  expect(fit('{}', 'application/json', ruled)).toBe(Fit.none);
  expect(read('ACME&up&105.2&3000\n', undefined, ruled).field('price')).toEqual(new UntypedText('105.2'));
  expect(() => unpack('ACME&up', undefined, ruled)).toThrow('has 2 values, but the rule for stocks/+ wants 4');
});

test('bad rules and endless bodies are refused', async () => {
  await expect(startAdapter(tupleAdapter, { rules: [{ ...rule, topic: 'a/#/b' }] })).rejects.toThrow('# before');
  await expect(startAdapter(tupleAdapter, { rules: [{ ...rule, fields: ['a', 'a'] }] })).rejects.toThrow('same name');
  expect(() => unpack('a=1&'.repeat(2000), FORM)).toThrow('more than 1,000 values');
});

test('damaged bodies give data or an InputError', () => {
  const bodies = damaged(fc.constantFrom('a=1&b=%C3%A9&a=3', 'a=1\nb=2', 'ACME&up&105.2&3000').map(bytes));
  const types = fc.constantFrom(FORM, LINES, undefined, `${FORM}; charset=gbk`, `${LINES}; charset=none`);
  fc.assert(
    fc.property(bodies, types, fc.constantFrom({}, ruled), (...given) => expectNoCrash(adapter, ...given)),
    FUZZ,
  );
});
