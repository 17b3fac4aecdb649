import type { Core } from '../core.ts';
import { formatTime, printSchema } from '../sdk/index.ts';
import { VERSION } from '../version.ts';
import type { CallsOf } from './handlers.ts';
import { collectMetrics } from './metrics.ts';

export function brokerCalls(core: Core): CallsOf<'broker' | 'language'> {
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
    'language.schema': () => ({ xml: printSchema(services.vocabulary) }),
    'language.vocabulary': () => services.vocabulary,
  };
}
