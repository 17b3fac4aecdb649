import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkData, judgeSpace } from '../../cli/doctor/folder.ts';
import { checkNats } from '../../cli/doctor/nats.ts';
import { checkNode } from '../../cli/doctor/system.ts';
import { certificate } from '../support/certificate.ts';
import { startNats } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { spoilPages, stoppedFolder } from './stopped-folder.ts';
import { FREE_PORTS, folderWith, serve, tocsin } from './tocsin.ts';

/** The machine's own disk and limits may earn a warning. */
const troubles = (findings) =>
  findings
    .filter(({ status, check }) => status !== 'ok' && check !== 'disk' && check !== 'open-files')
    .map(({ status, check, message, mend }) => `${status} ${check}: ${message} ${mend}`)
    .join('\n');

async function doctor(data, flags = FREE_PORTS) {
  const { status, stdout } = await tocsin(['doctor', '--json', '--data', data, ...flags]);
  const { ok, findings } = JSON.parse(stdout);
  expect(status).toBe(ok ? 0 : 1);
  return { ok, findings, troubles: troubles(findings) };
}

async function takenPort() {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address().port;
}

test('before the first start it finds nothing wrong, and makes nothing', async () => {
  const data = join(temporaryFolder(), 'new');
  const { status, stdout, stderr } = await tocsin(['doctor', '--data', data, ...FREE_PORTS]);
  expect(stdout).toMatch(/^ok +folder +\S+new will be made/m);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(/^0 failures/) });
  expect(existsSync(data)).toBe(false);
});

test('it asks a running broker, and names a service that has failed', async () => {
  const { data, call } = await serve();
  const healthy = await doctor(data, []);
  expect(healthy.troubles).toBe('');
  expect(healthy.findings.map(({ check }) => check)).toEqual(
    expect.arrayContaining(['node', 'folder', 'disk', 'format', 'integrity', 'broker', 'ports', 'services']),
  );
  const path = folderWith({
    'package.json': '{"name":"frail","version":"1.0.0","type":"module","tocsin":{"main":"index.js"}}',
    'index.js': `import { defineService } from 'tocsin/sdk';
      const manifest = { kind: 'collector', name: 'frail', version: '1.0.0', summary: 'Fails', runtimes: ['node'], startsStopped: true };
      export default [defineService({ manifest, start() { throw new Error('No sensor'); } })];`,
  });
  expect((await call('/api/services', { method: 'POST', body: JSON.stringify({ path }) })).ok).toBe(true);
  await call('/api/services/collector.frail/start', { method: 'POST' });
  expect((await doctor(data, [])).troubles).toMatch(
    /^fail services: collector.frail has failed: .*No sensor.*\/start\.$/,
  );
});

test('it tries the ports that flags, the configuration and the console have chosen', async () => {
  const [http, mqtt, stomp] = [await takenPort(), await takenPort(), await takenPort()];
  const data = stoppedFolder(
    `INSERT INTO documents VALUES ('service-settings', 'protocol.stomp', '{"port":${stomp}}')`,
  );
  const config = join(data, 'tocsin.xml');
  writeFileSync(config, `<tocsin><listener protocol="mqtt" port="${mqtt}"/></tocsin>`);
  const flags = [`--config=${config}`, `--http=${http}`, '--tcp=0', '--udp=0', '--native=0'];
  expect((await doctor(data, flags)).troubles.split('\n')).toEqual([
    expect.stringMatching(`^fail ports: The http port ${http} .*in use.*--http`),
    expect.stringMatching(`^fail ports: The mqtt port ${mqtt} `),
    expect.stringMatching(`^warn ports: The stomp port ${stomp} `),
  ]);
});

