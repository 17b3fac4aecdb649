import { createSocket } from 'node:dgram';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Framer } from '../../meta-services/protocols/records/syslog/framer.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { FREE_PORTS, start } from '../cli/tocsin.ts';
import { START } from '../support/broker.ts';
import { authority, certificate } from '../support/certificate.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { inputBroker, run } from './rig.ts';

const syslogBroker = (settings = {}, more = {}) =>
  inputBroker({ required: ['protocol.syslog'], settings: { 'protocol.syslog': settings }, ...more });

const logger = (port, flags, text) => run('logger', ['-n', '127.0.0.1', '-P', `${port}`, ...flags.split(' '), text]);

async function datagram(port, body) {
  const socket = createSocket('udp4');
  await new Promise((done) => socket.send(body, port, '127.0.0.1', done));
  socket.close();
}

const stream = (socket, text) =>
  new Promise((done) =>
    socket
      .on('error', () => {})
      .on('close', done)
      .resume()
      .end(text),
  );

test('it is off until --syslog asks for it, and takes both RFCs from logger, in both framings', async (context) => {
  needs(context, findProgram('logger'), 'logger');
  expect((await inputBroker()).broker.ports.syslog).toBeUndefined();
  const args = ['serve', '--json', ...FREE_PORTS, '--syslog', '0', '--data', temporaryFolder()];
  const { output } = start(args, { env: { TZ: 'Asia/Seoul', NODE_DEBUG: 'module' } });
  await expect.poll(() => output.stdout).toContain('\n');
  const { ports, token } = JSON.parse(output.stdout);
  // The inputs that are not in use have their libraries neither loaded nor in the script.
  await expect.poll(() => output.stderr).toMatch(/load ".*main\.cjs"/);
  expect(output.stderr).not.toMatch(/kafka|protobufjs/);
  expect(/KAFKAJS_LOG_LEVEL|invalid wire type/.test(readFileSync('dist/cli/main.cjs', 'utf8'))).toBe(false);
  const ways = ['--rfc3164', '--rfc5424'].flatMap((rfc) =>
    ['-d', '-T', '-T --octet-count'].map((way) => `${rfc} ${way}`),
  );
  for (const way of ways) {
    const flags = `-n 127.0.0.1 -P ${ports.syslog} ${way} -t sshd --id=7 -p auth.err`.split(' ');
    await run('logger', [...flags, `über ${way}`], { env: { ...process.env, TZ: 'Asia/Seoul' } });
  }
  const url = `http://127.0.0.1:${ports.http}/api/events?topic=syslog/%2B/sshd&bodies=1000`;
  const events = async () =>
    (await (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).json()).events;
  await expect.poll(events).toHaveLength(6);
  expect((await events()).map(({ data }) => data.message).sort()).toEqual(ways.map((way) => `über ${way}`).sort());
  for (const { data, time, arrival } of await events()) {
    expect(data).toMatchObject({ app: 'sshd', pid: '7', facility: 'auth', severity: 'err' });
    // The older RFC names no zone, and nine hours would show.
    expect(Math.round((Date.parse(time) - Date.parse(arrival)) / 3_600_000) + 0).toBe(0);
  }
});

test('messages as devices write them, and those that are refused', async () => {
  const { broker, arrived, reasons, counters } = await syslogBroker(
    { zone: 'Europe/Berlin' },
    { limits: { maxEventBytes: 2000 } },
  );
  const cases = [
    ['<34>Jan  5 00:59:00 mail postfix/smtpd[9]: lost', 'mail/postfix%2Fsmtpd', { pid: '9', message: 'lost' }],
    [
      '<165>1 - - app - ID47 [origin@1 ip="10.0.0.\\]"] \ufeffup',
      '127.0.0.1/app',
      { origin_ip: '10.0.0.]', message: 'up' },
    ],
    ['<30>Jan  5 00:59:00 udhcpc[3]: no lease', '127.0.0.1/udhcpc', { message: 'no lease' }],
    ['<12>disk is full\0', '127.0.0.1/-', { severity: 'warning', message: 'disk is full' }],
    [Buffer.from('<13>Jan  5 00:59:00 pump ctl: 90 °C', 'latin1'), 'pump/ctl', { message: '90 °C' }],
    ['<13>1 - a+b # - - - odd', 'a%2Bb/%23', { host: 'a+b' }],
    ['<11>Jan  5 00:59:00 web java: Error\n\tat Main', 'web/java', { message: 'Error\n\tat Main' }],
  ];
  for (const [body] of cases) await datagram(broker.ports.syslog, body);
  const events = await arrived('syslog/#', cases.length);
  expect(events).toMatchObject(cases.map(([, topic, data]) => ({ topic: `syslog/${topic}`, data })));
  expect(Date.parse(events[0].time)).toBe(START - 60_000);

  const long = `<13>${'x'.repeat(3000)}`;
  const text = `hello\n<999>high\n\n${long}\n${long.length} ${long}<13>after: all that\r\n40 <13>cut`;
  await stream(connect(broker.ports.syslog, '127.0.0.1'), text);
  await stream(connectTls({ port: broker.ports.syslog, host: '127.0.0.1' }), '');
  expect(await arrived('syslog/+/after', 1)).toMatchObject([{ data: { message: 'all that' } }]);
  const causes = [
    'not syslog',
    'out of range',
    'longer than 2000',
    'longer than 2000',
    'middle of a message',
    'speaks TLS',
  ];
  await expect.poll(reasons).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  expect(await counters('protocol.syslog')).toMatchObject({ refused: 6 });
});

