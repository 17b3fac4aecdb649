import { expect, test } from 'vitest';
import { firstDifference, hexDump, indentXml } from './body-text.ts';

test('XML is indented, with its text, its odd tags and its faults left as they are', () => {
  expect(indentXml('<?xml version="1.0"?><a x="1>2">\n<b> 1 </b><c/><!-- <d> --><e><![CDATA[<f>]]></e></a></z>')).toBe(
    '<?xml version="1.0"?>\n<a x="1>2">\n  <b> 1 </b>\n  <c/>\n  <!-- <d> -->\n  <e><![CDATA[<f>]]></e>\n</a>\n</z>',
  );
});

test('a hex dump has offsets, bytes and what can be printed of them', () => {
  expect(hexDump(new Uint8Array([0, 65, 66, 67, 68, 69, 70, 71, 255]))).toBe(
    '00000 00 41 42 43 44 45 46 47 ·ABCDEFG\n00008 ff                      ·\n',
  );
  expect(hexDump(new Uint8Array(100).fill(65), 16, 24)).toBe('00010 41 41 41 41 41 41 41 41 AAAAAAAA\n');
  expect(firstDifference(new Uint8Array(100), new Uint8Array(100).fill(1, 21))).toBe(16);
});
