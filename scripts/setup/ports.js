import { once } from 'node:events';
import { createServer } from 'node:net';

/** Different ports that were free on loopback a moment ago, for a program that cannot be told to pick its own. */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((done) => server.close(done))));
  return ports;
}
