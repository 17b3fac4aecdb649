/** The calls that bring in new meta-services, and try them out. */
import { z } from 'zod';
import { nothing, type CallSpec } from './call-spec.ts';
import { PluginInfo } from './service-shapes.ts';

const byName = z.strictObject({ name: z.string() });

export const PLUGIN_CALLS = {
  'plugins.list': {
    summary: 'The packages of meta-services that were loaded',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/plugins' },
    input: nothing,
    output: z.array(PluginInfo),
  },
  'plugins.load': {
    summary: 'Loads a package of meta-services, or a new version of one. It is trusted code',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'POST', path: '/api/services' },
    input: z.strictObject({ path: z.string().describe("A folder or an npm tarball on the broker's computer") }),
    output: PluginInfo,
  },
  'plugins.remove': {
    summary: 'Removes a package and its services. If that would break something running, it is refused unless forced',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'DELETE', path: '/api/plugins' },
    input: byName.extend({ force: z.boolean().default(false) }),
    output: byName,
  },
} as const satisfies Record<string, CallSpec>;
