import type { Kernel } from '../kernel.ts';
import { SIMULATED_TOPICS, formatTime, printSchema, type Match } from '../../../sdk/internal.ts';
import { VERSION } from '../version.ts';
import type { CallsOf } from './handlers.ts';
import { collectMetrics } from './metrics.ts';

type Parts = Pick<
  Kernel,
  | 'authenticator'
  | 'clients'
  | 'cluster'
  | 'counters'
  | 'events'
  | 'extensions'
  | 'latencies'
  | 'pipeline'
  | 'queues'
  | 'rejections'
  | 'retained'
  | 'services'
  | 'started'
  | 'store'
  | 'subscriptions'
>;

const MOST_RECENT = 20;

export function brokerCalls(kernel: Parts): CallsOf<'broker' | 'cluster' | 'sign-ins' | 'language'> {
  const { services, pipeline, started } = kernel;
  return {
    'broker.info': (_input, { principal }) => ({
      version: VERSION,
      now: formatTime(pipeline.now()),
      started: formatTime(started),
      ports: services.ports,
      principal,
    }),
    'broker.metrics': async (_input, caller) => [
      ...collectMetrics(kernel, caller),
      ...(caller.rights.readsAll ? await kernel.latencies.list() : []),
    ],
    'broker.pulse'(_input, { rights }) {
      const { traffic } = pipeline;
      const { pulse } = traffic;
      // The pulse keeps only the latest few subscriptions, and hidden ones would push a caller's own out of it.
      const flows = rights.readsAll
        ? undefined
        : traffic.flows().filter((flow) => flow.holdsMatches && rights.maySeeMatch(flow));
      const latest = flows?.flatMap(({ last }) => last ?? []).sort((a, b) => b.sequence - a.sequence);
      const recent = (latest?.slice(0, MOST_RECENT) ?? pulse.recent)
        .flatMap((event) => rights.seeMatch(event) ?? [])
        .map((event) => {
          const { events, ...match } = event.data as unknown as Match;
          return { ...match, simulated: [event, ...events].some(({ topic }) => topic.startsWith(SIMULATED_TOPICS)) };
        });
      const matchCount = flows?.reduce((sum, { count }) => sum + count, 0) ?? pulse.matches;
      return { ...pulse.ratesFor(flows && rights), matchCount, recent };
    },
    'cluster.status': () => ({ cluster: null }),
    'sign-ins.create': (_input, { principal }) => ({ token: kernel.authenticator.signIns.begin(principal.name) }),
    'sign-ins.delete': ({ token }) => (kernel.authenticator.signIns.end(token), {}),
    'language.schema': () => ({ xml: printSchema(services.vocabulary) }),
    'language.vocabulary': () => services.vocabulary,
  };
}
