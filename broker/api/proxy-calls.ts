/** The calls about the proxies that run in clients. */
import { z } from 'zod';
import { nothing, type CallSpec } from './call-spec.ts';

const count = z.int().min(0);
const name = z.string().max(256);

/** What a client, or an admin, may choose about a proxy. What is left out follows the broker. */
export const ProxyChoices = z.strictObject({
  filter: name.optional().describe('The id or short name of the filter that it runs'),
  detector: name.optional().describe('The id or short name of the detector that it runs'),
  filtering: z.boolean().optional().describe('Whether it holds back the events that nobody wants'),
  detecting: z.boolean().optional().describe('Whether it runs the subscriptions that say at="publisher"'),
});
export type ProxyChoices = z.infer<typeof ProxyChoices>;

/** What a proxy says of itself, at most once a second. The counts run from the start of its program. */
export const ProxyReport = z.object({
  services: z.array(name).max(1000).describe('The ids of the meta-services that run on its side'),
  subscriptions: z
    .array(z.object({ id: name, at: z.enum(['publisher', 'subscriber']) }))
    .max(10_000)
    .describe('Those that run on its side'),
  seen: count.describe('Events that its program published'),
  sent: count.describe('Events that it sent to the broker'),
  spared: count.describe('Events that it did not send, since nobody wants them: the traffic saved'),
  matches: count.describe('Matches that it detected as a publisher, and sent'),
  waiting: count.describe('Events and matches that it has stored, and the broker has not yet taken'),
  dropped: count.describe('What it refused or lost at a bound, or the broker refused'),
  error: z.string().max(2000).optional().describe('Why a part of its assembly does not run'),
});
export type ProxyReport = z.infer<typeof ProxyReport>;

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
