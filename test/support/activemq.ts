import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './folder.ts';
import { findProgram, needs } from './needs.ts';
import { startPeer } from './peer.ts';

const HOME = '/usr/share/activemq';
const JAR = join(HOME, 'bin/activemq.jar');

/** The schemas' addresses are only names: Spring finds them inside the jars. */
const configuration = (
  port,
  persistent,
) => `<beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" useJmx="false" persistent="${persistent}" dataDirectory="data" advisorySupport="false">
    ${persistent ? '<persistenceAdapter><kahaDB directory="data" journalMaxFileLength="4mb"/></persistenceAdapter>' : ''}
    <transportConnectors><transportConnector uri="stomp://127.0.0.1:${port}"/></transportConnectors>
  </broker>
</beans>`;

const LOGGING = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout`;

/** Debian's ActiveMQ, on loopback, until the test ends. With a `folder` it keeps its messages there, and else in memory. */
export async function startActiveMq(context, { port = 0, folder = undefined } = {}) {
  needs(context, existsSync(JAR) && findProgram('java'), 'activemq');
  const cwd = folder ?? temporaryFolder();
  writeFileSync(join(cwd, 'activemq.xml'), configuration(port, folder !== undefined));
  writeFileSync(join(cwd, 'log4j.properties'), LOGGING);
  const options = [
    '-Xmx512m',
    '-XX:TieredStopAtLevel=1',
    `-Dactivemq.home=${HOME}`,
    `-Dactivemq.base=${cwd}`,
    '-Dlog4j.configuration=file:log4j.properties',
  ];
  const args = [...options, '-jar', JAR, 'start', 'xbean:file:activemq.xml'];
  const { log, stop } = await startPeer('java', args, { cwd, ready: /Apache ActiveMQ .* started/ });
  return { port: Number(/Listening for connections at: stomp:\/\/\S+:(\d+)/.exec(log)[1]), stop };
}
