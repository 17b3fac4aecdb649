// The brokers that are compared. `start` takes the load's settings, and gives { pid, port, stop }.
// docs/performance.md lists each peer's settings: change both together.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from '../../scripts/setup/ports.js';
import { startTocsin } from '../support/tocsin.js';
import { launch } from './launch.js';
import { Missing } from './missing.js';

export const tocsin = {
  name: 'Tocsin',
  async start({ protocol, subscriptions = [] }) {
    const folder = mkdtempSync(join(tmpdir(), 'tocsin-bench-'));
    const { pid, ports, call, stop } = await startTocsin(folder);
    for (const xml of subscriptions) await call('PUT', `/api/subscriptions/${/id="(\w+)/.exec(xml)[1]}`, xml);
    async function stopWhole() {
      const { skipped } = await call('GET', '/api/history/usage');
      await stop();
      rmSync(folder, { recursive: true });
      if (skipped)
        console.error(`  Tocsin's log could not keep up, and left out ${skipped} events. This row does not count.`);
      if (skipped) process.exitCode = 1;
    }
    return { pid, port: ports[protocol], stop: stopWhole };
  },
};

/** `describe(port, settings)` says how to launch it. */
function peer(name, describe, traits) {
  return {
    name,
    ...traits,
    async start(settings) {
      const [port] = await freePorts(1);
      return { port, ...(await launch({ name, ...describe(port, settings) })) };
    },
  };
}

const nodeScript = (script) => ({
  files: { 'server.mjs': script },
  command: process.execPath,
  args: () => ['server.mjs'],
  ready: /^ready$/m,
});

// Mosquitto and Aedes write each packet by itself. So Nagle's algorithm helps them under a flood, and hurts their latency.
const wantsNoDelay = ({ rate }) => rate !== undefined;

export const mosquitto = peer('Mosquitto', (port, settings) => ({
  install: 'apt install mosquitto',
  files: {
    'mosquitto.conf': `listener ${port} 127.0.0.1
allow_anonymous true
persistence false
max_inflight_messages 0
max_queued_messages 10000
set_tcp_nodelay ${wantsNoDelay(settings)}
connection_messages false
log_dest stderr
`,
  },
  command: 'mosquitto',
  args: () => ['-c', 'mosquitto.conf'],
  ready: /mosquitto version \S+ running/,
}));

// Its MQTT listener needs JetStream and a server name.
export const nats = peer('NATS', (port) => ({
  install: 'apt install nats-server',
  files: {
    'nats.conf': `server_name: peer
listen: "127.0.0.1:-1"
jetstream { store_dir: "data" }
mqtt { listen: "127.0.0.1:${port}" }
`,
  },
  command: 'nats-server',
  args: () => ['-c', 'nats.conf'],
  ready: /Server is ready/,
}));

export const aedes = peer('Aedes', (port, settings) =>
  nodeScript(`import { createServer } from 'node:net';
import { Aedes } from ${JSON.stringify(import.meta.resolve('aedes'))};
const broker = await Aedes.createBroker();
createServer({ noDelay: ${wantsNoDelay(settings)} }, broker.handle).listen(${port}, '127.0.0.1', () => console.log('ready'));
`),
);

const ACTIVEMQ_HOME = process.env.ACTIVEMQ_HOME ?? '/usr/share/activemq';

// The schemas' addresses are only names: Spring finds them inside its jars.
const activeMqConfig = (port) => `<beans xmlns="http://www.springframework.org/schema/beans"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="peer" useJmx="false" advisorySupport="false" dataDirectory="data">
    <persistenceAdapter><kahaDB directory="data/kahadb"/></persistenceAdapter>
    <transportConnectors><transportConnector name="stomp" uri="stomp://127.0.0.1:${port}"/></transportConnectors>
  </broker>
</beans>
`;

export const activeMq = peer(
  'ActiveMQ',
  (port) => {
    const install = 'apt install activemq, or set ACTIVEMQ_HOME';
    const jar = join(ACTIVEMQ_HOME, 'bin/activemq.jar');
    if (!existsSync(jar)) throw new Missing('ActiveMQ', install);
    return {
      install,
      files: {
        'conf/activemq.xml': activeMqConfig(port),
        'conf/log4j.properties': `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`,
      },
      command: 'java',
      args: (folder) => [
        ...['-Xms1g', '-Xmx1g', `-Dactivemq.home=${ACTIVEMQ_HOME}`, `-Dactivemq.base=${folder}`],
        ...[`-Dactivemq.conf=${folder}/conf`, `-Dactivemq.data=${folder}/data`],
        ...['-Dlog4j.configuration=file:conf/log4j.properties', '-jar', jar, 'start', 'xbean:file:conf/activemq.xml'],
      ],
      ready: /Apache ActiveMQ .* started/,
    };
  },
  // Java takes longer than the others to compile its hot path.
  { warmUps: 8 },
);

/** No broker: it copies each chunk from a channel's senders to its receivers and reads nothing, which is the limit for Node. */
export const relay = peer(
  'Relay',
  (port) =>
    nodeScript(`import { createServer } from 'node:net';
const channels = new Map();
createServer({ noDelay: true }, (socket) => {
  socket.on('error', () => {}).once('data', (line) => {
    const [role, name] = line.toString().trim().split(' ');
    const readers = channels.get(name) ?? channels.set(name, new Set()).get(name);
    if (role === 'SUB') readers.add(socket.on('close', () => readers.delete(socket)));
    else socket.on('data', (chunk) => { for (const reader of readers) reader.write(chunk); });
    socket.write('+');
  });
}).listen(${port}, '127.0.0.1', () => console.log('ready'));
`),
  { copiesBytes: true },
);
