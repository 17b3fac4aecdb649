// Starts three nodes on three NATS servers on loopback, with simulated events: node examples/cluster/run.js [--once]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';

const SIZE = 3;
const CLI = join(import.meta.dirname, '../../dist/cli.cjs');
// Debian puts nats-server where only root looks.
const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
const { error, stdout: version } = spawnSync('nats-server', ['--version'], { env, encoding: 'utf8' });
if (error) {
  console.error('This needs nats-server on the PATH: apt install nats-server, or brew install nats-server.');
  process.exit(1);
}

const folder = mkdtempSync(join(tmpdir(), 'tocsin-cluster-'));
// From 2.10 on, NATS can sync its disk before it acknowledges.
const canSync = /[\d.]+/.exec(version)[0].localeCompare('2.10', 'en', { numeric: true }) >= 0;
const configuration = join(folder, 'nats.conf');
writeFileSync(configuration, canSync ? 'jetstream { sync_interval: always }' : 'jetstream {}');
const children = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

function run(program, args, stdio) {
  children.push(spawn(program, args, { env, stdio }));
  return children.at(-1);
}

async function freeAddresses() {
  const servers = Array.from({ length: SIZE }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return servers.map((server) => [`nats://127.0.0.1:${server.address().port}`, server]);
}

const reserved = [await freeAddresses(), await freeAddresses()];
await Promise.all(reserved.flat().map(([, server]) => once(server.close(), 'close')));
const [forClients, forPeers] = reserved.map((each) => each.map(([address]) => address));

async function startNats(address, n) {
  const own = ['--name', `nats-${n + 1}`, '--addr', '127.0.0.1', '--port', new URL(address).port];
  const cluster = ['--cluster_name', 'example', '--cluster', forPeers[n], '--routes', forPeers.join()];
  const store = ['--config', configuration, '--store_dir', join(folder, `nats-${n + 1}`)];
  const child = run('nats-server', [...own, ...cluster, ...store], ['ignore', 'ignore', 'pipe']);
  for await (const line of createInterface(child.stderr)) if (line.includes('Server is ready')) break;
  child.stderr.resume();
  console.log(`nats-${n + 1}  process ${child.pid}  ${address}`);
}

async function startNode(name) {
  const ports = ['http', 'mqtt', 'stomp', 'tcp', 'udp', 'native'].flatMap((protocol) => [`--${protocol}`, '0']);
  const flags = ['--json', '--cluster', forClients.join(), '--node', name, '--data', join(folder, name), ...ports];
  const child = run(process.execPath, [CLI, 'serve', ...flags], ['ignore', 'pipe', 'inherit']);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'exit')]);
  if (typeof line !== 'string') throw new Error('A node did not start. Has "npm run build" been run?');
  const { pid, ports: bound, token } = JSON.parse(line);
  const url = `http://127.0.0.1:${bound.http}`;
  console.log(`${name}  process ${pid}  MQTT on ${bound.mqtt}  ${url}/#token=${token}`);
  return async (method, path, body) => {
    const response = await fetch(url + path, { method, body, headers: { authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error((await response.json()).detail);
    return response.json();
  };
}

await Promise.all(forClients.map(startNats));
const nodes = [];
for (let n = 1; n <= SIZE; n++) nodes.push(await startNode(`node-${n}`));

// Stored at one node, published at all, and pulled at another.
const pattern = '[by address] repeat(simulated/door/refused) [times 3] [within 1m] ==> Notify[Pull]';
await nodes[1]('PUT', '/api/subscriptions/three-refusals', pattern);
for (const call of nodes) await call('POST', '/events/simulated/door/refused', '{"address": "192.0.2.7"}');
const { matches } = await nodes[2]('POST', '/api/subscriptions/three-refusals/pull?wait=30');
for (const { key, events } of matches)
  console.log(`A match for ${key}, from ${events.length} simulated events at ${SIZE} nodes.`);

if (process.argv.includes('--once')) process.exit();
await nodes[0]('POST', '/api/services/collector.simulator/start');
console.log(
  'Simulated events now flow. Open a console, and kill any process to watch the others take over. Ctrl-C ends all.',
);
