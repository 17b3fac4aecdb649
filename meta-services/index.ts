/** The broker's composition root: the only place that lists the built-in meta-services. */
import type { Loader } from '../sdk/internal.ts';
import { cloudEventsAdapter } from './adapters/cloudevents/index.ts';
import { objectAdapter } from './adapters/object/index.ts';
import { recordAdapter } from './adapters/record/index.ts';
import { tupleAdapter } from './adapters/tuple/index.ts';
import { accountsAuth } from './auth/accounts/index.ts';
import { desktopChannel } from './channels/desktop/index.ts';
import { emailChannel } from './channels/email/index.ts';
import { gatewayChannel } from './channels/gateway/index.ts';
import { ntfyChannel } from './channels/ntfy/index.ts';
import { smsChannel } from './channels/sms/index.ts';
import { webhookChannel } from './channels/webhook/index.ts';
import { fileCollector } from './collectors/file/index.ts';
import { hostCollector } from './collectors/host/index.ts';
import { pollCollector } from './collectors/poll/index.ts';
import { prometheusCollector } from './collectors/prometheus/index.ts';
import { scheduleCollector } from './collectors/schedule/index.ts';
import { simulatorCollector } from './collectors/simulator/index.ts';
import { automatonDetector } from './detectors/automaton/index.ts';
import { treeDetector } from './detectors/tree/index.ts';
import { bddFilter } from './filters/bdd/index.ts';
import { goughFilter } from './filters/gough/index.ts';
import { predicateFilter } from './filters/predicate/index.ts';
import { busLink } from './links/bus/index.ts';
import { kafkaLink } from './links/kafka/index.ts';
import { mqttBridgeLink } from './links/mqtt-bridge/index.ts';
import { tocsinLink } from './links/tocsin/index.ts';
import { persistentPullNotifier, pullNotifier } from './notifiers/pull/index.ts';
import { pushNotifier } from './notifiers/push/index.ts';
import { changeOperator } from './operators/change/index.ts';
import { repeatOperator } from './operators/repeat/index.ts';
import { runOperator } from './operators/run/index.ts';
import { silenceOperator } from './operators/silence/index.ts';
import { stateOperator } from './operators/state/index.ts';
import { windowOperator } from './operators/window/index.ts';
import { xorOperator } from './operators/xor/index.ts';
import { xpathOperator } from './operators/xpath/index.ts';
import { httpProtocol } from './protocols/http/index.ts';
import { mobilityProtocol } from './protocols/mobility/index.ts';
import { mqttProtocol } from './protocols/mqtt/index.ts';
import { nativeProtocol } from './protocols/native/index.ts';
import { syslogProtocol, tcpProtocol, udpProtocol } from './protocols/records/index.ts';
import { sparkplugProtocol } from './protocols/sparkplug/index.ts';
import { stompProtocol } from './protocols/stomp/index.ts';

/** The first filter and the first detector are in charge until an admin chooses another. */
const FACTORIES = [
  objectAdapter,
  tupleAdapter,
  cloudEventsAdapter,
  recordAdapter,
  predicateFilter,
  goughFilter,
  bddFilter,
  repeatOperator,
  silenceOperator,
  xorOperator,
  stateOperator,
  changeOperator,
  windowOperator,
  runOperator,
  xpathOperator,
  automatonDetector,
  treeDetector,
  pushNotifier,
  pullNotifier,
  persistentPullNotifier,
  desktopChannel,
  emailChannel,
  smsChannel,
  webhookChannel,
  ntfyChannel,
  gatewayChannel,
  accountsAuth,
  // Before the other listeners, so that its durable subscriptions miss nothing that those accept.
  stompProtocol,
  httpProtocol,
  mqttProtocol,
  sparkplugProtocol,
  tcpProtocol,
  udpProtocol,
  syslogProtocol,
  nativeProtocol,
  mobilityProtocol,
  hostCollector,
  fileCollector,
  pollCollector,
  prometheusCollector,
  scheduleCollector,
  simulatorCollector,
  mqttBridgeLink,
  busLink,
  kafkaLink,
  // Last, and so the first to stop: what the others want here must not seem to go before the broker does.
  tocsinLink,
];

export const builtIn: Loader = { id: 'built-in', load: () => Promise.resolve(FACTORIES) };
