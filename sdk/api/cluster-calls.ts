/** The call about the cluster that the broker is a node of. */
import { z } from 'zod';
import { nothing, type CallSpec } from './call-spec.ts';

const Lag = z.object({
  entries: z.number().describe('Of the stream, that are still to be read'),
  milliseconds: z.number().describe('From the last entry read to the newest'),
});
export type Lag = z.infer<typeof Lag>;

const NodeFigures = z.object({
  version: z.string(),
  host: z.string(),
  ports: z.record(z.string(), z.number()),
  clients: z.number(),
  cpu: z.number().describe('In cores, over the last few seconds'),
  memory: z.number().describe('Resident bytes'),
  published: z.number().describe('Events a second that were published here'),
  matches: z.number().describe('Matches a second that were detected here'),
  lag: Lag.describe('Of delivery to its clients'),
  nats: z.string().describe('The server that it is connected to'),
  received: z.number().describe('Bytes that it has read from NATS'),
  problem: z.string().optional().describe('What is wrong with its configuration file'),
});
export type NodeFigures = z.infer<typeof NodeFigures>;

const ClusterNode = z.object({
  id: z.string().describe('New each time that it joins'),
  name: z.string(),
  role: z.enum(['steward', 'node']),
  state: z
    .enum(['starting', 'ready', 'leaving', 'silent', 'lost'])
    .describe('A silent one did not answer. A lost one let its leases end, and is listed for an hour'),
  since: z.string().describe('When it joined, or was lost'),
  figures: NodeFigures.optional().describe('If it answered'),
});
export type ClusterNode = z.infer<typeof ClusterNode>;

const PartitionInfo = z.object({
  number: z.number(),
  holder: z.string().optional().describe("The node's id"),
  state: z
    .enum(['detecting', 'catching-up', 'waiting', 'silent', 'free'])
    .describe('One that is waiting needs a handover from the others. The holder of a silent one did not answer'),
  keys: z.number().optional().describe('Keys for which something waits, over all subscriptions'),
  lag: Lag.optional(),
  snapshotAge: z.number().optional().describe('In milliseconds: how much of the stream a takeover would replay'),
});
export type PartitionInfo = z.infer<typeof PartitionInfo>;

const ShardInfo = z.object({
  number: z.number(),
  holder: z.string().optional().describe("The node's id"),
  state: z
    .enum(['serving', 'loading', 'free'])
    .describe('Its queues, sessions and alarms are out of reach unless it is serving'),
});

const HotSpot = z.object({
  kind: z
    .enum(['key', 'topic'])
    .describe('A topic is hot for subscriptions that stay in one partition, and for events with no key'),
  name: z.string(),
  partition: z.number(),
  rate: z.number().describe('Events a second, estimated from a sample'),
});
export type HotSpot = z.infer<typeof HotSpot>;

const NatsInfo = z.object({
  connected: z.boolean(),
  isFull: z.boolean().optional().describe('It has no room for events'),
  error: z.string().optional().describe('Why there is no word of the stream'),
  version: z.string().optional(),
  servers: z.array(z.string()).describe('The addresses that this node knows'),
  stream: z
    .object({
      name: z.string(),
      leader: z.string().optional(),
      copies: z.array(z.object({ server: z.string(), state: z.enum(['current', 'behind', 'offline']) })),
      entries: z.number(),
      bytes: z.number(),
    })
    .optional(),
});
export type NatsInfo = z.infer<typeof NatsInfo>;

const ClusterStatus = z.object({
  name: z.string(),
  self: z.string().describe('The id of the node that answers'),
  nodes: z.array(ClusterNode),
  partitions: z.array(PartitionInfo),
  shards: z.array(ShardInfo),
  hot: z.array(HotSpot).describe("What sends a fifth or more of the cluster's events to one partition"),
  historyAtRisk: z.number().describe('Events that may be in the history of one node only. At 0 a node can be replaced'),
  nats: NatsInfo,
});
export type ClusterStatus = z.infer<typeof ClusterStatus>;

export const CLUSTER_CALLS = {
  'cluster.status': {
    summary: "The cluster's nodes, partitions, shards and NATS servers, as this node sees them",
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/cluster' },
    input: nothing,
    output: z.object({ cluster: ClusterStatus.nullable().describe('Null on a single broker') }),
  },
} as const satisfies Record<string, CallSpec>;
