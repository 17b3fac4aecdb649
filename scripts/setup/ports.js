import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below those that the system picks itself, one of which any connection might take before the program has started. */
const [LOWEST, HIGHEST] = [20_000, 32_767];

async function listenAnywhere() {
  for (;;) {
    const server = createServer().listen(randomInt(LOWEST, HIGHEST + 1), '127.0.0.1');
    try {
      await once(server, 'listening');
      return server;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Different ports that were free on loopback a moment ago, for a program that cannot be told to pick its own. */
export async function freePorts(count) {
  const servers = await Promise.all(Array.from({ length: count }, listenAnywhere));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((done) => server.close(done))));
  return ports;
}
