import type { Core } from '../core.ts';
import { SIMULATED_TOPICS, formatTime, printSchema, type Match } from '../sdk/index.ts';
import { VERSION } from '../version.ts';
import type { CallsOf } from './handlers.ts';
import { collectMetrics } from './metrics.ts';

export function brokerCalls(core: Core): CallsOf<'broker' | 'cluster' | 'sign-ins' | 'language'> {
  const { services, pipeline, started } = core;
  return {
    'broker.info': (_input, { principal }) => ({
      version: VERSION,
      now: formatTime(pipeline.now()),
      started: formatTime(started),
      ports: services.ports,
      principal,
    }),
    'broker.metrics': () => collectMetrics(core),
    'broker.pulse'(_input, { rights }) {
      const { traffic } = pipeline;
      const recent = traffic.pulse.recent
        .filter(({ topic }) => rights.subscribe.has(topic))
        .map((event) => {
          const { events, ...match } = event.data as unknown as Match;
          return { ...match, simulated: [event, ...events].some(({ topic }) => topic.startsWith(SIMULATED_TOPICS)) };
        });
      return { ...traffic.pulse.rates, matchCount: traffic.pulse.matches, recent };
    },
    'cluster.status': () => ({ cluster: null }),
    'sign-ins.create': (_input, { principal }) => ({ token: core.gate.signIns.begin(principal.name) }),
    'sign-ins.delete': ({ token }) => (core.gate.signIns.end(token), {}),
    'language.schema': () => ({ xml: printSchema(services.vocabulary) }),
    'language.vocabulary': () => services.vocabulary,
  };
}
