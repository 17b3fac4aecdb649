// Plays the stock alert on loopback, with simulated quotes: node examples/stock-alert/run.js [--stay]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { simpleParser } from 'mailparser';
import smpp from 'smpp';
import { SMTPServer } from 'smtp-server';

const PHONE = '12025550118';
const here = (path) => join(import.meta.dirname, path);
const show = (who, text) => console.log(`${who.padEnd(32)} ${text.trim().replace(/\n+/g, `\n${' '.repeat(33)}`)}`);

let bound;
let ids = 0;
const smsc = smpp.createServer((session) => {
  session.on('error', () => session.destroy());
  session.on('close', () => bound === session && (bound = undefined));
  session.on('pdu', (pdu) => {
    if (pdu.isResponse()) return;
    session.send(pdu.response(pdu.command === 'submit_sm' ? { message_id: String(++ids) } : {}));
    if (pdu.command === 'bind_transceiver') bound = session;
    if (pdu.command === 'submit_sm') show(`SMS to +${pdu.destination_addr}`, pdu.short_message.message);
  });
});
const smtp = new SMTPServer({
  authOptional: true,
  disableReverseLookup: true,
  disabledCommands: ['STARTTLS'],
  closeTimeout: 1,
  async onData(stream, _session, done) {
    const { to, text } = await simpleParser(stream);
    show(`Mail to ${to.text}`, text);
    done();
  },
}).on('error', () => {});
await Promise.all([smsc, smtp].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));

const data = mkdtempSync(join(tmpdir(), 'tocsin-example-'));
let broker;
process.on('exit', () => {
  broker?.child.kill('SIGKILL');
  rmSync(data, { recursive: true, force: true, maxRetries: 5 });
});
process.on('SIGINT', () => process.exit());

async function start(http = 0) {
  const ports = ['mqtt', 'stomp', 'tcp', 'udp', 'native'].flatMap((name) => [`--${name}`, '0']);
  const args = ['serve', '--json', '--data', data, '--config', here('tocsin.xml'), '--http', String(http), ...ports];
  const local = { SMPP_HOST: '127.0.0.1', SMTP_HOST: '127.0.0.1', SMTP_SECURITY: 'none' };
  const env = { ...process.env, ...local, SMPP_PORT: smsc.address().port, SMTP_PORT: smtp.server.address().port };
  const child = spawn(process.execPath, [here('../../dist/cli.cjs'), ...args], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'exit')]);
  if (typeof line !== 'string') throw new Error('The broker did not start. Has "npm run build" been run?');
  broker = { child, ...JSON.parse(line) };
}

async function stop() {
  broker.child.kill();
  await once(broker.child, 'exit');
}

async function call(method, path, body) {
  const headers = { authorization: `Bearer ${broker.token}` };
  const response = await fetch(`http://127.0.0.1:${broker.ports.http}${path}`, { method, body, headers });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** Waits until the outbox is empty, so that what is printed is in order. */
async function settle() {
  const busy = ({ name, samples }) => /^tocsin_outbox_(waiting|jobs)$/.test(name) && samples.some(({ value }) => value);
  for (let tries = 0; tries < 200 && (await call('GET', '/api/metrics')).some(busy); tries++) await sleep(25);
}

async function text(words) {
  while (!bound) await sleep(25);
  show(`+${PHONE} texts`, words);
  const from = { source_addr: PHONE, source_addr_ton: 1, destination_addr: '4770' };
  await new Promise((done) => bound.deliver_sm({ ...from, short_message: words }, done));
  await settle();
}

async function quote(line) {
  show('Simulated quote', line);
  await call('POST', '/events/101', line);
  await settle();
}

await start();
await text('SUB 101 ACME');
for (const line of [
  'ACME&1.2&101.20&48000',
  'GLOBEX&7.5&53.75&9100',
  'ACME&-5.4&94.60&131000',
  'ACME&-6.1&93.90&152000',
])
  await quote(line);
show('The broker restarts', '');
await stop();
await start(broker.ports.http);
await quote('ACME&5.8&105.80&240000');

if (process.argv.includes('--stay')) {
  console.log(`\nThe console is at http://127.0.0.1:${broker.ports.http}/ and its token is ${broker.token}`);
  console.log('Type a text, such as HELP, or a quote, such as GLOBEX&8&54&9900. Ctrl+C ends it.');
  for await (const line of createInterface(process.stdin))
    if (line.trim()) await (line.includes('&') ? quote : text)(line).catch(({ message }) => console.error(message));
}
await stop();
process.exit();
