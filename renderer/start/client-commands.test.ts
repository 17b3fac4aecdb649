import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { findProgram, needs } from '../../test/support/needs.ts';
import { curlCommand } from './client-commands.ts';

it('reaches curl through a shell with the body as it was typed', (context) => {
  needs(context, findProgram('sh'), 'a POSIX shell');
  const body = `{"note": "it's $HOME and \`date\`"}`;
  const command = curlCommand('http://127.0.0.1:1', 'abc', { topic: "o'clock/a b", body, contentType: 'text/plain' });
  const words = execFileSync('sh', ['-c', `curl() { printf '%s\\n' "$@"; }; ${command}`], { encoding: 'utf8' });
  expect(words.trim().split('\n')).toEqual([
    "http://127.0.0.1:1/events/o'clock/a%20b",
    ...['-H', 'Authorization: Bearer abc', '-H', 'Content-Type: text/plain'],
    ...['--data-raw', body],
  ]);
});
