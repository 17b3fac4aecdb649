import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { run } from './rig.ts';

export const API = { produce: 0, commit: 8, join: 11, handshake: 17, versions: 18, authenticate: 36 };
const [TOO_LARGE, WRONG_LOGIN] = [10, 58];

const int = (size, value) => Buffer.from(value.toString(16).padStart(2 * size, '0'), 'hex');
const sized = (size, text) => Buffer.concat([int(size, Buffer.byteLength(text)), Buffer.from(text)]);

/** librdkafka's mock cluster. This is what `kcat -M` starts, in a way that Debian's older kcat has too. */
export async function mockKafka(context) {
  needs(context, findProgram('kcat'), 'kcat');
  const ready = /replaced with 127\.0\.0\.1:(\d+)/;
  const { log } = await startPeer('kcat', ['-P', '-b', 'mock', '-t', 'idle', '-X', 'test.mock.num.brokers=1'], {
    ready,
  });
  const port = Number(ready.exec(log)[1]);
  async function kcat(args, input = '') {
    const running = run('kcat', ['-b', `127.0.0.1:${port}`, ...args], { maxBuffer: 2 ** 26 });
    running.child.stdin.end(input);
    return (await running).stdout;
  }
  return {
    port,
    produce: (topic, lines, ...flags) => kcat(['-P', '-t', topic, '-p', '0', ...flags], `${lines.join('\n')}\n`),
    consume: async (topic) =>
      (await kcat(['-C', '-t', topic, '-eJ', '-X', 'fetch.wait.max.ms=10']))
        .split('\n')
        .flatMap((line) => (line ? JSON.parse(line) : [])),
  };
}

function eachFrame(socket, take) {
  let held = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE()) {
      const end = 4 + held.readInt32BE();
      take(held.subarray(4, end));
      held = held.subarray(end);
    }
  });
}

/** The mock would elect a member that has died, and wait for it. So each takes the place of the last. */
function asOneMember(request, body) {
  const at = request.length - body.length + 2 + body.readInt16BE() + 8;
  return Buffer.concat([
    request.subarray(0, at),
    sized(2, 'member'),
    request.subarray(at + 2 + request.readInt16BE(at)),
  ]);
}

/** A server's side of PLAIN (RFC 4616) and SCRAM (RFC 5802). Each step gives its answer, and whether that admits. */
function* sasl(mechanism, { username, password }) {
  const first = yield;
  if (mechanism === 'PLAIN') return first.endsWith(`\0${username}\0${password}`) && '';
  const [hash, size] = mechanism === 'SCRAM-SHA-256' ? ['sha256', 32] : ['sha512', 64];
  const hmac = (key, text) => createHmac(hash, key).update(text).digest();
  const challenge = `r=${first.split(',r=')[1]}server,s=${btoa('salt')},i=4096`;
  const [final, proof] = (yield challenge).split(',p=');
  const [salted, said] = [pbkdf2Sync(password, 'salt', 4096, size, hash), `${first.slice(3)},${challenge},${final}`];
  const key = hmac(salted, 'Client Key');
  const signature = hmac(createHash(hash).update(key).digest(), said);
  const isRight =
    first.includes(`n=${username},`) && key.map((byte, at) => byte ^ signature[at]).toString('base64') === proof;
  return isRight && `v=${hmac(hmac(salted, 'Server Key'), said).toString('base64')}`;
}

/**
 * Stands before the mock for what that lacks: TLS, SASL, a limit on size, and going away without forgetting.
 * `onRequest` sees each request, and gives false to swallow it.
 */
export async function front(kafka, { tls = undefined, login = undefined, maxBytes = Infinity } = {}) {
  const sockets = new Set();
  function accept(client) {
    const server = connect(kafka.port, '127.0.0.1').setNoDelay();
    for (const [one, other] of [
      [client.setNoDelay(), server],
      [server, client],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => (sockets.delete(one), other.destroy()));
    }
    const answer = (...parts) => client.write(sized(4, Buffer.concat(parts)));
    let [isAdmitted, steps, versionsId] = [!login, undefined, undefined];
    eachFrame(client, (request) => {
      const [kind, id] = [request.readInt16BE(), request.subarray(4, 8)];
      const body = request.subarray(10 + request.readInt16BE(8));
      if (kind === API.versions) versionsId = id;
      else if (kind === API.handshake) {
        (steps = sasl(body.subarray(2).toString(), login)).next();
        return answer(id, int(2, 0), int(4, 1), body);
      } else if (kind === API.authenticate) {
        const { value, done } = steps.next(body.subarray(4).toString());
        isAdmitted = done && value !== false;
        const fault =
          value === false ? [int(2, WRONG_LOGIN), sized(2, 'Invalid username or password')] : [int(4, 0xffff)];
        return answer(id, ...fault, sized(4, value || ''));
      } else if (!isAdmitted) return client.end();
      if (kind === API.produce && request.length > maxBytes) {
        const topic = body.subarray(12, 14 + body.readInt16BE(12));
        return answer(id, int(4, 1), topic, int(4, 1), int(4, 0), int(2, TOO_LARGE), Buffer.alloc(28));
      }
      if (kind === API.join) request = asOneMember(request, body);
      if (self.onRequest(kind, request)) server.write(sized(4, request));
    });
    eachFrame(server, (response) => {
      if (versionsId?.equals(response.subarray(0, 4))) {
        const added = [int(2, API.handshake), int(4, 1), int(2, API.authenticate), int(4, 0)];
        return answer(response.subarray(0, 6), int(4, response.readInt32BE(6) + 2), ...added, response.subarray(10));
      }
      const at = response.indexOf(Buffer.concat([Buffer.from('127.0.0.1'), int(4, kafka.port)]));
      if (at >= 0) response.writeInt32BE(port, at + 9);
      answer(response);
    });
  }
  const listener = tls
    ? createTlsServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, accept)
    : createServer(accept);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { port } = listener.address();
  const self = {
    server: `127.0.0.1:${port}`,
    onRequest: (_kind, _request) => true,
    stop: () => void (listener.close(), sockets.forEach((socket) => socket.destroy())),
    start: () => once(listener.listen(port, '127.0.0.1'), 'listening'),
  };
  onTestFinished(self.stop);
  return self;
}
