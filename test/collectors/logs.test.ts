import { expect, test } from 'vitest';
import { readEvents } from '../../formats/files/index.ts';
import { PRESETS } from '../../formats/files/log-presets.ts';
import { expectRefusal, folderWith, jsonLines, tocsin } from '../cli/tocsin.ts';

const ACCESS = String.raw`192.0.2.7 - on call [05/Jan/2026:10:00:00 +0900] "GET /a/b?x=1 HTTP/1.1" 404 - "-" "A \"quoted\" agent"`;

test('the presets read what servers write', () => {
  expect(PRESETS.syslog('<86>Jan  5 10:00:00 web-1 postfix/smtpd[71]: lost: [x]')).toEqual({
    ...{ time: 'Jan  5 10:00:00', host: 'web-1', app: 'postfix/smtpd', pid: '71', message: 'lost: [x]' },
    ...{ facility: 'authpriv', severity: 'info' },
  });
  expect(PRESETS.syslog('2026-01-05T10:00:00.123456+01:00 web-1 last message repeated 2 times')).toMatchObject({
    app: '',
    message: 'last message repeated 2 times',
  });
  expect(
    PRESETS.syslog(
      String.raw`<165>1 2026-01-05T10:00:00.003Z web-1 shop - ID7 [order@32473 no="3" note="a \"b\" [c\]"][origin ip="192.0.2.1"] ` +
        '\uFEFFpaid',
    ),
  ).toEqual({
    ...{ time: '2026-01-05T10:00:00.003Z', host: 'web-1', app: 'shop', pid: '', msgid: 'ID7', message: 'paid' },
    ...{ facility: 'local4', severity: 'notice', order_no: '3', order_note: 'a "b" [c]', origin_ip: '192.0.2.1' },
  });
  expect(PRESETS.rfc5424('<13>1 - - - - - -')).toMatchObject({ time: '', message: '' });
  expect(PRESETS.combined(ACCESS)).toMatchObject({
    ip: '192.0.2.7',
    user: 'on call',
    method: 'GET',
    path: '/a/b',
    query: 'x=1',
    status: '404',
    bytes: '0',
    referrer: '',
    agent: String.raw`A \"quoted\" agent`,
  });
  expect(PRESETS.common(String.raw`::1 - - [05/Jan/2026:10:00:00 +0000] "\x16\x03" 400 157`)).toMatchObject({
    method: '',
    request: String.raw`\x16\x03`,
    bytes: '157',
  });
  for (const parse of Object.values(PRESETS)) expect(parse('time,value')).toBeUndefined();
});

test('a log is told by its lines, and its year turns with them', async () => {
  const read = async (text, options = {}) => {
    const [times, remarks] = [[], []];
    const onRemark = ({ line, message }) => remarks.push(`${line}: ${message}`);
    for await (const batch of readEvents([{ name: 'a.log', bytes: Buffer.from(text) }], { ...options, onRemark }))
      times.push(...batch.map(({ time }) => new Date(time).toISOString().slice(0, 16)));
    return { times, remarks };
  };
  const syslog = ['Dec 31 23:59', 'Jan  1 00:01', 'Dec 31 23:58', 'Feb 29 12:00']
    .map((time) => `<13>${time}:00 h a: b`)
    .join('\r\n');
  expect((await read(syslog, { year: 2023 })).times).toEqual([
    '2023-12-31T23:59',
    '2024-01-01T00:01',
    '2023-12-31T23:58',
    '2024-02-29T12:00',
  ]);
  expect((await read(syslog)).remarks[1]).toContain('give --year');
  expect(await read(`${ACCESS}\n\nstray\n${ACCESS}\n`)).toEqual({
    times: ['2026-01-05T01:00', '2026-01-05T01:00'],
    remarks: [expect.stringContaining('--preset combined'), expect.stringMatching(/^3: This line does not fit/)],
  });
});

test('a backtest takes a pattern', async () => {
  const cwd = folderWith({ 'app.log': '2026-01-05 10:00:00 took 9\n2026-01-05 10:00:01 took 250\n' });
  const run = (pattern) => tocsin(['backtest', 'app [when ms > 100]', 'app.log', '--pattern', pattern], { cwd });
  const [good, bad] = await Promise.all([run(String.raw`^(?<time>.{19}) took (?<ms>\d+)`), run('(?<time>')]);
  expect(jsonLines(good.stdout)).toMatchObject([
    { time: '2026-01-05T10:00:01.000Z', events: [{ id: 'app.log:2', data: { ms: '250' } }] },
  ]);
  expectRefusal(bad, 2, 'The pattern cannot be read');
});
