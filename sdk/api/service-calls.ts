/** The calls about the life cycle and the settings of meta-services. */
import { z } from 'zod';
import { byId, limit, nothing, type CallSpec } from './call-spec.ts';
import { conditional, revised } from './revision.ts';
import { ServiceInfo } from './service-shapes.ts';
import { SERVICE_KINDS } from './values.ts';

const values = z.record(z.string(), z.unknown());

export const SettingsInfo = z.object({
  schema: values.describe('JSON Schema'),
  values: values.describe('Those that are set. A secret is replaced by a placeholder'),
  pinned: z.array(z.string()).describe('The names that a command-line flag sets, which cannot be changed here'),
  changed: z.array(z.string()).describe('The names that were set here, and not by the configuration file'),
  inFile: z.array(z.string()).describe('The names that the file sets. One that is also `changed` is overridden'),
  ...revised,
});
export type SettingsInfo = z.infer<typeof SettingsInfo>;

export const LogLine = z.object({ time: z.string(), level: z.enum(['info', 'warn', 'error']), message: z.string() });
export type LogLine = z.infer<typeof LogLine>;

export const SERVICE_CALLS = {
  'services.list': {
    summary: 'Every meta-service, with its state',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/services' },
    input: nothing,
    output: z.array(ServiceInfo),
  },
  'services.start': {
    summary: 'Starts a meta-service, and those that it depends on',
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'POST', path: '/api/services/{id}/start' },
    input: byId,
    output: ServiceInfo,
  },
  'services.stop': {
    summary: 'Stops a meta-service. If that would break something running, it is refused unless forced',
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'POST', path: '/api/services/{id}/stop' },
    input: byId.extend({ force: z.boolean().default(false) }),
    output: ServiceInfo,
  },
  'services.activate': {
    summary: 'Puts another filter or detector in charge',
    role: 'admin',
    topics: 'all',
    changes: true,
    urgent: true,
    http: { method: 'PUT', path: '/api/services/active/{kind}' },
    input: byId.extend({ kind: z.enum(SERVICE_KINDS) }),
    output: ServiceInfo,
  },
  'services.impact': {
    summary: 'What a stop of a meta-service would break or cut off',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/services/{id}/impact' },
    input: byId,
    output: z.object({
      subscriptions: z.array(z.string()),
      services: z.array(z.string()),
      clients: z.number(),
      others: z.array(z.string()).describe('In words: for a channel, who depends on it and what waits for it'),
    }),
  },
  'services.log': {
    summary: 'What a meta-service has logged since the broker started, newest first',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/services/{id}/log' },
    input: byId.extend({ limit: limit(100, 200) }),
    output: z.array(LogLine),
  },
  'settings.get': {
    summary: "A meta-service's settings, or with the id `limits` the broker's limits, and their schema",
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/settings/{id}' },
    input: byId,
    output: SettingsInfo,
  },
  'settings.put': {
    summary:
      'Replaces them. A running service restarts, and keeps its old settings if it cannot. Limits hold from the next start',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    unlogged: ['values'],
    http: { method: 'PUT', path: '/api/settings/{id}' },
    input: byId.extend({ values, ...conditional }),
    output: SettingsInfo,
  },
} as const satisfies Record<string, CallSpec>;