test('a line that stands for repeats counts as they would, in both RFCs', async () => {
  const { broker, arrived, counters } = await syslogBroker();
  const lines = [
    ...['a sshd[1]: message repeated 2 times: [ Failed]', 'b su: Denied', 'a last message repeated 3 times'].map(
      (line) => `<38>Jan  5 00:00:00 ${line}`,
    ),
    '<38>1 - a sshd 1 - [origin@1 ip="\\]"]  message repeated 2 times: [ Failed]',
    '<38>1 - b login - - - No user x: message repeated 9 times: [ forged]',
    `<38>1 - c cron - - - message repeated 9999 times: [ ${'x'.repeat(2 ** 19)}]`,
  ];
  await stream(connect(broker.ports.syslog, '127.0.0.1'), `${lines.join('\n')}\n`);
  await expect.poll(() => counters('protocol.syslog')).toMatchObject({ dropped_repeats: 9991 });
  await arrived('syslog/a/sshd', 7, "message LIKE '%Failed' AND pid = 1");
  await arrived('syslog/b/#', 2);
});

test('a stream gives the same messages wherever it is cut', () => {
  const message = fc.record({ text: fc.stringMatching(/^[<0-9 a]{0,40}$/), isCounted: fc.boolean() });
  fc.assert(
    fc.property(fc.array(message), fc.infiniteStream(fc.integer({ min: 1, max: 30 })), (messages, sizes) => {
      const bodies = messages.map(({ text, isCounted }) =>
        isCounted ? `<1>\n${text}` : `12${text.replaceAll('<', '')}`,
      );
      let rest = Buffer.from(
        bodies.map((body, at) => (messages[at].isCounted ? `${body.length} ${body}` : `${body}\n`)).join(''),
      );
      const [framer, frames] = [new Framer(30), []];
      while (rest.length) {
        const chunk = rest.subarray(0, sizes.next().value);
        frames.push(...framer.read(chunk));
        rest = rest.subarray(chunk.length);
      }
      expect(frames.map(({ body, fault }) => (fault ? 'long' : `${body}`))).toEqual(
        bodies.map((body) => (body.length > 30 ? 'long' : body)),
      );
    }),
  );
});

test('with accounts, a sender needs a certificate or the account anonymous, and has its rights', async (context) => {
  const [own, { ca, issue }] = await Promise.all([certificate(context), authority(context)]);
  const tls = { ...own, ca, certificateAsAccount: true };
  const { broker, api, arrived, reasons } = await syslogBroker({ tls });
  await api.call('accounts.put', { name: 'web', publish: ['syslog/web/#'] });
  const { cert, key } = await issue('web');
  const files = { ca: readFileSync(own.cert), cert: readFileSync(cert), key: readFileSync(key) };
  await stream(
    connectTls({ port: broker.ports.syslogs, host: '127.0.0.1', ...files }),
    '22 <13>1 - web a - - - hi21 <13>1 - db a - - - hi',
  );
  await stream(connect(broker.ports.syslog, '127.0.0.1'), '<13>tcp: 1\n');
  await datagram(broker.ports.syslog, '<13>udp: 1');
  await expect
    .poll(reasons)
    .toEqual(
      [/syslog\/db\/a/, /account "anonymous"/, /account "anonymous"/].map((cause) => expect.stringMatching(cause)),
    );
  await api.call('accounts.put', { name: 'anonymous', publish: ['syslog/#'], subscribe: [] });
  await datagram(broker.ports.syslog, '<13>udp: 2');
  expect(await arrived('syslog/#', 2)).toMatchObject([{ source: 'syslog:web' }, { data: { message: '2' } }]);
});

test('rsyslog forwards in each form, through a restart of either side', async (context) => {
  for (const name of ['logger', 'rsyslogd']) needs(context, findProgram(name), name);
  let running = await syslogBroker();
  await running.followManual('syslog/');
  const [folder, [inlet]] = [temporaryFolder(), await freePorts(1)];
  const forward = (more) =>
    `action(type="omfwd" target="127.0.0.1" port="${running.broker.ports.syslog}" protocol="tcp" ${more}
       queue.type="LinkedList" action.resumeRetryCount="-1" action.resumeInterval="1")`;
  writeFileSync(
    join(folder, 'rsyslog.conf'),
    `module(load="imtcp") input(type="imtcp" address="127.0.0.1" port="${inlet}" ruleset="out")
     ruleset(name="out") { ${forward('')} ${forward('TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"')} }`,
  );
  const rsyslog = () =>
    startPeer(findProgram('rsyslogd'), ['-n', '-iNONE', '-f', join(folder, 'rsyslog.conf')], { ready: /^/ });
  const log = (text) => expect.poll(() => logger(inlet, '-T -t app', text)).toBeDefined();
  const first = await rsyslog();
  await log('one');
  await running.arrived('syslog/+/app', 2);
  running = await running.restart(() => log('two'));
  await running.arrived('syslog/+/app', 4);
  await first.stop();
  await rsyslog();
  await log('three');
  const messages = (await running.arrived('syslog/+/app', 6)).map(({ data }) => data.message.trim());
  expect(messages).toEqual(['one', 'one', 'two', 'two', 'three', 'three']);
  await logger(running.broker.ports.syslog, '-t backup -p user.err', 'Disk is full');
  await running.alarmed(expect.stringMatching(/.: Disk is full$/));
});
