import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { promisify } from 'node:util';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { connect as connectNative } from '../../client/node.ts';
import { testBroker } from '../support/broker.ts';
import { authority, certificate } from '../support/certificate.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

const pems = ({ cert, key }) => ({ cert: readFileSync(cert), key: readFileSync(key) });
const serialOf = ({ cert }) => new X509Certificate(readFileSync(cert)).serialNumber;

/** A broker with the account `press`, one of whose listeners then gets these settings. */
async function listening(name, values) {
  const started = await testBroker();
  const { api } = started;
  const id = `protocol.${name}`;
  await api.call('accounts.put', { name: 'press', password: 'a long one' });
  await api.call('settings.put', { id, values });
  await api.call('services.start', { id });
  const { ports } = await api.call('broker.info', {});
  const users = async () => JSON.stringify(await api.call('clients.list', {}));
  return { ...started, plain: ports[name], encrypted: ports[`${name}s`], users };
}

function answers(host, port) {
  const socket = connect({ host, port });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

async function mqtt(url, tls, options = {}) {
  const client = await connectAsync(url, { ca: readFileSync(tls.cert), reconnectPeriod: 0, ...options }, false);
  onTestFinished(() => client.endAsync(true));
  return client;
}

// Only Linux answers on all of 127.0.0.0/8.
test.skipIf(process.platform !== 'linux').for(['http', 'mqtt', 'stomp', 'native', 'tcp'])(
  'with TLS, the plain port of %s keeps to loopback unless it is asked for',
  async (name, context) => {
    const tls = await certificate(context);
    const usual = await listening(name, { host: '0.0.0.0', tls });
    expect(await answers('127.0.0.2', usual.encrypted)).toBe(true);
    expect(await answers('127.0.0.2', usual.plain)).toBe(false);
    expect(await answers('127.0.0.1', usual.plain)).toBe(true);
    const asked = await listening(name, { tls: { ...tls, plainHost: '127.0.0.2' } });
    expect(await answers('127.0.0.2', asked.plain)).toBe(true);
  },
);

test('a renewal is taken up by symlink or rename, and a bad one is reported and passed over', async (context) => {
  const [first, second, third] = await Promise.all([1, 2, 3].map(() => certificate(context)));
  const live = join(temporaryFolder(), 'live');
  symlinkSync(dirname(first.cert), live);
  const tls = { port: 0, cert: join(live, 'cert.pem'), key: join(live, 'key.pem') };
  const { api, clock, encrypted } = await listening('mqtt', { tls });
  const early = await mqtt(`mqtts://127.0.0.1:${encrypted}`, first, { username: 'press', password: 'a long one' });
  async function served() {
    const socket = connectTls({ host: '127.0.0.1', port: encrypted, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    const { serialNumber } = socket.getPeerX509Certificate();
    socket.destroy();
    return serialNumber;
  }
  const log = async () => JSON.stringify(await api.call('services.log', { id: 'protocol.mqtt' }));
  const later = (read) =>
    expect.poll(() => (clock.advance(2500), early.publishAsync('a', '', { qos: 1 }).then(read)), { timeout: 20_000 });

  symlinkSync(dirname(second.cert), `${live}.new`);
  renameSync(`${live}.new`, live);
  const renewed = serialOf(second);
  await later(served).toBe(renewed);

  writeFileSync(tls.cert, readFileSync(third.cert).subarray(0, 300));
  await later(log).toMatch(/cert\.pem as tls\.cert.*earlier files stay in use/);
  copyFileSync(third.cert, tls.cert);
  await later(log).toContain('belong together');
  expect(await served()).toBe(renewed);

  renameSync(third.key, tls.key);
  await later(served).toBe(serialOf(third));
  expect(early.connected).toBe(true);
});

test('a certificate that is required must be from the authority, and alone signs nobody in', async (context) => {
  const [own, { ca, issue }, other] = [await certificate(context), await authority(context), await authority(context)];
  const { encrypted } = await listening('mqtt', { tls: { ...own, ca } });
  const [url, login] = [`mqtts://127.0.0.1:${encrypted}`, { username: 'press', password: 'a long one' }];
  const good = pems(await issue('press'));
  await expect(mqtt(url, own, login)).rejects.toThrow();
  await expect(mqtt(url, own, { ...login, ...pems(await other.issue('press')) })).rejects.toThrow();
  await expect(mqtt(url, own, good)).rejects.toThrow(/Not authorized|Bad username/);
  expect((await mqtt(url, own, { ...login, ...good })).connected).toBe(true);
});

test.for(['mqtts', 'wss'])('over %s, an optional certificate signs in as its account', async (scheme, context) => {
  const [own, { ca, issue }, other] = [await certificate(context), await authority(context), await authority(context)];
  const tls = { ...own, ca, clientCertificate: 'optional', certificateAsAccount: true };
  const { encrypted, users } = await listening('mqtt', { tls });
  const [url, login] = [`${scheme}://127.0.0.1:${encrypted}`, { username: 'press', password: 'a long one' }];
  await mqtt(url, own, pems(await issue('press')));
  expect(await users()).toContain('"press"');
  expect((await mqtt(url, own, login)).connected).toBe(true);
  await expect(mqtt(url, own, pems(await issue('admin')))).rejects.toThrow(/Not authorized|Bad username/);
  await expect(mqtt(url, own, { ...login, ...pems(await other.issue('press')) })).rejects.toThrow();
});

test.for([
  ['stomp', 'CONNECT\naccept-version:1.2\n\n\0'],
  ['tcp', '<login name="press" password="unused"/>'],
  ['native', undefined],
])('a certificate signs in over %s', async ([name, greeting], context) => {
  const [own, { ca, issue }] = [await certificate(context), await authority(context)];
  const { encrypted, users } = await listening(name, { tls: { ...own, ca, certificateAsAccount: true } });
  const tls = { ca: readFileSync(own.cert), ...pems(await issue('press')) };
  if (greeting) {
    const socket = connectTls({ host: '127.0.0.1', port: encrypted, ...tls }).on('error', () => {});
    onTestFinished(() => void socket.destroy());
    socket.write(greeting);
  } else {
    const client = await connectNative({ url: `tls://127.0.0.1:${encrypted}`, tls });
    onTestFinished(() => client.close());
  }
  await expect.poll(users, { timeout: 20_000 }).toContain('"user":"press"');
});

test("curl is signed in by its certificate, and a browser's page is not", async (context) => {
  needs(context, findProgram('curl'), 'curl');
  const [own, { ca, issue }] = [await certificate(context), await authority(context)];
  const { encrypted } = await listening('http', { tls: { ...own, ca, certificateAsAccount: true } });
  async function curl(name, ...more) {
    const { cert, key } = await issue(name);
    const flags = ['-s', '--noproxy', '*', '--cacert', own.cert, '--cert', cert, '--key', key, ...more];
    return JSON.parse(
      (await promisify(execFile)('curl', [...flags, `https://127.0.0.1:${encrypted}/api/broker`])).stdout,
    );
  }
  expect((await curl('press')).principal).toEqual({ name: 'press', role: 'operator' });
  expect((await curl('press', '-H', 'Sec-Fetch-Site: cross-site')).status).toBe(401);
  expect((await curl('oven')).detail).toMatch(/certificate names .oven., and there is no such account/);
});

test('settings that cannot work are refused by name', async (context) => {
  const own = await certificate(context);
  await expect(listening('mqtt', { tls: { ...own, certificateAsAccount: true } })).rejects.toThrow(
    /tls\.ca.*authority/,
  );
  await expect(listening('mqtt', { tls: { ...own, ca: own.key } })).rejects.toThrow(
    'as tls.ca: it holds no certificate',
  );
});
