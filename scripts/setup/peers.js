/**
 * Peer programs that tests talk to, each with the Debian packages that bring it, as in
 * `mosquitto_pub: ['mosquitto-clients']`. A test asks for one with `needs()`, which skips it if the program is missing.
 */
export const PEERS = {
  mosquitto: ['mosquitto'],
  mosquitto_pub: ['mosquitto-clients'],
  javac: ['default-jdk-headless'],
  xmllint: ['libxml2-utils'],
  prlimit: ['util-linux'],
  curl: ['curl'],
  nc: ['netcat-openbsd'],
  openssl: ['openssl'],
  stomp: ['python3-stomp'],
  activemq: ['activemq'],
  bearerbox: ['kannel'],
  'nats-server': ['nats-server'],
  'prometheus-alertmanager': ['prometheus-alertmanager'],
  promtool: ['prometheus'],
  'prometheus-node-exporter': ['prometheus-node-exporter'],
  kcat: ['kcat'],
  logger: ['bsdutils'],
  rsyslogd: ['rsyslog'],
  'systemd-analyze': ['systemd'],
};
