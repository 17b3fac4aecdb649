/** The call that gives the map: what feeds what, and what depends on what. */
import { z } from 'zod';
import { limit, type CallSpec } from '../../../sdk/api/call-spec.ts';

const rate = z.number().optional().describe('Events, matches, calls or notifications a second, lately');

export const MapNode = z.object({
  id: z.string().describe('`kind:name`. Those of a kind that are folded into one have `kind:`'),
  kind: z.string().describe('Such as source, topic, table, subscription, action, endpoint, group or channel'),
  name: z.string(),
  note: z.string().optional(),
  rate,
  faults: z.array(z.string()),
  alarms: z.number().optional().describe('Its active alarms'),
  isOff: z.boolean().optional(),
  simulated: z.boolean().optional().describe('Some of its events are made up'),
  folded: z.number().optional().describe('How many nodes it stands for'),
});
export type MapNode = z.infer<typeof MapNode>;

export const MapEdge = z.object({
  from: z.string(),
  to: z.string(),
  how: z.enum(['feeds', 'inhibits', 'tells', 'uses']),
  rate,
});
export type MapEdge = z.infer<typeof MapEdge>;

export const Dependants = z.object({
  kind: z.string(),
  direct: z.boolean().describe('Nothing but a topic lies between'),
  count: z.number(),
  names: z.array(z.string()).describe('The first few'),
});
export type Dependants = z.infer<typeof Dependants>;

export const MAP_CALLS = {
  'map.get': {
    summary: 'The graph from sources to people, or the part of it around one node, with what depends on that node',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/map' },
    input: z.strictObject({
      node: z.string().max(2000).optional().describe('Such as `subscription:overheat` or `topic:plant/#`'),
      limit: limit(6, 50).describe('The most nodes of one kind. The rest are folded into one'),
      search: z.string().max(200).default('').describe('Lists the nodes whose names hold this'),
      kind: z.string().optional().describe('Lists the nodes of this kind, of those around `node`'),
      business: z.string().optional().describe("For an admin: whose people. Without it, the caller's own"),
    }),
    output: z.object({
      nodes: z.array(MapNode),
      edges: z.array(MapEdge),
      chosen: MapNode.optional().describe('That of `node`, if there is one'),
      dependants: z.array(Dependants).describe('What would notice if it stopped or went'),
      listed: z
        .array(MapNode)
        .describe('The first of those asked for by `search` or `kind`, or else of those at fault'),
      listedCount: z.number(),
    }),
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof MAP_CALLS> {}
}
