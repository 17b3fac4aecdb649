// The rows that compare Tocsin with other brokers, over MQTT and STOMP.
import { activeMq, aedes, mosquitto, nats, relay, tocsin } from './brokers.js';
import { WORKLOADS } from '../engines/workloads.js';
import { ROUND, detectingLoad } from './load/detecting.js';
import { mqttLoads } from './load/mqtt.js';
import { stompLoads } from './load/stomp.js';
import { Missing } from './missing.js';
import { race } from './race.js';

const MQTT_PEERS = [mosquitto, nats, aedes];
const RATE = { key: 'perSecond', what: 'Deliveries', unit: 'a second' };
const LATENCY = { unit: 'ms', atMost: true };

/** Holds Tocsin's figure against the best of the others. The relay is shown, and is no rival. */
function judge([own, ...others], { key, what, unit, goal, atMost }) {
  const rivals = others.filter(({ broker }) => !broker.copiesBytes).sort((a, b) => a[key] - b[key]);
  const best = rivals.at(atMost ? 0 : -1);
  if (!best) throw new Missing('A peer for this row', 'see above');
  const ratio = own[key] / best[key];
  return {
    what,
    tocsin: own[key],
    other: best[key],
    otherName: best.name,
    unit,
    ratio,
    goal,
    atMost,
    met: atMost ? ratio <= goal : ratio >= goal,
    rest: others.filter((other) => other !== best).map((other) => ({ name: other.name, value: other[key] })),
  };
}

function row({ settings, peers, measures, ...description }) {
  const entries = [tocsin, ...peers].map((broker) => ({ broker, settings }));
  return {
    ...description,
    async run(options) {
      const figures = await race(entries, options);
      return measures.map((measure) => judge(figures, measure));
    },
  };
}

export const rows = [
  {
    id: 'mqtt-patterns',
    work: 'MQTT in, three durable patterns, matches out',
    target: 'Half of the rate with no subscription',
    async run(options) {
      const entries = [
        { broker: tocsin, settings: detectingLoad(WORKLOADS.three().subscriptions) },
        { broker: tocsin, settings: detectingLoad(), name: 'Tocsin with none' },
      ];
      const figures = (await race(entries, options)).map((each) => ({ ...each, perSecond: ROUND * each.perSecond }));
      return [judge(figures, { ...RATE, what: 'Events', goal: 0.5 })];
    },
  },
  row({
    id: 'mqtt-qos0',
    work: 'MQTT QoS 0, one to one',
    target: '2 times the fastest',
    settings: mqttLoads.qos0,
    peers: [...MQTT_PEERS, relay],
    measures: [{ ...RATE, goal: 2 }],
  }),
  row({
    id: 'mqtt-fanout',
    work: 'MQTT fan-out to 50',
    target: '4 times the fastest',
    settings: mqttLoads.fanout,
    peers: [...MQTT_PEERS, relay],
    measures: [{ ...RATE, goal: 4 }],
  }),
  row({
    id: 'mqtt-qos1',
    work: 'MQTT QoS 1',
    target: '4 times the fastest',
    settings: mqttLoads.qos1,
    peers: MQTT_PEERS,
    measures: [{ ...RATE, goal: 4 }],
  }),
  row({
    id: 'mqtt-latency',
    work: 'Latency at 5,000 a second',
    target: 'Median within 1.25 times the best, and p99 within 3 times',
    settings: mqttLoads.latency,
    peers: [...MQTT_PEERS, relay],
    measures: [
      { ...LATENCY, key: 'p50', what: 'median', goal: 1.25 },
      { ...LATENCY, key: 'p99', what: 'p99', goal: 3 },
    ],
  }),
  row({
    id: 'stomp-2k',
    work: 'STOMP, 2 KB, 20 connections',
    target: '5 times ActiveMQ',
    settings: stompLoads.pairs,
    peers: [activeMq, relay],
    measures: [{ ...RATE, goal: 5 }],
  }),
  row({
    id: 'stomp-durable',
    work: 'STOMP, durable queue',
    target: '5 times ActiveMQ',
    settings: stompLoads.durable,
    peers: [activeMq],
    measures: [{ ...RATE, goal: 5 }],
  }),
  {
    id: 'selectors',
    work: '10,000 selectors',
    target: '300 times ActiveMQ, and half of the rate with 10',
    async run(options) {
      const settings = stompLoads.selectors(10_000);
      const [own, withTen, ...peers] = await race(
        [
          { broker: tocsin, settings },
          { broker: tocsin, settings: stompLoads.selectors(10), name: 'Tocsin with 10' },
          { broker: activeMq, settings },
        ],
        options,
      );
      return [
        ...peers.map((peer) => judge([own, peer], { ...RATE, what: 'against ActiveMQ', goal: 300 })),
        judge([own, withTen], { ...RATE, what: 'against 10 selectors', goal: 0.5 }),
      ];
    },
  },
];
