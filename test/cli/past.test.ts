import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bytes, probedBroker } from '../support/probe.ts';
import { expectRefusal, folderWith, jsonLines, start, tocsin } from './tocsin.ts';

async function brokerWith(count) {
  const { session, clock, url, token } = await probedBroker();
  let sent = 0;
  const send = (pad = '') => session.publish({ topic: 't', body: bytes(JSON.stringify({ n: sent++, pad })) });
  while (sent < count) {
    send(sent === 5 ? 'x'.repeat(70_000) : '');
    clock.jump(1000);
  }
  return { send, env: { TOCSIN_URL: url, TOCSIN_TOKEN: token, TOCSIN_DATA: folderWith({}) } };
}

test('tail --from goes on live, with no event lost or repeated at the seam', async () => {
  const { send, env } = await brokerWith(2500);
  const { output, child } = start(['tail', 't', '--from', '1h'], { env });
  let count = 2500;
  for (; !output.stderr.includes('Following') && child.exitCode === null; count++) {
    send();
    await fetch(`${env.TOCSIN_URL}/healthz`).then((answer) => answer.text());
  }
  send();
  await expect.poll(() => output.stdout).toContain(`{"n":${count},"pad":""}}\n`);
  expect(jsonLines(output.stdout).map(({ data }) => data.n)).toEqual(Array.from({ length: count + 1 }, (_, n) => n));
});

test('a range that tail prints gives the matches that backtest --from does', async () => {
  const { env } = await brokerWith(2500);
  const cells = join(folderWith({ 't.csv': 'time,n\n2026-01-05T00:00:00Z,7\n' }), 't.csv');
  await tocsin(['publish', cells], { env });
  const [range, pattern] = [['--from', '9d', '--to', '100s'], 't [when n >= 5]'];
  const [printed, past] = await Promise.all([
    tocsin(['tail', 't', '--when', 'n <> 0', ...range], { env }),
    tocsin(['backtest', pattern, ...range], { env }),
  ]);
  expect(printed).toMatchObject({ status: 0, stderr: 'Events are kept for 7d.\n' });
  expect(past).toMatchObject({ status: 0, stderr: expect.stringMatching(/^2,400 events from .* 2,395 matches\.\n/) });
  const file = await tocsin(['backtest', pattern, join(folderWith({ 'past.jsonl': printed.stdout }), 'past.jsonl')]);
  const briefs = ({ stdout }) => jsonLines(stdout).map(({ time, events: [{ id, data }] }) => ({ time, id, data }));
  // The cell came too late for the backtest's range, but carries a time in that of tail, and still compares as a number.
  expect(briefs(file)).toEqual([
    expect.objectContaining({ data: expect.objectContaining({ n: '7' }) }),
    ...briefs(past),
  ]);
});

test('a range that is given wrongly gets one message', async () => {
  const { env } = await brokerWith(0);
  const mistakes = [
    [['tail', '--to', '1h'], 2, /needs --from/],
    [['tail', '--from', 'yesterday'], 1, /no time/],
    [['backtest', 't', 'a.csv', '--from', '1h'], 2, /no file/],
    [['backtest', 't [when', '--from', '1h'], 1, /^pattern:1:/],
  ];
  for (const [args, status, message] of mistakes) expectRefusal(await tocsin(args, { env }), status, message);
});
