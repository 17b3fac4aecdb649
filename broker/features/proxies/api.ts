/** The calls about the proxies that run in clients. */
import { z } from 'zod';
import { nothing, type CallSpec } from '../../../sdk/api/call-spec.ts';
import { ProxyChoices, ProxyReport } from '../../../sdk/api/index.ts';

export const ProxyInfo = ProxyReport.extend({
  id: z.int().describe('Of this connection'),
  name: z.string(),
  user: z.string(),
  address: z.string(),
  runtime: z.enum(['node', 'browser']),
  since: z.string(),
  publishes: z.array(z.string()).describe('The topic filters on which it asked to filter and detect'),
  acceptsCode: z.boolean(),
  filter: z.string().optional(),
  detector: z.string().optional(),
  filtering: z.boolean(),
  detecting: z.boolean(),
  available: z.array(z.string()).describe('The ids of the services that it could be given'),
  imposed: ProxyChoices.describe("An admin's choices, which win over the client's"),
});
export type ProxyInfo = z.infer<typeof ProxyInfo>;

export const PROXY_CALLS = {
  'proxies.list': {
    summary: 'The connected proxies, with what runs on their side and the traffic that they save',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/proxies' },
    input: nothing,
    output: z.array(ProxyInfo),
  },
  'proxies.assemble': {
    summary: "Replaces the admin's choices for a proxy. They hold at once, and whenever that user and name connect",
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'PUT', path: '/api/proxies/{id}/assembly' },
    input: ProxyChoices.extend({ id: z.int() }),
    output: ProxyInfo,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof PROXY_CALLS> {}
}
