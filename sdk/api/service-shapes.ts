/** Meta-services: what they count, and how they are loaded, tried out and configured. */
import { z } from 'zod';
import { count, time } from '../../engine/contracts/shape-parts.ts';
import { SERVICE_KINDS } from './values.ts';

export const CounterInfo = z.object({ name: z.string(), summary: z.string(), value: count });
export type CounterInfo = z.infer<typeof CounterInfo>;

export const ServiceInfo = z.object({
  id: z.string(),
  kind: z.enum(SERVICE_KINDS),
  name: z.string(),
  state: z.enum(['stopped', 'starting', 'running', 'stopping', 'failed']),
  version: z.string(),
  summary: z.string(),
  loader: z.string(),
  error: z.string().optional().describe('Why it failed'),
  failedOn: z.array(z.string()).optional().describe('In a cluster: the nodes where it has. It may run on the others'),
  active: z.boolean().optional().describe('For a kind of which one is in charge: whether this is it'),
  since: time.optional(),
  dependencies: z.array(z.string()),
  tags: z.array(z.string()).describe('The XML tags that it brings'),
  ports: z.record(z.string(), count).optional(),
  usedBy: z.array(z.string()).describe('The running subscriptions that need it'),
  counters: z.array(CounterInfo),
  load: z.object({ count, unit: z.string() }).optional().describe('What it has handled so far'),
  errors: count.describe('Errors and warnings that it has logged'),
  configurable: z.boolean().describe('It has settings'),
});
export type ServiceInfo = z.infer<typeof ServiceInfo>;

export const PluginInfo = z.object({
  name: z.string(),
  version: z.string(),
  services: z.array(z.string()),
  error: z.string().optional().describe('Why it is not loaded'),
});
export type PluginInfo = z.infer<typeof PluginInfo>;

export const Metric = z.object({
  name: z.string(),
  summary: z.string(),
  type: z.enum(['counter', 'gauge', 'histogram']),
  samples: z.array(
    z.object({
      name: z.string().optional().describe('In a histogram: with `_bucket`, `_sum` or `_count`'),
      labels: z.record(z.string(), z.string()),
      value: count,
    }),
  ),
});
export type Metric = z.infer<typeof Metric>;
