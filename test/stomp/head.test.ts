import fc from 'fast-check';
import { expect, test } from 'vitest';
import { VERSIONS, headerLine } from '../../meta-services/protocols/stomp/frame.ts';
import { Head } from '../../meta-services/protocols/stomp/head.ts';

const short = fc.string({ unit: fc.constantFrom(...'ab :\\\r\n\0\x7fé부😀'), maxLength: 4 });
const text = fc.oneof(
  short,
  fc.string(),
  short.map((end) => 'x'.repeat(600) + end),
);
const number = fc.oneof(fc.nat(), fc.maxSafeInteger(), fc.constantFrom(0, 10, 1e9, 1e12 + 7));
const heads = fc.array(fc.array(fc.tuple(text, fc.oneof(text, number)), { maxLength: 4 }), { maxLength: 3 });

test('a head has the bytes that joining and encoding its lines gives', () => {
  fc.assert(
    fc.property(fc.constantFrom(...VERSIONS), heads, (version, list) => {
      const head = new Head(version);
      for (const lines of list) {
        for (const [name, value] of lines) {
          if (typeof value === 'number') head.text('n:').number(value);
          else head.line(name, value);
        }
        const joined = lines.map(([name, value]) =>
          headerLine(typeof value === 'number' ? 'n' : name, String(value), version),
        );
        expect(Buffer.from(head.take()).toString()).toBe(joined.join(''));
      }
    }),
  );
});
