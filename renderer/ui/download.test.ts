import { expect, test } from 'vitest';
import { csvText } from './download.ts';

test('text that starts like a formula exports as text, and numbers stay numbers', () => {
  expect(csvText([['=1+1', '+a', '-b', '@c', '\t=d', -1.5, -9007199254740993n, true, null, 'a,"b"', 'x\ny']])).toBe(
    `'=1+1,'+a,'-b,'@c,'\t=d,-1.5,-9007199254740993,true,,"a,""b""","x\ny"\r\n`,
  );
});
