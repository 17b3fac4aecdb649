// Tocsin with nothing to do: how soon it is ready, and how much memory it takes, alone and with idle clients.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { generate } from 'mqtt-packet';
import { inScratchFolder, median, residentMiB, startTocsin } from '../support/tocsin.js';

const CONNECTIONS = 10_000;
const AT_ONCE = 200;
const STARTS_IN_A_REPEAT = 3;
/** Longer than the host collector's first round, which runs in an idle broker too. */
const SETTLE = 2500;

/** What a client says first, and how the answer begins. */
const GREETINGS = {
  http: () => ['GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n', 'HTTP/1.1 200'],
  mqtt: (n) => [generate({ cmd: 'connect', clientId: `idle-${n}`, keepalive: 60 }), '\x20\x02\x00\x00'],
  stomp: () => ['CONNECT\naccept-version:1.2\nhost:/\n\n\0', 'CONNECTED'],
};

async function greet({ ports }, protocol, n = 0) {
  const [said, expected] = GREETINGS[protocol](n);
  const socket = connect(ports[protocol], '127.0.0.1');
  socket.write(said);
  const [answer] = await once(socket, 'data', { signal: AbortSignal.timeout(10_000) });
  if (!answer.toString('latin1').startsWith(expected))
    throw new Error(`${protocol} answered ${answer.toString('hex')}.`);
  return socket;
}

async function withTocsin(folder, work) {
  const broker = await startTocsin(folder);
  return work(broker).finally(() => broker.stop());
}

/** With extra certificates to read, a bare start takes several times as long. */
async function withPlainNode(work) {
  const names = ['NODE_EXTRA_CA_CERTS', 'NODE_OPTIONS'].filter((name) => name in process.env);
  const saved = Object.fromEntries(names.map((name) => [name, process.env[name]]));
  for (const name of names) delete process.env[name];
  return work().finally(() => Object.assign(process.env, saved));
}

async function bareStartMs() {
  const began = performance.now();
  await once(spawn(process.execPath, ['-e', '']), 'exit');
  return performance.now() - began;
}

/** Clients come the moment that it says it is ready, and each must be served. */
async function timeStart(broker) {
  const began = performance.now();
  for (const socket of await Promise.all(Object.keys(GREETINGS).map((name) => greet(broker, name)))) socket.destroy();
  return { ready: broker.readyMs, served: broker.readyMs + performance.now() - began };
}

function atMost(goal, what, tocsin, other, otherName, unit) {
  return {
    what,
    tocsin,
    other,
    otherName,
    unit,
    ratio: tocsin / other,
    goal,
    atMost: true,
    met: tocsin / other <= goal,
  };
}

async function measureStarts(repeats) {
  const runs = [];
  for (let n = 0; n < repeats * STARTS_IN_A_REPEAT; n++) {
    await inScratchFolder(async (folder) => {
      const bare = await bareStartMs();
      const first = await withTocsin(folder, timeStart);
      runs.push({ bare, first: first.ready, ...(await withTocsin(folder, timeStart)) });
    });
  }
  const of = (name) => median(runs.map((run) => run[name]));
  const rest = [
    { name: 'on a new data folder', value: of('first') },
    { name: 'until HTTP, MQTT and STOMP have each answered', value: of('served') },
  ];
  return {
    ...atMost(1, 'ready', of('ready'), 1000, 'the limit', 'ms'),
    rest: [{ name: 'a bare node', value: of('bare') }, ...rest],
  };
}

/** The resident memory when idle, and what the connections add to it. */
async function measureMemory(broker, protocol) {
  await sleep(SETTLE);
  const [idle, sockets] = [residentMiB(broker.pid), []];
  try {
    while (sockets.length < CONNECTIONS) {
      const batch = Array.from({ length: AT_ONCE }, (_socket, n) => greet(broker, protocol, sockets.length + n));
      sockets.push(...(await Promise.all(batch)));
    }
    await sleep(500);
    if (sockets.some((socket) => socket.readyState !== 'open')) throw new Error('Tocsin closed an idle connection.');
    return { idle, added: residentMiB(broker.pid) - idle };
  } finally {
    // With a reset, so that no port is left waiting for the rows that follow.
    for (const socket of sockets) socket.resetAndDestroy();
  }
}

async function run(repeats) {
  if (Number(/open files\s+(\d+)/.exec(readFileSync('/proc/self/limits', 'latin1'))[1]) < CONNECTIONS + 100)
    throw new Error(`${CONNECTIONS} connections need more open files. Raise the limit: ulimit -n 20000`);
  const start = await measureStarts(repeats);
  const memory = { mqtt: [], stomp: [] };
  // Memory varies little, and each turn takes seconds.
  for (let n = 0; n < Math.min(repeats, 3); n++) {
    for (const [protocol, runs] of Object.entries(memory))
      runs.push(await inScratchFolder((folder) => withTocsin(folder, (broker) => measureMemory(broker, protocol))));
  }
  const within = (limit, what, figures) => atMost(1, what, median(figures), limit, 'the limit', 'MiB');
  return [
    within(
      100,
      'memory',
      [...memory.mqtt, ...memory.stomp].map(({ idle }) => idle),
    ),
    start,
    ...Object.entries(memory).map(([protocol, runs]) =>
      within(
        150,
        `10,000 ${protocol.toUpperCase()} connections add`,
        runs.map(({ added }) => added),
      ),
    ),
  ];
}

export const rows = [
  {
    id: 'idle',
    work: 'Headless, idle',
    target: 'under 100 MiB; ready within a second; 10,000 idle connections add under 150 MiB',
    run: ({ repeats }) => withPlainNode(() => run(repeats)),
  },
];