test.for([
  [{ 'tocsin.xml': '<tocsin><limit name="maxEventByte" value="1"/></tocsin>' }, /tocsin\.xml:1:\d+: /],
  [{ 'tocsin.xml': '<tocsin><subscriptions folder="."/></tocsin>', 'a.xml': '<sequence/>' }, /a\.xml:1:\d+: /],
])('it says where a configuration is wrong: %$', async ([files, place]) => {
  const folder = folderWith(files);
  const { troubles } = await doctor(folder, [...FREE_PORTS, '--config', join(folder, 'tocsin.xml')]);
  expect(troubles).toMatch(/^fail configuration/);
  expect(troubles).toMatch(place);
});

test('it finds a newer format, damage, a file for a folder, and a token that others can read', () => {
  const of = (data) => troubles(checkData(data, false));
  expect(of(stoppedFolder('PRAGMA user_version = 999'))).toMatch(/^fail format: .*999.*newer Tocsin/);
  const damaged = stoppedFolder();
  const file = join(damaged, 'tocsin.db');
  spoilPages(file);
  expect(of(damaged)).toMatch(/^fail integrity: .*tocsin restore/);
  expect(of(join(file, 'data'))).toMatch(/^fail folder: .*is a file/);
  if (process.platform === 'win32') return;
  const open = stoppedFolder();
  chmodSync(open, 0o755);
  chmodSync(join(open, 'token'), 0o600);
  expect(of(open)).toMatch(/^warn permissions: .*chmod 700/);
  chmodSync(join(open, 'token'), 0o644);
  expect(of(open)).toMatch(/^fail permissions: .*admin token/);
});

test('it judges the version of Node, and the free space', () => {
  expect(['20.9.0', '20.19.0', '100.0.0'].map((version) => checkNode(version).status)).toEqual(['fail', 'ok', 'ok']);
  const verdicts = [judgeSpace(1e6, 0), judgeSpace(5e8, 0), judgeSpace(5e9, 6e9), judgeSpace(5e9, 1e9)];
  expect(verdicts.map(({ status }) => status)).toEqual(['fail', 'warn', 'warn', 'ok']);
});

test('a low limit on open files is a warning, which is no failure', (context) => {
  needs(context, findProgram('prlimit'), 'prlimit');
  const command = [process.execPath, 'dist/cli.cjs', 'doctor', '--data', temporaryFolder(), ...FREE_PORTS];
  const output = execFileSync('prlimit', ['--nofile=256', ...command], { encoding: 'utf8', stdio: 'pipe' });
  expect(output).toMatch(/^warn +open-files .* 256.*\n +Raise it/m);
});

test('it asks NATS', async (context) => {
  const nats = await startNats(context);
  const found = await doctor(temporaryFolder(), [...FREE_PORTS, '--cluster', nats.address]);
  expect(found.troubles).toMatch(/^warn nats: .*with JetStream, but is one server/);
  expect(found.troubles).toMatch(/^warn nats-sync: .*syncs?(ed)? its disk.*sync_interval: always/m);
  await nats.kill();
  expect(await checkNats(nats.address)).toMatchObject([{ status: 'fail', message: expect.stringMatching(/reached/) }]);
});

test('it tries the certificate, the key and the port of TLS', async (context) => {
  const { cert, key } = await certificate(context);
  const troublesWith = async (tls) =>
    (
      await doctor(join(temporaryFolder(), 'data'), [
        ...FREE_PORTS,
        '--set',
        `protocol.http.tls=${JSON.stringify(tls)}`,
      ])
    ).troubles;
  expect(await troublesWith({ cert, key, port: 0 })).toBe('');
  expect(await troublesWith({ cert: key, key: cert, port: 0 })).toMatch(
    /^fail tls: protocol.http: TLS cannot use .*key.pem as tls.cert/,
  );
  expect(await troublesWith({ cert, key, port: await takenPort() })).toMatch(/^fail ports: The http TLS port/);
});

test.skipIf(process.platform === 'win32')(
  'in a folder that others can look into, the database is still private',
  async () => {
    const data = temporaryFolder();
    chmodSync(data, 0o755);
    await serve(data);
    for (const name of ['tocsin.db', 'tocsin.db-wal']) expect(statSync(join(data, name)).mode & 0o777).toBe(0o600);
  },
);
